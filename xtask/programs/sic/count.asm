. Adds to a word in memory, for ever: the tightest loop that does any work.
count   START   0
again   +LDT    #1000000
        CLEAR   X
loop    LDA     total
        ADD     #7
        STA     total
        TIXR    T
        JLT     loop
        J       again
total   WORD    0
        END     again
