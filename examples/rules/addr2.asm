; The word at 20 becomes the sum of those at 10 and 12. Run it with: tenon run addr2.asm
#include "<std>/cpu/addr2.asm"

#addr 10
first:  #d16 15
second: #d16 27
#addr 20
sum:    #d16 0

#addr 122
        add second, first
        move sum, second
        out sum
        halt
