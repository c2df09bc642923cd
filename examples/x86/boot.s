# A boot sector that prints a line through the BIOS, which loads it at 0x7C00.
        .code16
        xor     %ax, %ax
        mov     %ax, %ds
        cld
        mov     $text, %si
next:   lodsb
        test    %al, %al
        jz      rest
        mov     $0x0E, %ah              # print the character in AL
        int     $0x10
        jmp     next
rest:   hlt
        jmp     rest

text:   .asciz  "Booted.\r\n"

        .org    510
        .word   0xAA55                  # what makes a sector bootable
