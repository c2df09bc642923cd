. Sums a table by rewriting the address in an instruction, for ever.
patch   START   0
again   LDA     model
        STA     fetch
        CLEAR   X
loop    LDA     total
fetch   ADD     0x100
        STA     total
        LDA     fetch
        ADD     #3
        STA     fetch
        TIX     #1000
        JLT     loop
        J       again
model   ADD     0x100
total   WORD    0
        ORG     0x100
        WORD    17
        WORD    4
        RESW    998
        END     again
