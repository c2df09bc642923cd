; Counts down on the stack for ever.
#include "<std>/cpu/addr0.asm"

again:  push count
        push one
        sub
        pop count
        push count
        jnz again
        jump again
one:    #d16 1
count:  #d16 0
