; RV32I, the base integer set of RISC-V, with the usual pseudo-instructions.
;
; `ecall` does what the number in a7 asks for:
;
;      1  prints a0 as a signed number         12  reads a character into a0, or -1 at the end
;      4  prints the string at a0, up to a 0   10  halts
;     11  prints the character in a0           93  halts, with a0 as the exit status
;     64  prints a2 bytes from a1, and leaves that count in a0
;
; Any other number leaves -38 in a0, as Linux does for a call that it lacks. `ebreak` halts.
#once

;> reg x[32]: 32, mem m[1 << 32]: 8, pc: 32
; A call that prints many bytes runs once for each, and counts them here.
;> reg printed: 32

;> def set(rd, value) { if rd != 0 { x[rd] = value } }
;> def jump(rd, target) { set(rd, pc), pc = target }
;> def print_next(from) { putc(m[from + printed]), printed = printed + 1, pc = $ }
;> def call(number) {
;>     if number == 1 { print(signed(x[10])) }
;>     else if number == 4 { if m[x[10] + printed] != 0 { print_next(x[10]) } else { printed = 0 } }
;>     else if number == 10 { halt }
;>     else if number == 11 { putc(x[10]) }
;>     else if number == 12 { x[10] = getc() }
;>     else if number == 64 { if printed < x[12] { print_next(x[11]) } else { x[10] = printed, printed = 0 } }
;>     else if number == 93 { halt(x[10]) }
;>     else { x[10] = -38 }
;> }

; The formats of instructions.
#fn rv32i_r(funct7, funct3, rd, rs1, rs2) => $le(funct7`7 @ rs2`5 @ rs1`5 @ funct3`3 @ rd`5 @ 0b0110011)
#fn rv32i_i(opcode, funct3, rd, rs1, imm) => $le(imm`12 @ rs1`5 @ funct3`3 @ rd`5 @ opcode`7)
#fn rv32i_s(funct3, rs2, rs1, imm) => $le(imm[11:5] @ rs2`5 @ rs1`5 @ funct3`3 @ imm[4:0] @ 0b0100011)
#fn rv32i_u(opcode, rd, imm) => $le(imm`20 @ rd`5 @ opcode`7)
#fn rv32i_b(funct3, rs1, rs2, by) => {
    $assert(by >= -0x1000 && by < 0x1000, "a branch reaches 4 KiB each way")
    $assert(by & 1 == 0, "a branch's target must be an even number of bytes away")
    $le(by[12:12] @ by[10:5] @ rs2`5 @ rs1`5 @ funct3`3 @ by[4:1] @ by[11:11] @ 0b1100011)
}
#fn rv32i_j(rd, by) => {
    $assert(by >= -0x100000 && by < 0x100000, "a jump reaches 1 MiB each way")
    $assert(by & 1 == 0, "a jump's target must be an even number of bytes away")
    $le(by[20:20] @ by[10:1] @ by[11:11] @ by[19:12] @ rd`5 @ 0b1101111)
}
; The upper part of a value, to which its lower twelve bits are added as a signed number.
#fn rv32i_hi(value) => (value + 0x800)[31:12]
#fn rv32i_lo(value) => (value`12 ^ 0x800) - 0x800

; A register's number.
#subruledef xreg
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
    fp   => 8`5
    x{n: u5} => n
}

#subruledef rv32i_low
{
    {value: s12}      => value    ;> value
    %lo({value: i32}) => value`12 ;> signed(value`12)
}

#subruledef rv32i_high
{
    {value: u20}      => value
    %hi({value: i32}) => rv32i_hi(value)
}

; What a fence orders: input, output, reads and writes.
#subruledef rv32i_accesses
{
    w    => 0b0001
    r    => 0b0010
    rw   => 0b0011
    o    => 0b0100
    ow   => 0b0101
    or   => 0b0110
    orw  => 0b0111
    i    => 0b1000
    iw   => 0b1001
    ir   => 0b1010
    irw  => 0b1011
    io   => 0b1100
    iow  => 0b1101
    ior  => 0b1110
    iorw => 0b1111
}

#ruledef rv32i
{
    add  {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x00, 0, d, a, b) ;> set(d, x[a] + x[b])
    sub  {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x20, 0, d, a, b) ;> set(d, x[a] - x[b])
    sll  {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x00, 1, d, a, b) ;> set(d, x[a] << x[b]`5)
    slt  {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x00, 2, d, a, b) ;> set(d, signed(x[a]) < signed(x[b]))
    sltu {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x00, 3, d, a, b) ;> set(d, x[a] < x[b])
    xor  {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x00, 4, d, a, b) ;> set(d, x[a] ^ x[b])
    srl  {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x00, 5, d, a, b) ;> set(d, x[a] >> x[b]`5)
    sra  {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x20, 5, d, a, b) ;> set(d, signed(x[a]) >> x[b]`5)
    or   {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x00, 6, d, a, b) ;> set(d, x[a] | x[b])
    and  {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x00, 7, d, a, b) ;> set(d, x[a] & x[b])

    addi  {d: xreg},{a: xreg},{i: rv32i_low}   => rv32i_i(0x13, 0, d, a, i) ;> set(d, x[a] + i)
    slti  {d: xreg},{a: xreg},{i: rv32i_low}   => rv32i_i(0x13, 2, d, a, i) ;> set(d, signed(x[a]) < i)
    sltiu {d: xreg},{a: xreg},{i: rv32i_low}   => rv32i_i(0x13, 3, d, a, i) ;> set(d, x[a] < i`32)
    xori  {d: xreg},{a: xreg},{i: rv32i_low}   => rv32i_i(0x13, 4, d, a, i) ;> set(d, x[a] ^ i)
    ori   {d: xreg},{a: xreg},{i: rv32i_low}   => rv32i_i(0x13, 6, d, a, i) ;> set(d, x[a] | i)
    andi  {d: xreg},{a: xreg},{i: rv32i_low}   => rv32i_i(0x13, 7, d, a, i) ;> set(d, x[a] & i)

    slli {d: xreg},{a: xreg},{n: u5}   => rv32i_i(0x13, 1, d, a, 0x00 @ n) ;> set(d, x[a] << n)
    srli {d: xreg},{a: xreg},{n: u5}   => rv32i_i(0x13, 5, d, a, 0x00 @ n) ;> set(d, x[a] >> n)
    srai {d: xreg},{a: xreg},{n: u5}   => rv32i_i(0x13, 5, d, a, 0x20 @ n) ;> set(d, signed(x[a]) >> n)

    lui   {d: xreg},{u: rv32i_high}  => rv32i_u(0x37, d, u) ;> set(d, u << 12)
    auipc {d: xreg},{u: rv32i_high}  => rv32i_u(0x17, d, u) ;> set(d, $ + (u << 12))

    lb  {d: xreg},{i: rv32i_low}({a: xreg})  => rv32i_i(0x03, 0, d, a, i) ;> let p = x[a] + i, set(d, signed(m[p]))
    lh  {d: xreg},{i: rv32i_low}({a: xreg})  => rv32i_i(0x03, 1, d, a, i) ;> let p = x[a] + i, set(d, signed(m[p + 1] @ m[p]))
    lw  {d: xreg},{i: rv32i_low}({a: xreg})  => rv32i_i(0x03, 2, d, a, i) ;> let p = x[a] + i, set(d, m[p + 3] @ m[p + 2] @ m[p + 1] @ m[p])
    lbu {d: xreg},{i: rv32i_low}({a: xreg})  => rv32i_i(0x03, 4, d, a, i) ;> let p = x[a] + i, set(d, m[p])
    lhu {d: xreg},{i: rv32i_low}({a: xreg})  => rv32i_i(0x03, 5, d, a, i) ;> let p = x[a] + i, set(d, m[p + 1] @ m[p])
    sb  {b: xreg},{i: rv32i_low}({a: xreg})  => rv32i_s(0, b, a, i)       ;> let p = x[a] + i, m[p] = x[b]
    sh  {b: xreg},{i: rv32i_low}({a: xreg})  => rv32i_s(1, b, a, i)       ;> let p = x[a] + i, m[p + 1] @ m[p] = x[b]
    sw  {b: xreg},{i: rv32i_low}({a: xreg})  => rv32i_s(2, b, a, i)       ;> let p = x[a] + i, m[p + 3] @ m[p + 2] @ m[p + 1] @ m[p] = x[b]

    beq  {a: xreg},{b: xreg},{t: u32}   => rv32i_b(0, a, b, t - $) ;> if x[a] == x[b] { pc = t }
    bne  {a: xreg},{b: xreg},{t: u32}   => rv32i_b(1, a, b, t - $) ;> if x[a] != x[b] { pc = t }
    blt  {a: xreg},{b: xreg},{t: u32}   => rv32i_b(4, a, b, t - $) ;> if signed(x[a]) < signed(x[b]) { pc = t }
    bge  {a: xreg},{b: xreg},{t: u32}   => rv32i_b(5, a, b, t - $) ;> if signed(x[a]) >= signed(x[b]) { pc = t }
    bltu {a: xreg},{b: xreg},{t: u32}   => rv32i_b(6, a, b, t - $) ;> if x[a] < x[b] { pc = t }
    bgeu {a: xreg},{b: xreg},{t: u32}   => rv32i_b(7, a, b, t - $) ;> if x[a] >= x[b] { pc = t }

    jal  {d: xreg},{t: u32}                   => rv32i_j(d, t - $)         ;> jump(d, t)
    jalr {d: xreg},{i: rv32i_low}({a: xreg})  => rv32i_i(0x67, 0, d, a, i) ;> jump(d, (x[a] + i) & !1)

    fence {p: rv32i_accesses},{s: rv32i_accesses}  => rv32i_i(0x0f, 0, 0, 0, p @ s) ;>
    fence.tso                                      => rv32i_i(0x0f, 0, 0, 0, 0x833) ;>
    ecall                                          => rv32i_i(0x73, 0, 0, 0, 0)     ;> call(x[17])
    ebreak                                         => rv32i_i(0x73, 0, 0, 0, 1)     ;> halt
}

; These need no semantics, since each is an instruction from above, or two.
#ruledef rv32i_pseudo
{
    nop                                  => rv32i_i(0x13, 0, 0, 0, 0)
    mv   {d: xreg},{a: xreg}             => rv32i_i(0x13, 0, d, a, 0)
    not  {d: xreg},{a: xreg}             => rv32i_i(0x13, 4, d, a, -1)
    seqz {d: xreg},{a: xreg}             => rv32i_i(0x13, 3, d, a, 1)
    neg  {d: xreg},{a: xreg}             => rv32i_r(0x20, 0, d, 0, a)
    snez {d: xreg},{a: xreg}             => rv32i_r(0x00, 3, d, 0, a)
    sltz {d: xreg},{a: xreg}             => rv32i_r(0x00, 2, d, a, 0)
    sgtz {d: xreg},{a: xreg}             => rv32i_r(0x00, 2, d, 0, a)
    sgt  {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x00, 2, d, b, a)
    sgtu {d: xreg},{a: xreg},{b: xreg}   => rv32i_r(0x00, 3, d, b, a)
    fence                                => rv32i_i(0x0f, 0, 0, 0, 0xff)

    beqz {a: xreg},{t: u32}             => rv32i_b(0, a, 0, t - $)
    bnez {a: xreg},{t: u32}             => rv32i_b(1, a, 0, t - $)
    bltz {a: xreg},{t: u32}             => rv32i_b(4, a, 0, t - $)
    bgez {a: xreg},{t: u32}             => rv32i_b(5, a, 0, t - $)
    bgtz {a: xreg},{t: u32}             => rv32i_b(4, 0, a, t - $)
    blez {a: xreg},{t: u32}             => rv32i_b(5, 0, a, t - $)
    bgt  {a: xreg},{b: xreg},{t: u32}   => rv32i_b(4, b, a, t - $)
    ble  {a: xreg},{b: xreg},{t: u32}   => rv32i_b(5, b, a, t - $)
    bgtu {a: xreg},{b: xreg},{t: u32}   => rv32i_b(6, b, a, t - $)
    bleu {a: xreg},{b: xreg},{t: u32}   => rv32i_b(7, b, a, t - $)

    j    {t: u32}                             => rv32i_j(0, t - $)
    jal  {t: u32}                             => rv32i_j(1, t - $)
    jr   {a: xreg}                            => rv32i_i(0x67, 0, 0, a, 0)
    jalr {a: xreg}                            => rv32i_i(0x67, 0, 1, a, 0)
    jalr {d: xreg},{a: xreg}                  => rv32i_i(0x67, 0, d, a, 0)
    jalr {d: xreg},{a: xreg},{i: rv32i_low}   => rv32i_i(0x67, 0, d, a, i)
    ret                                       => rv32i_i(0x67, 0, 0, 1, 0)

    lb  {d: xreg},({a: xreg})  => asm { lb {d}, 0({a}) }
    lh  {d: xreg},({a: xreg})  => asm { lh {d}, 0({a}) }
    lw  {d: xreg},({a: xreg})  => asm { lw {d}, 0({a}) }
    lbu {d: xreg},({a: xreg})  => asm { lbu {d}, 0({a}) }
    lhu {d: xreg},({a: xreg})  => asm { lhu {d}, 0({a}) }
    sb  {b: xreg},({a: xreg})  => asm { sb {b}, 0({a}) }
    sh  {b: xreg},({a: xreg})  => asm { sh {b}, 0({a}) }
    sw  {b: xreg},({a: xreg})  => asm { sw {b}, 0({a}) }

    li {d: xreg},{value: s12} => rv32i_i(0x13, 0, d, 0, value)
    li {d: xreg},{value: i32} => {
        $assert(value < -0x800 || value >= 0x800)
        low = rv32i_lo(value)
        high = rv32i_hi(value)
        high == 0 ? rv32i_i(0x13, 0, d, 0, low) : low == 0 ? asm { lui {d}, {high} } : asm {
            lui {d}, {high}
            addi {d}, {d}, {low}
        }
    }
    la {d: xreg},{t: u32} => {
        low = rv32i_lo(t - $)
        high = rv32i_hi(t - $)
        asm {
            auipc {d}, {high}
            addi {d}, {d}, {low}
        }
    }
    call {t: u32} => {
        low = rv32i_lo(t - $)
        high = rv32i_hi(t - $)
        asm {
            auipc ra, {high}
            jalr ra, {low}(ra)
        }
    }
    tail {t: u32} => {
        low = rv32i_lo(t - $)
        high = rv32i_hi(t - $)
        asm {
            auipc t1, {high}
            jalr zero, {low}(t1)
        }
    }
}
