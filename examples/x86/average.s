# Prints 120 divided by the number of its arguments, with the C library. With none, it crashes.
        .globl main
main:   push %rbx               # A call needs the stack at a multiple of 16.
        lea -1(%rdi), %ecx
        mov $120, %eax
        xor %edx, %edx
        div %ecx
        mov $format, %edi
        mov %eax, %esi
        xor %eax, %eax
        call printf
        xor %eax, %eax
        pop %rbx
        ret

        .section .rodata
format: .string "%d each\n"
