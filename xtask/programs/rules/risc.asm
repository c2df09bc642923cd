; A CPU like RV32I, with pseudo-instructions whose size depends on a value or a distance.

#subruledef reg
{
    zero => 0`5
    ra   => 1`5
    sp   => 2`5
    gp   => 3`5
    tp   => 4`5
    t0   => 5`5
    t1   => 6`5
    t2   => 7`5
    s0   => 8`5
    s1   => 9`5
    a0   => 10`5
    a1   => 11`5
    a2   => 12`5
    a3   => 13`5
    a4   => 14`5
    a5   => 15`5
    a6   => 16`5
    a7   => 17`5
    s2   => 18`5
    s3   => 19`5
    s4   => 20`5
    s5   => 21`5
    s6   => 22`5
    s7   => 23`5
    s8   => 24`5
    s9   => 25`5
    s10  => 26`5
    s11  => 27`5
    t3   => 28`5
    t4   => 29`5
    t5   => 30`5
    t6   => 31`5
}

#subruledef condition
{
    eq => 0o0
    ne => 0o1
    lt => 0o4
    ge => 0o5
}

#fn r_type(f7, f3, d, a, b) => $le(f7`7 @ b @ a @ f3`3 @ d @ 0b0110011)
#fn i_type(opcode, f3, d, a, value) => $le(value`12 @ a @ f3`3 @ d @ opcode`7)

#ruledef
{
    add  {d: reg}, {a: reg}, {b: reg} => r_type(0, 0, d, a, b)
    sub  {d: reg}, {a: reg}, {b: reg} => r_type(32, 0, d, a, b)
    sll  {d: reg}, {a: reg}, {b: reg} => r_type(0, 1, d, a, b)
    slt  {d: reg}, {a: reg}, {b: reg} => r_type(0, 2, d, a, b)
    xor  {d: reg}, {a: reg}, {b: reg} => r_type(0, 4, d, a, b)
    srl  {d: reg}, {a: reg}, {b: reg} => r_type(0, 5, d, a, b)
    or   {d: reg}, {a: reg}, {b: reg} => r_type(0, 6, d, a, b)
    and  {d: reg}, {a: reg}, {b: reg} => r_type(0, 7, d, a, b)

    addi {d: reg}, {a: reg}, {value: s12} => i_type(0x13, 0, d, a, value)
    xori {d: reg}, {a: reg}, {value: s12} => i_type(0x13, 4, d, a, value)
    ori  {d: reg}, {a: reg}, {value: s12} => i_type(0x13, 6, d, a, value)
    andi {d: reg}, {a: reg}, {value: s12} => i_type(0x13, 7, d, a, value)
    lw   {d: reg}, {offset: s12}({a: reg}) => i_type(0x03, 2, d, a, offset)
    jalr {d: reg}, {offset: s12}({a: reg}) => i_type(0x67, 0, d, a, offset)
    sw   {b: reg}, {offset: s12}({a: reg}) => $le(offset[11:5] @ b @ a @ 0b010 @ offset[4:0] @ 0b0100011)
    lui   {d: reg}, {value: u20} => $le(value @ d @ 0b0110111)
    auipc {d: reg}, {value: u20} => $le(value @ d @ 0b0010111)

    b{when: condition} {a: reg}, {b: reg}, {to} =>
    {
        by = to - $
        $assert(by >= -0x1000 && by < 0x1000)
        $le(by[12:12] @ by[10:5] @ b @ a @ when @ by[4:1] @ by[11:11] @ 0b1100011)
    }
    jal {d: reg}, {to} =>
    {
        by = to - $
        $assert(by >= -0x100000 && by < 0x100000)
        $le(by[20:20] @ by[10:1] @ by[11:11] @ by[19:12] @ d @ 0b1101111)
    }

    nop                       => asm { addi zero, zero, 0 }
    ret                       => asm { jalr zero, 0(ra) }
    mv {d: reg}, {a: reg}     => asm { addi {d}, {a}, 0 }
    j {to}                    => asm { jal zero, {to} }
    bnez {a: reg}, {to}       => asm { bne {a}, zero, {to} }
    li {d: reg}, {value: s12} => i_type(0x13, 0, d, 0`5, value)
    li {d: reg}, {value: i32} =>
    {
        high = (value + 0x800)[31:12]
        asm { lui {d}, {high} } @ i_type(0x13, 0, d, d, value)
    }
    call {to} =>
    {
        by = to - $
        $assert(by >= -0x100000 && by < 0x100000)
        $le(by[20:20] @ by[10:1] @ by[11:11] @ by[19:12] @ 1`5 @ 0b1101111)
    }
    call {to} =>
    {
        by = to - $
        $le((by + 0x800)[31:12] @ 1`5 @ 0b0010111) @ i_type(0x67, 0, 1`5, 1`5, by)
    }
}
