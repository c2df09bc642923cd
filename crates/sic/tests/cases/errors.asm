.- every error of a file
FIRST   LDA     LENGTH          .! bytes away, and format 3 reaches 2,048 back and 2,047 on; write +LDA or set BASE
        STA     BUFER           .! did you mean BUFFER?
        LDAA    BUFFER          .! did you mean LDA?
FIRST   RSUB                    .! FIRST is defined twice
        LDA     #4096           .! write +LDA
        LDA     #-1             .! Beck dialect
       +LDA     #1048576        .! does not fit in 20 bits
        LDA     #BUFFER,X       .! cannot be indexed
        LDA     BUFFER,S        .! expected X
        LDA     T               .! only of format 2
        LDA                     .! LDA needs an operand
        LDA     1F              .! write 1FH
        LDA     =C'FAR'         .! put an LTORG nearer
       +CLEAR   A               .! has no format 4
        CLEAR   Q               .! Q is not a register
        CLEAR   A,X             .! no further operand
        RMO     A               .! needs two registers
        RMO     A,7             .! 7 is not a register
        SHIFTL  A,17            .! 1 to 16 bits
        SVC     16              .! 0 to 15
        BYTE    X'ABC'          .! write X'0ABC'
        BYTE    X'GG'           .! not hexadecimal
        BYTE    256             .! does not fit in 8 bits
        BYTE    BUFFER          .! cannot hold an address
        WORD    1.5             .! needs FLOT
        WORD    1/0             .! division by zero
        WORD    (1              .! expected )
        WORD    BUFFER+LENGTH   .! neither a number nor an address
        WORD    BUFFER*2        .! is an address
        RESB    -1              .! cannot reserve
        EQU     1               .! needs a label
        BYTE    C'open          .! closing quote
BUFFER  RESB    4096
LENGTH  WORD    0

.- a cycle is shown as its chain
ONE     EQU     TWO+1           .! ONE -> TWO -> THREE -> ONE
TWO     EQU     THREE
THREE   EQU     ONE
        WORD    TWO

.- unused definitions are checked
ONE     EQU     NOWHERE         .! NOWHERE is not defined
HERE    FIX
SUM     EQU     HERE+HERE       .! neither a number nor an address

.- a name that cancels out must still exist
        WORD    GONE-GONE       .! GONE is not defined

.- externals
ONE     START   0
        EXTDEF  ABSENT          .! ABSENT is not defined
        EXTREF  FAR,MINE        .! both imported and defined
        EXTREF  TOOLONG         .! longer than the 6 characters
MINE    LDA     FAR             .! write +LDA
       +LDA     OTHER           .! add EXTREF OTHER
ONE     CSECT                   .! two sections are named ONE
OTHER   FIX
        START   0               .! only one START
        END     FAR             .! in the first section

.- plain SIC lacks what XE adds
.% sic
        LDA     #1              .! does not have immediate addressing
       +LDA     1               .! does not have format 4
        CLEAR   A               .! does not have CLEAR
        BASE    0               .! does not have a base register
        LDA     32768           .! does not fit in 15 bits
        RESB    32768           .! memory ends at 7FFF

.- a plain SIC program read as XE
        LDA     FAR             .! assemble it with -m sic
        RESB    4096
FAR     WORD    1

.- ORG is decimal
P       START   1000
        ORG     2000            .! write 2000H
