. Plain SIC: leaves the larger of two words in A.
LARGER  START   0
        MODEL   SIC
LEFT    WORD    12
RIGHT   WORD    31
FIRST   LDA     LEFT
        COMP    RIGHT
        JGT     DONE
        JEQ     DONE
        LDA     RIGHT
DONE    RSUB
        END     FIRST
