. Each key appears on SicTools' text screen, and as a stripe of colour on the graphic one.
. Escape ends it. Run it with: tenon open typewriter.asm
WRITER  START   0
PIXELS  EQU     0xA000
LETTERS EQU     0xB800
KEY     EQU     0xC000

FIRST   LDA     #C'>'
NEXT    LDX     COUNT
        +STCH   LETTERS,X
        RMO     A,S
        RMO     X,A             . the stripe is row COUNT, of 64
        AND     #63
        MUL     #64
        RMO     A,X
        ADD     #64
        RMO     A,T
        RMO     S,A
        OR      #0xC0           . at full intensity
STRIPE  +STCH   PIXELS,X
        TIXR    T
        JLT     STRIPE

        LDA     COUNT
        ADD     #1
        AND     #1023
        STA     COUNT
        CLEAR   A
        +STCH   KEY             . the keyboard keeps its last key until this
WAIT    +LDCH   KEY
        COMP    #0
        JEQ     WAIT
        COMP    #27
        JEQ     HALT
        J       NEXT
HALT    J       HALT

COUNT   WORD    0
        END     FIRST
