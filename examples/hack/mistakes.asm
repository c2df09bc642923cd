// Three mistakes, to show what tenon says about them.
(LOOP)
    @0x4000
    D=D+2
    @LOPP
    0;JMP
