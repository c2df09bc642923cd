; Sums a page into 16 bits and writes to another, for ever.
#include "<std>/cpu/6502.asm"

#addr 0x200
outer:  ldx #0
inner:  clc
        lda 0x10
        adc 0x200, x
        sta 0x10
        bcc same
        inc 0x11
same:   eor 0x11
        sta 0x400, x
        inx
        bne inner
        jmp outer
