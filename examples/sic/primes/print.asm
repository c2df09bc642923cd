. Writes numbers and text to standard output, which is device 1.
PRINT   START   0
        EXTDEF  PUTNUM,PUTSTR

. Writes A, which is not negative, at the right of a field S wide. Changes A, S and T.
PUTNUM  STX     SAVEX
        CLEAR   X
DIVIDE  STA     REST                the digits come out last first
        DIV     #10
        RMO     A,T
        MUL     #10
        STA     TENS
        LDA     REST
        SUB     TENS
        ADD     #C'0'
        STCH    DIGITS,X
        TIXR    S
        RMO     T,A
        COMP    #0
        JGT     DIVIDE
        LDT     #1
PAD     COMPR   X,S
        JGT     DIGIT
        JEQ     DIGIT
        LDCH    =C' '
        WD      #1
        SUBR    T,S
        J       PAD
DIGIT   LDCH    DIGITS-1,X
        WD      #1
        SUBR    T,X
        COMPR   X,T
        JLT     DONE
        J       DIGIT

. Writes the text at the address in A, up to a zero byte. Changes A.
PUTSTR  STX     SAVEX
        RMO     A,X
LETTER  CLEAR   A
        LDCH    0,X
        COMP    #0
        JEQ     DONE
        WD      #1
        TIXR    X
        J       LETTER

DONE    LDX     SAVEX
        RSUB

SAVEX   RESW    1
REST    RESW    1
TENS    RESW    1
DIGITS  RESB    8
        END
