.- arithmetic wraps at 24 bits, and division is signed
        LDA     BIG
        ADD     #1
        RMO     A,S
        LDA     MINUS
        DIV     #2
        RMO     A,T
        LDB     MINUS
        DIVR    T,B
        MUL     BIG
        RSUB
BIG     WORD    8388607
MINUS   WORD    -7
.: S=800000 T=FFFFFD B=2 A=800003 PC=FFFFFF

.- shifts, bytes and logic
        LDS     BITS
        SHIFTL  S,4
        LDT     BITS
        SHIFTR  T,4
        LDA     BITS
        LDCH    #15
        AND     BITS
        OR      #32
        RSUB
BITS    BYTE    X'812345'
.: S=123458 T=F81234 A=812325

.- comparisons are signed, and STSW stores them
        LDA     MINUS
        COMP    #0
        STSW    STATUS
        LDS     STATUS
        LDX     #4
        TIX     #4
        RSUB
MINUS   WORD    -1
STATUS  RESW    1
.: S=40 X=5 SW=80

.- indirection, a negative index and a base
FIRST   STL     BACK
       +LDB     #CELL
        BASE    CELL
        LDX     MINUS
        LDA     CELL+3,X
        ADD     @LINK
        JSUB    @CALL
        J       @BACK
DOUBLE  ADDR    A,A
        RSUB
CALL    WORD    DOUBLE
LINK    WORD    CELL
BACK    RESW    1
MINUS   WORD    -3
        RESB    2040
CELL    WORD    4
.: A=10

.- devices
NEXT    TD      #0
        JEQ     NEXT
        RD      DEVICE
        WD      #1
        COMP    #0
        JGT     NEXT
        RSUB
DEVICE  BYTE    X'F1'
.: out=616200

.- Beck's floating point
        LDA     #5
        FLOAT
        DIVF    HALVES
        COMPF   #0
        FIX
        RSUB
HALVES  BYTE    X'C02800000000'
.: F=C02A00000000 A=FFFFFE SW=40

.- NORM, and a copy that leaves the bits alone
        LDF     LOOSE
        STF     COPY
        LDA     COPY
        NORM
        RSUB
LOOSE   BYTE    X'402400000000'
COPY    RESB    6
.: A=402400 F=401800000000

.- SicTools' floating point
        LDF     =F'1.5'
        MULF    #3
        SUBF    =F'7'
        ADDF    #0
halt    J       halt
.: F=C00400000000 PC=C

.- format 2 reaches PC, SW and F
        RMO     PC,A
        RMO     A,F
        LDS     #12
        RMO     S,PC
        LDA     #1
        LDT     #128
        RMO     T,SW
        RSUB
.: A=2 F=402800000000 SW=80

.- an instruction that rewrites the next
.% sic
LOOP    LDA     FETCH
        ADD     THREE
        STA     FETCH
FETCH   LDCH    TEXT-3
        WD      THREE
        TIX     THREE
        JLT     LOOP
        RSUB
THREE   WORD    3
TEXT    BYTE    C'a--b--c'
.: out=616263

.- rewriting the jump of a fused pair
LOOP    TIX     #100
TURN    JLT     AGAIN
        RSUB
AGAIN   LDA     #5
        COMPR   X,A
        JLT     LOOP
        LDA     #51
        STCH    TURN
        J       LOOP
.: X=6

.- division by zero
        LDA     #1
        DIV     #0              .* division by zero
.: A=1 PC=3

.- an operand outside memory
       +LDX     #1048574
        COMP    0,X             .* outside memory
        JEQ     0
.: PC=4

.- a jump outside memory leaves L alone
        JSUB    @FAR            .* the jump goes to 100000
FAR     WORD    1048576
.: L=FFFFFF

.- running into data
        CLEAR   A
        BYTE    X'FF'           .* unknown opcode FF

.- running on with no end
        LDA     #1
        ADD     #2              .* ran off the end of memory

.- illegal bits
        BYTE    X'036000'       .* both b and p

.- no operating system
        SVC     1               .* SVC needs an operating system

.- plain SIC has less memory
.% sic
        LDA     32767           .* ends at 007FFF
