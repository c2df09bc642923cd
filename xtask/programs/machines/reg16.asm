; Adds and counts for ever.
#include "<std>/cpu/reg16.asm"

outer:  load r2, turns
inner:  load r1, total
        add r1, turns
        store r1, total
        sub r2, one
        jnz r2, inner
        jump outer
turns:  #d16 1000
one:    #d16 1
total:  #d16 0
