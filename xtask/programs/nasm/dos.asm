; -fbin A .com program for the 8086, with data in sections and a test of its own size.
        cpu 8086
        org 100h

section .data
text    db 'Press a key$'
section .bss
old     resw 2
line    resb 80

section .text
start:  mov ax, 351Ch
        int 21h
        mov [old], bx
        mov [old+2], es
        mov dx, text
        mov ah, 9
        int 21h
again:  mov ah, 1
        int 16h
        jz again
        cmp al, 27
        je quit
        times 140 nop
        mov cx, 80
        mov di, line
        repne scasb
        xlatb
        shr ax, 1
        es lodsw
        loop quit
        jne again
tick:   pushf
        jmp far [cs:old]
quit:   mov ax, 4C00h
        int 21h
%assign used $ - start
%if used > 256
  %error too long
%endif
        db used

absolute 80h
arguments resb 128
section .text
        mov si, arguments
