.- formats 1 and 2
        FIX                     .= C4
        CLEAR   X               .= B410
        RMO     S, A            .= AC40
        COMPR   PC,SW           .= A089
        SHIFTL  T,1             .= A450
        SHIFTR  A,16            .= A80F
        SVC     15              .= B0F0
        RMO     4,5             .= AC45

.- formats 3 and 4
BACK    LDA     BACK            .= 032FFD
        LDA     #AHEAD          .= 012016
        LDA     @AHEAD          .= 022013
        STCH    AHEAD+1,X       .= 57A011
        LDA     #4095           .= 010FFF
        LDA     7,X             .= 038007
       +LDA     #1048575        .= 011FFFFF
        RSUB    RETURN          .= 4F0000
        J       *-3             .= 3F2FFA
AHEAD   LDA     #C'A'+1         .= 010042

.- the edges of PC-relative and base-relative reach
LOW     RESB    2042
        BASE    LOW
        LDA     LOW             .= 032803
        LDA     LOW             .= 032800
        LDA     LOW             .= 034000
        LDA     #HIGH           .= 0127FF
        BASE    HIGH-4095
        RESB    2044
        LDA     HIGH-4095,X     .= 03C000
HIGH    RESB    3000
        LDA     HIGH            .= 034FFF

.- an absolute base serves absolute operands
        BASE    8000
        LDA     8001            .= 034001

.- plain SIC
.% sic
PLAIN   START   0
HERE    LDA     THERE,X         .= 009006
        RSUB                    .= 4C0000
        RESB    4096
THERE   WORD    HERE
        END     HERE
.> HPLAIN 000000001009
.> T000000060090064C0000
.> T00100603000000
.> M00000104
.> M00100606
.> E000000

.- data
        BYTE    C'a, b. c'      .= 612C20622E2063
        BYTE    X'0aF1'         .= 0AF1
        BYTE    255,-128,C'z'   .= FF807A
        WORD    -1              .= FFFFFF
        WORD    2+3*(4-1)/2     .= 000006
        WORD    -7/2            .= FFFFFD
        WORD    0FFH            .= 0000FF
        WORD    $1F             .= 00001F
        WORD    LATER*2         .= 000014
        WORD    X'05'           .= 050000  .? added on the right
LATER   EQU     10

.- registers by EQU
ACC     EQU     A
A       WORD    0
        RMO     ACC,COUNT       .= AC05
        LDA     A,INDEX         .= 03AFF8
        SHIFTL  ACC,BITS        .= A403
INDEX   EQU     X
COUNT   EQU     FIVE
FIVE    EQU     5
BITS    EQU     4
