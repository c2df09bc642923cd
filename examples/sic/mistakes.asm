. Three common mistakes, to show what tenon says about them.
OOPS    START   0
FIRST   LDA     LENGTH
        STCH    BUFER,X
FIRST   RSUB
BUFFER  RESB    4144
LENGTH  WORD    0
        END     FIRST
