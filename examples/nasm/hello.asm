; Greets the world with Linux's system calls, on x86-64.

        global  _start

        section .text
_start: mov     eax, 1                  ; write
        mov     edi, 1                  ; to standard output
        lea     rsi, [rel text]
        mov     edx, length
        syscall
        mov     eax, 60                 ; exit
        xor     edi, edi
        syscall

        section .rodata
text:   db      "Hello, world!", 10
length  equ     $ - text
