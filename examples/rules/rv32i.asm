; Works out a Fibonacci number by recursion. Run it with: tenon run rv32i.asm
#include "<std>/cpu/rv32i.asm"

PRINT_NUMBER = 1
PRINT_STRING = 4
EXIT = 10
PRINT_CHARACTER = 11

start:  li sp, 0x10000
        la a0, title
        li a7, PRINT_STRING
        ecall
        li a0, 20
        call fibonacci
        li a7, PRINT_NUMBER
        ecall
        li a0, "\n"
        li a7, PRINT_CHARACTER
        ecall
        li a7, EXIT
        ecall

; Replaces a0 with the Fibonacci number of that index.
fibonacci:
        li t0, 2
        blt a0, t0, .done
        addi sp, sp, -12
        sw ra, 0(sp)
        sw a0, 4(sp)
        addi a0, a0, -1
        jal fibonacci
        sw a0, 8(sp)
        lw a0, 4(sp)
        addi a0, a0, -2
        jal fibonacci
        lw t0, 8(sp)
        add a0, a0, t0
        lw ra, 0(sp)
        addi sp, sp, 12
.done:  ret

title:  #d "fibonacci(20) = \0"
