. Square roots by Newton's method, for ever: floating point.
roots   START   0
again   LDS     #1
number  RMO     S,A
        FLOAT
        STF     square
        STF     guess
        CLEAR   X
better  LDF     square
        DIVF    guess
        ADDF    guess
        MULF    half
        STF     guess
        TIX     #12
        JLT     better
        MULF    #1000
        FIX
        ADD     total
        STA     total
        LDA     #1
        ADDR    A,S
        LDT     #4000
        COMPR   S,T
        JLT     number
        J       again
half    FLOT    0.5
square  RESF    1
guess   RESF    1
total   WORD    0
        END     again
