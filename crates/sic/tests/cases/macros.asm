.- arguments by position, by name and by default, in every field and inside quotes
EMIT    MACRO   &OP,&TEXT=hi,&MORE=
        &OP     C'&TEXT&MORE'
        MEND
        EMIT    BYTE
        EMIT    BYTE,,!             A COMMENT
        EMIT    MORE=?, OP=BYTE
        EMIT    BYTE,TEXT=,MORE=x
.> Hnull  000000000009
.> T00000009686968692168693F78
.> E000000

.- an argument may hold blanks and commas in quotes
DATA    MACRO   &V
        BYTE    &V                  .= 612C2062
        MEND
        DATA    C'a, b'

.- the call's label goes to the first statement, beside that statement's own
WAIT    MACRO   &N
. This comment is not listed again.
$TOP    TIX     #&N
        JLT     $TOP
        MEND
HERE    WAIT    3
        WAIT    5
        LDA     #$ABTOP
        LDS     #HERE
        RSUB
.: X=5 A=6 S=0
.# >3  000000   2D0003        $AATOP    TIX     #3
.# >4  000009   3B2FFA                JLT     $ABTOP

.- a dollar in quotes or in a number is no label, and && is one ampersand
TEXT    MACRO
        BYTE    C'$A&&B',$0F        .= 244126420F
        MEND
        TEXT

.- both arrows join a parameter to what follows
SUM     MACRO   &ID
        LDA     V&ID->1
        ADD     V&ID→2
        MEND
        SUM     Q
        RSUB
VQ1     WORD    16
VQ2     WORD    7
.: A=17

.- conditions compare numbers as numbers and the rest as text
IS      MACRO   &A,&B
        IF      (&A EQ &B)
        LDA     #61
        ELSE
        IF      ( &A EQ '' )
        LDA     #95
        ELSE
        IF(&A lt &B)
        LDA     #60
        ELSE
        LDA     #62
        ENDIF
        ENDIF
        ENDIF
        WD      #1
        MEND
        IS      05,5
        IS      9,10
        IS      PEAR,APPLE
        IS      ,1
        IS      2*3,6
        RSUB
.: out=3D3C3E5F3D

.- variables start at 0 in each call, and loops nest
TABLE   MACRO   &N
        WHILE   (&I LT &N)
&I      SET     &I + 1              NEXT ROW
&J      SET     0
        WHILE   (&J LT &I)
&J      SET     &J+1
&CELL   SET     (&I*16)+&J
        BYTE    &CELL
        ENDW
        ENDW
        MEND
        TABLE   3
        TABLE   0
        TABLE   1
.> Hnull  000000000007
.> T0000000711212231323311
.> E000000

.- lists are counted, and picked from by an expression
BACK    MACRO   &L
&I      SET     %NITEMS(&L)
        BYTE    &I
        WHILE   (&I GT 0)
&I      SET     &I-1
        BYTE    &L[&I+1]
        ENDW
        MEND
        BACK    (1, C',', (2+3))
        BACK    9
        BACK
.> Hnull  000000000007
.> T0000000703052C01010900
.> E000000

.- a macro defines macros, whose own names and labels wait for their own calls
MAKE    MACRO   &NAME,&STEP,&N
&NAME   MACRO   &N
$ON     ADD     #&STEP
        IF      (&N GT 1)
        &NAME   &N-1
        ENDIF
        MEND
        MEND
        MAKE    UP,1,99
        UP      3
        MAKE    UP,16,99
        UP      2
        RSUB
.: A=23

.- a macro may take an instruction's name, and labels may spell its statements
clear:  macro   &r
        clear   &r
else    ldb     #7
$past   mend
        LDA     #1
        clear   A
        RSUB
.: A=0 B=7

.- an error in an expansion is at the body's line
LOAD    MACRO   &FROM
        LDA     &FROM               .! NOWHERE is not defined
        LDX     &FRUM               .? did you mean &FROM?
        MEND
        LOAD    NOWHERE

.- wrong calls
TWO     MACRO   &ONE,&OTHER
        BYTE    &ONE[2]             .! &ONE has no item 2: it has 1
        MEND
        TWO     1,2,3               .! TWO takes 2
        TWO     OTHRE=1             .! did you mean OTHER?
        TWO     1,ONE=2             .! &ONE is given twice
        TWO     (1,2                .! the closing parenthesis is missing
        TWO     1
        TWOO    1                   .! did you mean TWO?
        LATE                        .! the macro LATE cannot be called here
        IF      (1 EQ 1)            .! IF belongs between MACRO and MEND
        MEND                        .! this MEND has no MACRO
LATE    MACRO
        MEND

.- wrong bodies
ONE     MACRO
        ELSE                        .! this ELSE has no IF
        WHILE   (1 EQ 1)            .! no ENDW
        IF      (1 = 1)             .! two values and a relation
        ENDIF
COUNT   SET     1                   .! SET needs a variable
        MEND
SIZE    EQU     3
TWO     MACRO   &N
        IF      (&N GT 2)           .! SIZE is not a whole number
        ENDIF
&V      SET     1/&N                .! 1/0 divides by zero
        MEND
        ONE
        TWO     SIZE
        TWO     0

.- a macro without its end
OPEN    MACRO                       .! the macro OPEN has no MEND
        RSUB

.- a macro without a name
        MACRO   &A                  .! MACRO needs a label
        MEND

.- a parameter without its mark
ONE     MACRO   N                   .! a parameter is written &NAME
        MEND
