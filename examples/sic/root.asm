. SicTools' dialect: the square root of n by Newton's method, left in F.
root    START   0
first   LDA     n
        FLOAT
        STF     square
        CLEAR   X
better  STF     guess
        LDF     square
        DIVF    guess
        ADDF    guess
        MULF    =F'0.5'
        TIX     #20
        JLT     better
halt    J       halt
n       WORD    2
square  RESF    1
guess   RESF    1
        END     first
