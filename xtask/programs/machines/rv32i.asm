; The sieve of Eratosthenes, in words, for ever.
#include "<std>/cpu/rv32i.asm"

again:  li s0, 0x10000
        li s1, 0x18000
        mv t0, s0
clear:  sw zero, (t0)
        addi t0, t0, 4
        bltu t0, s1, clear
        li t1, 8
try:    add t0, s0, t1
        bgeu t0, s1, again
        lw t2, (t0)
        bnez t2, next
strike: sw t1, (t0)
        add t0, t0, t1
        bltu t0, s1, strike
next:   addi t1, t1, 4
        j try
