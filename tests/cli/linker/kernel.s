        .section .magic, "a"
        .long 0x1badb002
        .text
        .globl start
start:  mov $stack, %rsp
        mov second, %al
        .section .text.unused, "ax"
        ud2
        .section .data.b, "aw"
second: .byte 0xbb
        .section .data.a, "awR"
        .byte 0xaa
