. Counts the primes below 50,000, for ever: bytes, format 4 and indexing.
sieve   START   0
again   +LDT    #50000
        CLEAR   X
        CLEAR   A
wipe    +STCH   marks,X
        TIXR    T
        JLT     wipe
        STA     found
        LDS     #2
try     RMO     S,X
        CLEAR   A
        +LDCH   marks,X
        COMP    #0
        JGT     next
        LDA     found
        ADD     #1
        STA     found
        LDA     #1
strike  +STCH   marks,X
        ADDR    S,X
        COMPR   X,T
        JLT     strike
next    LDA     #1
        ADDR    A,S
        COMPR   S,T
        JLT     try
        J       again
found   WORD    0
marks   RESB    50000
        END     again
