.- a label ends the record, and patches its list oldest first
.% sic
.% one-pass
P       START   200
TOP     J       ON
        LDCH    ON,X
        J       TOP
ON      RSUB
        END     TOP
.> HP     00020000000C
.> T000200093C00005080003C0200
.> T000201020209
.> T000204028209
.> T000209034C0000
.> E000200
.@ ON    7        000209  4     000201    0209
.@ ON comes later, so the field at 000204 is 0 until then

.- formats 3 and 4, words, literals and registers wait too
.% one-pass
P       START   0
        LDA     =C'A'
       +STA     CELL
        WORD    CELL-P
        RMO     FROM,TO
TO      EQU     S
FROM    EQU     T
CELL    RESW    1
        END
.> HP     000000000010
.> T0000000C0300000F100000000000AC00
.> T00000B0104
.> T00000B0154
.> T0000040310000C
.> T0000070300000C
.> T00000102200C
.> T00000F0141
.> M00000405
.> E000000

.- an instruction that needs the base waits for it
.% one-pass
P       START   0
BACK    RESB    3000
        BASE    ZERO
        LDA     BACK
ZERO    EQU     BACK
.> HP     000000000BBB
.> T000BB803030000
.> T000BB9024000
.> E000000

.- what one pass cannot know
.% one-pass
        RESB    SIZE                .! one pass cannot wait for SIZE: the address of the next
HALF    EQU     SIZE/2              .! an EQU gets its value at its own line
SIZE    EQU     8
        USE     DATA                .! one pass cannot place program blocks

.- a patch must not spoil a later statement
.% one-pass
TOP     J       ON
        ORG     TOP
        WORD    1                   .! a later patch would overwrite it
ON      RSUB

.- one pass settles a doubt about the dialect for the book
.% one-pass
P       START   10
HALT    J       HALT
.> HP     000010000003
.> T000010033F2FFD
.> E000010
