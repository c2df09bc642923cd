.- text records hold whole statements
CUT     START   100
        BYTE    C'twenty-eight characters here'
       +J       CUT
        EXTDEF  CUT
        FIX
        RESW    1
        BYTE    C'a constant that needs two records'
        FIX
        END
.> HCUT   000100000046
.> DCUT   000000
.> T0001001C7477656E74792D656967687420636861726163746572732068657265
.> T00011C053F100100C4
.> T0001241E6120636F6E7374616E742074686174206E656564732074776F207265636F
.> T00014204726473C4
.> E
.> . float beck

.- literals
POOLS   START   0
        LDA     =C'AB'          .= 032009
        LDA     =X'4142'        .= 032006
        LDA     =*
        LDA     =*
        LTORG
        LDA     =C'AB'          .= 032000
        END     POOLS
.> HPOOLS 000000000019
.> T0000001903200903200603200503200541420000060000090320004142
.> M00000E06
.> M00001106
.> E000000
.# 000017   4142          *       =C'AB'
.# =C'AB'   00000C   2       4142

.- blocks
BLOCKS  START   0
        LDA     ONE
        USE     DATA
ONE     WORD    1
        USE     ROOM
SPACE   RESB    SIZE
        USE
        STA     SPACE
SIZE    EQU     16
        END
.> HBLOCKS000000000019
.> T00000003032003
.> T00000603000001
.> T000003030F2003
.> E000000
.# ROOM       2       000009   000010
.# SIZE    000010  absolute
.# 9  000010                 SIZE    EQU     16

.- a bare ORG goes back to before the first ORG
TABLE   RESB    20
        ORG     TABLE
KEY     RESB    6
        ORG     TABLE+10
VALUE   WORD    KEY
        ORG
        WORD    VALUE
        ORG     TABLE
        USE     NEXT
        WORD    *
.> Hnull  00000000001A
.> T00000A03000000
.> T0000140300000A
.> T00001703000017
.> M00000A06
.> M00001406
.> M00001706
.> E000000

.- control sections
ONE     START   0
        EXTDEF  SAME
        EXTREF  TWO,FAR
       +JSUB    TWO
SAME    WORD    FAR-SAME-1
        LDCH    =X'07'
TWO     CSECT
        EXTDEF  FAR
SAME    RESB    1
FAR    +J       SAME
        END     SAME
.> HONE   00000000000B
.> DSAME  000004
.> RTWO   FAR
.> T0000000B4B100000FFFFFB53200007
.> M00000105+TWO
.> M00000406+FAR
.> M00000406-ONE
.> E000004
.> HTWO   000000000005
.> DFAR   000001
.> T000001043F100000
.> M00000205+TWO
.> E

.- a program's name may be a label too
SUM     START   0
        LDA     SUM             .= 032000
SUM     WORD    1

.- a long program name is cut
TRIANGLE START  0               .? calls this section TRIANG
        J       TRIANGLE        .= 3F2FFD

.- an address that is overwritten is not relocated
P       START   0
TOP     WORD    TOP,TOP
        ORG     TOP
        WORD    5
.> HP     000000000006
.> T00000006000000000000
.> T00000003000005
.> M00000306
.> E000000

.- half an address cannot be relocated
TOP     WORD    TOP
        ORG     TOP+2
        BYTE    5                   .! overwrites part of an address
