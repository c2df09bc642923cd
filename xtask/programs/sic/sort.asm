. Sorts 300 random words by insertion, for ever: jumps that depend on the data.
sort    START   0
again   LDS     #3
        LDT     #900
        CLEAR   X
fill    LDA     seed
        MUL     #1021
        ADD     #1237
        STA     seed
        SHIFTR  A,6
        STA     first,X
        ADDR    S,X
        COMPR   X,T
        JLT     fill
        LDB     #3
outer   RMO     B,X
        LDA     first,X
        STA     held
inner   LDA     guard,X
        COMP    held
        JLT     place
        STA     first,X
        SUBR    S,X
        J       inner
place   LDA     held
        STA     first,X
        ADDR    S,B
        COMPR   B,T
        JLT     outer
        J       again
seed    WORD    1
held    RESW    1
guard   WORD    -8388608
first   RESW    300
        END     again
