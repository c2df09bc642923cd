.- each mode that is tried, with its arithmetic
P       START   0
TOP     LDB     #FAR
        BASE    FAR
        J       @TOP
        LDT     #100
       +JSUB    TOP
        SHIFTL  S,4
FAR     RESB    3000
        STCH    FAR+1,X
.@ PC-relative: 000000 - PC 000006 = -6 fits -2,048 to 2,047, so b p = 0 1 and the field is FFA
.@ direct: 100 fits 0 to 4,095, so b p = 0 0 and the field is 064
.@ the loader adds the load address, in 5 half-bytes at 00000A
.@ S is register 4, and the count is stored less one: 3
.@ PC-relative: 000010 - PC 000BCA = -3,002 is outside -2,048 to 2,047
.@ base-relative: 000010 - B 00000F = 1 fits 0 to 4,095, so b p = 1 0 and the field is 001
.@ 010101 1 1 1 1 0 0 000000000001
.@ FAR     00000F        8  2 3 9

.- the intermediate file counts within each block
P       START   0
        RSUB
        USE     DATA
CELL    RESW    2
        USE
        RSUB
.@ 4      1  000000       6  CELL    RESW    2
.@ 6      0  000003       3          RSUB

.- EQUs wait for one another
HALF    EQU     SIZE/2
SIZE    EQU     PAST-TOP
TOP     RESB    10
PAST    EQU     *
.@ HALF  1     SIZE       4              000005
.@ SIZE  2     PAST TOP   4              00000A

.- MODEL chooses whose instructions follow
        MODEL   SIC
        RSUB                        .= 4C0000
        MODEL   XE
        RSUB                        .= 4F0000
.@ RSUB is opcode 4C, in plain SIC's format
