// Draws Sierpinski's triangle: a pixel is black if its row and column share no bit.

    @SCREEN
    D=A
    @word       // the address of the 16 pixels being drawn
    M=D

(NEXT_WORD)
    @bit        // the one among them that `column` stands for
    M=1

(NEXT_PIXEL)
    @row
    D=M
    @column
    D=D&M
    @WHITE
    D;JNE
    @bit
    D=M
    @word
    A=M
    M=D|M
(WHITE)
    @column
    M=M+1
    @bit
    D=M
    MD=D+M      // doubles, until the bit falls off the top
    @NEXT_PIXEL
    D;JNE

    @word
    M=M+1
    @column
    D=M
    @512
    D=D-A
    @NEXT_WORD
    D;JLT

    @column
    M=0
    @row
    MD=M+1
    @256
    D=D-A
    @NEXT_WORD
    D;JLT

(END)
    @END
    0;JMP
