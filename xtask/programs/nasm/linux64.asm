; -felf64 A first course's exercises: system calls, the C library, floats and a structure.
%define SYS_WRITE 1
%macro print 2
    mov rax, SYS_WRITE
    mov rdi, 1
    mov rsi, %1
    mov rdx, %2
    syscall
%endmacro

        global  main, sum:function, counter:data 8
        extern  printf, stdout
        common  shared 16:8

        section .text
main:   push    rbp
        mov     rbp, rsp
        sub     rsp, LOCALS
        print   message, length
        lea     rdi, [rel numbers]
        mov     esi, count
        call    sum
        mov     [rbp-8], rax
        mov     QWORD [counter], -1
        cvtsi2sd xmm0, rax
        divsd   xmm0, [rel two]
        fld     qword [two]
        fild    dword [numbers + 4]
        fmul    st0, st1
        fadd    to st1
        fstp    tword [buffer]
        fcomip  st0, st1
        mov     rdi, format
        mov     al, 1
        call    printf wrt ..plt
        mov     rdi, [rel stdout wrt ..got]
        movzx   eax, byte [student + person.age]
        movsx   rax, word [buffer + rcx*2]
        movsxd  rax, dword [numbers + rcx*4]
        imul    rax, rax, 10
        cmp     byte [rsi], 'a'
        setge   al
        cmovl   eax, ecx
        jmp     [jumps + rax*8]
.first: inc     dword [shared]
.second:
        leave
        ret
LOCALS  equ     32

default rel
sum:    xor     eax, eax
        mov     rcx, rsi
        jrcxz   .done
.loop:  movsxd  rdx, dword [rdi + 4*rcx - 4]
        add     rax, rdx
        loop    .loop
        add     rax, [counter]
        mov     dword [buffer + 4], length
        mov     rdx, [fs:0x28]
.done:  ret

struc person
    .name resb 10
    alignb 4
    .age  resd 1
endstruc

        section .data
message db      "Hello, world!", 0xA
length  equ     $-message
format: db      "%f", 10, 0
        align   8
numbers dd      3, -1, 4, 1, 5
count   equ     ($ - numbers) / 4
two:    dq      2.0, 1.5e-3, -0.1, 0x1.8p1, __?Infinity?__
        dd      3.14159, 16777219.0
        dt      1.0, 123p
counter dq      0
jumps:  dq      main.first, main.second, sum wrt ..sym
zeros:  dw      4 dup (0, 'ab'), __?utf16?__('é')
student:
    istruc person
        at person.name, db 'Ada'
        at person.age,  dd 36
    iend

        section .bss
buffer  resb    64
        section .note.GNU-stack noalloc noexec nowrite progbits
