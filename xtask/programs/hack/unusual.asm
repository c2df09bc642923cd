// Only instructions that programs seldom use, so that none is paired with its neighbour.
(AGAIN)
    @x
    D=!M
    D=D|A
    @y
    M=D&M
    D=A-D
    @x
    M=-M
    M=D|M
    D=D+1
    @AGAIN
    0;JMP
