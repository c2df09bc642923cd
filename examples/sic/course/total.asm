. Adds up the first COUNT words of TABLE.
TOTAL   START   0
FIRST   CLEAR   X
        CLEAR   S
        LDA     COUNT
        MUL     #3
        RMO     A,T                 T is where the words end
TEST    COMPR   X,T
        JEQ     DONE
        LDA     TABLE,X
        ADDR    A,S
        LDA     #3
        ADDR    A,X
        J       TEST
DONE   +STS     SUM
        RSUB
COUNT   WORD    4
TABLE   WORD    10,20,30,40
SUM     RESW    1
        END     FIRST
