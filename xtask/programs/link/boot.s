# A little of everything that a boot loader's script has to place.
        .code16
        .globl _start
_start: mov $message, %si
        call print
        ljmp $0, $wide
        .section .text.print, "ax"
        .balign 16
print:  lodsb
        ret
        .code32
wide:   incl counter
        mov $buffer, %eax
        .section .rodata
message: .string "booting"
        .data
        .balign 8
counter: .long message, wide
        .comm buffer, 64, 32
