# Writes a greeting with Linux's system calls, and needs no library.
        .globl _start
_start: mov $1, %eax            # write(
        mov $1, %edi            #   standard output,
        mov $text, %esi         #   text,
        mov $size, %edx         #   size)
        syscall
        mov $60, %eax           # exit(0)
        xor %edi, %edi
        syscall

        .data
text:   .ascii "Hello from x86-64\n"
        size = . - text
