// Leaves in R2 the greatest common divisor of R0 and R1, which must be above 0.
// Euclid's way: take the smaller from the larger until the two are equal.

(COMPARE)
    @R0
    D=M
    @R1
    D=D-M       // R0 - R1
    @EQUAL
    D;JEQ
    @FIRST_IS_LARGER
    D;JGT
    @R1
    M=-D
    @COMPARE
    0;JMP

(FIRST_IS_LARGER)
    @R0
    M=D
    @COMPARE
    0;JMP

(EQUAL)
    @R0
    D=M
    @R2
    M=D

(END)
    @END
    0;JMP
