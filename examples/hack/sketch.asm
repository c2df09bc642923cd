// Draws with the arrow keys, in blocks of 16 by 16 pixels. Run it with: tenon open sketch.asm

    @20496
    D=A
    @pen            // the address of the block's first word
    M=D
(PAINT)
    @pen
    D=M
    @row
    M=D
(ROW)
    @row
    A=M
    M=-1
    @32
    D=A
    @row
    MD=D+M
    @pen
    D=D-M
    @512
    D=D-A
    @ROW
    D;JLT
(RELEASE)           // wait until the last key is let go
    @KBD
    D=M
    @RELEASE
    D;JNE
(PRESS)             // and then for the next
    @KBD
    D=M
    @PRESS
    D;JEQ

    @130            // left, up, right and down are 130 to 133
    D=D-A
    @move
    M=-1
    @MOVE
    D;JEQ
    @UP
    D=D-1;JEQ
    @move
    M=1
    @MOVE
    D=D-1;JEQ
    @RELEASE
    D-1;JNE
    @512
    D=A
    @STEEP
    0;JMP
(UP)
    @512
    D=-A
(STEEP)
    @move
    M=D
(MOVE)              // stay within the screen's 16 rows of blocks
    @move
    D=M
    @pen
    D=D+M
    @7711
    D=D&A
    @SCREEN
    D=D+A
    @pen
    M=D
    @PAINT
    0;JMP
