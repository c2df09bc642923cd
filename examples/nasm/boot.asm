; A boot sector that prints a word. Try it with qemu-system-i386 boot.bin.

        org     0x7c00

        xor     ax, ax
        mov     ds, ax
        mov     si, text
next:   lodsb
        test    al, al
        jz      $
        mov     ah, 0x0e                ; the BIOS prints al
        int     0x10
        jmp     next

text:   db      "tenon", 0

        times   510 - ($ - $$) db 0
        dw      0xaa55
