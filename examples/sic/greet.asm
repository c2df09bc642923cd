. Plain SIC, for address 1000. Run it with -m sic.
GREET   START   1000
FIRST   LDX     ZERO
WAIT    TD      STDOUT
        JEQ     WAIT
        LDCH    TEXT,X
        WD      STDOUT
        TIX     LENGTH
        JLT     WAIT
        RSUB
STDOUT  BYTE    X'01'
ZERO    WORD    0
LENGTH  WORD    PAST-TEXT
TEXT    BYTE    C'Hello from SIC',X'0A'
PAST    EQU     *
        END     FIRST
