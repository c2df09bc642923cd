; Prints the Fibonacci numbers below 100, counting in decimal mode. Run it with: tenon run 6502.asm
#include "<std>/cpu/6502.asm"

put_character = 0xffd2
previous = 0x00
current = 0x01

#addr 0x200
start:  lda #0
        sta previous
        lda #1
.next:  sta current
        jsr put_digits
        sed
        clc
        lda previous
        adc current
        cld
        ldx current
        stx previous
        bcc .next
        brk

; Prints the two decimal digits in a, and ends the line.
put_digits:
        pha
        lsr a
        lsr a
        lsr a
        lsr a
        jsr .digit
        pla
        and #0x0f
        jsr .digit
        lda #"\n"
        jmp put_character
.digit: ora #"0"
        jmp put_character
