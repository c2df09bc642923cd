; 15 - 12, by counting both down. Run it with: tenon run reg16.asm --show result
#include "<std>/cpu/reg16.asm"

#addr 122
        load r1, first
        load r2, second
again:  sub r1, one
        sub r2, one
        jnz r2, again
        store r1, result
        halt
first:  #d16 15
second: #d16 12
one:    #d16 1
result: #d16 0
