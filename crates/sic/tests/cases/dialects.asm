.- a token of SicTools' settles it, even on the last line
P       START   16
        LDA     =X'05'
        WORD    0x10
.> HP     000010000009
.> T00001009032003000010050000
.> E000010

.- a bare END settles it for Beck
p       START   16
        LDA     =X'05'
        END
.> Hp     000016000004
.> T0000160403200005
.> E000016

.- a habit is not enough for an address
P       START   1000            .! --syntax beck or --syntax sictools
HALT    J       HALT

.- a habit is not enough for a short literal
first   LDCH    =C'A'           .! the dialect of this file is not clear

.- the flag settles it
.% sictools
P       START   1000
HALT    J       HALT
.> HP     0003E8000003
.> T0003E8033F2FFD
.> E0003E8

.- SicTools' constants
        BYTE    C"a\n\x41\""    .= 610A4122
        WORD    C'abcd'         .= 616263640000
        FLOT    -2.5            .= C00400000000
        WORD    0b11+0o10       .= 00000B
        LDA     #-1             .= 010FFF  .? read as 4,095
        LDCH    =4              .? reads one byte
        LDCH    =BYTE 4         .= 532009
        LDA     =W4             .= 032003
        LDF     =F'1'           .= 732004
odd     EQU     17 % 5 * 2 - one two
one     EQU     1
        LTORG
        WORD    odd             .= 000003

.- Beck's floating point
.% beck
        FLOT    1               .= 401800000000
        FLOT    -2.5            .= C02A00000000
        FLOT    0               .= 000000000000

.- SicTools' last resorts
low     RESB    5000
mid     RESB    3000
        LDA     low             .= 030000  .? passes FFF
        LDA     mid,X           .= 009388  .? cannot be moved
.> Hnull  000000001F46
.> T001F4006030000009388
.> M001F4103
.> E000000
.> . fixed

.- statements after END follow its literals
p       START   first
first   EQU     0x10
        LDA     =7              .= 032000
        END     p
stack   WORD    stack           .= 000016

.- a sum of labels may be defined and not used
a       FIX
sum     EQU     a+a
        WORD    sum-a           .= 000000
