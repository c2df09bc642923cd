; The NMOS 6502, with its 151 documented opcodes and decimal mode.
;
; Most opcodes are three bits for the operation, then five for the addressing mode and the group.
; So an operand's rule gives those five bits and the bytes that follow. An address below 256 takes
; the zero-page form where there is one, and `<` before an address insists on that form.
;
; Empty memory reads as `brk`, and a `brk` at one of three addresses is a service:
;
;     jsr 0xffd2    prints the character in a
;     jsr 0xffcf    reads a character into a; at the end of input, a is 0 and the carry is set
;     jmp 0xfff9    halts, with a as the exit status
;
; Any other `brk` halts if the vector at 0xfffe is zero, and so does a `jmp` to itself.
#once

;> reg a: 8, reg x: 8, reg y: 8, reg s: 8 = 0xfd
;> reg n: 1, reg v: 1, reg d: 1, reg i: 1 = 1, reg z: 1, reg c: 1
;> mem m[65536]: 8, pc: 16

;> def test(value) { n = value[7:7], z = value`8 == 0 }
;> def load_a(value) { a = value, test(a) }
;> def compare(left, right) { c = left >= right, test(left - right) }
;> def push(value) { m[0x01 @ s] = value, s = s - 1 }
;> def push_flags() { push(n @ v @ 0b11 @ d @ i @ z @ c) }
;> def pull_flags() {
;>     s = s + 1
;>     let flags = m[0x01 @ s]
;>     n @ v = flags[7:6], d @ i @ z @ c = flags
;> }
;> def pull_pc(skip) { s = s + 2, pc = (m[0x01 @ s] @ m[0x01 @ (s - 1)`8]) + skip }

;> def add_binary(value) {
;>     let sum = a + value + c
;>     v = ((a ^ sum) & (value ^ sum))[7:7], c = sum[8:8]
;>     load_a(sum)
;> }
; In decimal mode z comes from the binary sum, and n and v from the sum with its low digit adjusted.
;> def add_decimal(value) {
;>     let low = a`4 + value`4 + c
;>     let sum = (a & 0xf0) + (value & 0xf0) + (low > 9 ? (low + 6)`4 + 0x10 : low)
;>     z = (a + value + c)`8 == 0, n = sum[7:7], v = ((a ^ sum) & (value ^ sum))[7:7]
;>     c = sum >= 0xa0, a = sum >= 0xa0 ? sum + 0x60 : sum
;> }
; A decimal subtraction sets every flag as a binary one does.
;> def subtract_decimal(value) {
;>     let low = a`4 - value`4 + c - 1
;>     let difference = (a & 0xf0) - (value & 0xf0) + (low < 0 ? (low - 6)`4 - 0x10 : low)
;>     add_binary(value ^ 0xff)
;>     a = difference < 0 ? difference - 0x60 : difference
;> }

;> def break() {
;>     let vector = m[0xffff] @ m[0xfffe]
;>     if $ == 0xffd2 { putc(a), pull_pc(1) }
;>     else if $ == 0xffcf { let byte = getc(), c = byte < 0, load_a(byte < 0 ? 0 : byte), pull_pc(1) }
;>     else if $ == 0xfff9 { halt(a) }
;>     else if vector == 0 { halt }
;>     else { push(($ + 2)[15:8]), push($ + 2), push_flags(), i = 1, pc = vector }
;> }

; A branch's target.
#subruledef cpu6502_reladdr
{
    {target: u16} => {
        distance = target - ($ + 2)
        $assert(distance >= -128 && distance <= 127, "a branch reaches 128 bytes back and 127 ahead")
        distance`8
    } ;> target
}

; The memory operands of the accumulator's group.
#subruledef cpu6502_memory
{
    {p: u8}       => 0b001_01 @ p      ;> m[p]
    {p: u8},x     => 0b101_01 @ p      ;> m[(p + x)`8]
    <{p: u8}      => 0b001_01 @ p      ;> m[p]
    <{p: u8},x    => 0b101_01 @ p      ;> m[(p + x)`8]
    {p: u16}      => 0b011_01 @ $le(p) ;> m[p]
    {p: u16},x    => 0b111_01 @ $le(p) ;> m[p + x]
    {p: u16},y    => 0b110_01 @ $le(p) ;> m[p + y]
    ({p: u8},x)   => 0b000_01 @ p      ;> m[m[(p + x + 1)`8] @ m[(p + x)`8]]
    ({p: u8}),y   => 0b100_01 @ p      ;> m[(m[(p + 1)`8] @ m[p]) + y]
}

#subruledef cpu6502_source
{
    #{value: i8}           => 0b010_01 @ value ;> value
    {cell: cpu6502_memory} => cell             ;> cell
}

; The operands of shifts, increments and decrements.
#subruledef cpu6502_changed
{
    {p: u8}     => 0b001_10 @ p      ;> m[p]
    {p: u8},x   => 0b101_10 @ p      ;> m[(p + x)`8]
    <{p: u8}    => 0b001_10 @ p      ;> m[p]
    <{p: u8},x  => 0b101_10 @ p      ;> m[(p + x)`8]
    {p: u16}    => 0b011_10 @ $le(p) ;> m[p]
    {p: u16},x  => 0b111_10 @ $le(p) ;> m[p + x]
}

#subruledef cpu6502_shifted
{
    a                       => 0b010_10 ;> a
    {cell: cpu6502_changed} => cell     ;> cell
}

; The operands that `bit`, `cpx` and `cpy` share.
#subruledef cpu6502_direct
{
    {p: u8}  => 0b001_00 @ p      ;> m[p]
    <{p: u8} => 0b001_00 @ p      ;> m[p]
    {p: u16} => 0b011_00 @ $le(p) ;> m[p]
}

; The operands that `ldx` and `stx` share.
#subruledef cpu6502_of_x
{
    {p: u8}     => 0b001_10 @ p      ;> m[p]
    {p: u8},y   => 0b101_10 @ p      ;> m[(p + y)`8]
    <{p: u8}    => 0b001_10 @ p      ;> m[p]
    <{p: u8},y  => 0b101_10 @ p      ;> m[(p + y)`8]
    {p: u16}    => 0b011_10 @ $le(p) ;> m[p]
}

; The operands that `ldy` and `sty` share.
#subruledef cpu6502_of_y
{
    {cell: cpu6502_direct} => cell         ;> cell
    {p: u8},x              => 0b101_00 @ p ;> m[(p + x)`8]
    <{p: u8},x             => 0b101_00 @ p ;> m[(p + x)`8]
}

#ruledef cpu6502
{
    ora {o: cpu6502_source} => 0b000 @ o ;> load_a(a | o)
    and {o: cpu6502_source} => 0b001 @ o ;> load_a(a & o)
    eor {o: cpu6502_source} => 0b010 @ o ;> load_a(a ^ o)
    adc {o: cpu6502_source} => 0b011 @ o ;> if d == 0 { add_binary(o) } else { add_decimal(o) }
    sta {o: cpu6502_memory} => 0b100 @ o ;> o = a
    lda {o: cpu6502_source} => 0b101 @ o ;> load_a(o)
    cmp {o: cpu6502_source} => 0b110 @ o ;> compare(a, o)
    sbc {o: cpu6502_source} => 0b111 @ o ;> if d == 0 { add_binary(o ^ 0xff) } else { subtract_decimal(o) }

    asl {o: cpu6502_shifted} => 0b000 @ o ;> c @ o = o @ 0b0, test(o)
    rol {o: cpu6502_shifted} => 0b001 @ o ;> c @ o = o @ c, test(o)
    lsr {o: cpu6502_shifted} => 0b010 @ o ;> o @ c = 0b0 @ o, test(o)
    ror {o: cpu6502_shifted} => 0b011 @ o ;> o @ c = c @ o, test(o)
    dec {o: cpu6502_changed} => 0b110 @ o ;> o = o - 1, test(o)
    inc {o: cpu6502_changed} => 0b111 @ o ;> o = o + 1, test(o)

    ldx #{value: i8}        => 0xa2 @ value  ;> x = value, test(x)
    ldx {o: cpu6502_of_x}   => 0b101 @ o     ;> x = o, test(x)
    ldx {p: u16},y          => 0xbe @ $le(p) ;> x = m[p + y], test(x)
    stx {o: cpu6502_of_x}   => 0b100 @ o     ;> o = x
    ldy #{value: i8}        => 0xa0 @ value  ;> y = value, test(y)
    ldy {o: cpu6502_of_y}   => 0b101 @ o     ;> y = o, test(y)
    ldy {p: u16},x          => 0xbc @ $le(p) ;> y = m[p + x], test(y)
    sty {o: cpu6502_of_y}   => 0b100 @ o     ;> o = y
    cpx #{value: i8}        => 0xe0 @ value  ;> compare(x, value)
    cpx {o: cpu6502_direct} => 0b111 @ o     ;> compare(x, o)
    cpy #{value: i8}        => 0xc0 @ value  ;> compare(y, value)
    cpy {o: cpu6502_direct} => 0b110 @ o     ;> compare(y, o)
    bit {o: cpu6502_direct} => 0b001 @ o     ;> n @ v = o[7:6], z = a & o == 0

    bpl {t: cpu6502_reladdr} => 0x10 @ t ;> if n == 0 { pc = t }
    bmi {t: cpu6502_reladdr} => 0x30 @ t ;> if n == 1 { pc = t }
    bvc {t: cpu6502_reladdr} => 0x50 @ t ;> if v == 0 { pc = t }
    bvs {t: cpu6502_reladdr} => 0x70 @ t ;> if v == 1 { pc = t }
    bcc {t: cpu6502_reladdr} => 0x90 @ t ;> if c == 0 { pc = t }
    bcs {t: cpu6502_reladdr} => 0xb0 @ t ;> if c == 1 { pc = t }
    bne {t: cpu6502_reladdr} => 0xd0 @ t ;> if z == 0 { pc = t }
    beq {t: cpu6502_reladdr} => 0xf0 @ t ;> if z == 1 { pc = t }

    jmp {t: u16}   => 0x4c @ $le(t) ;> if t == $ { halt } else { pc = t }
    jmp ({p: u16}) => 0x6c @ $le(p) ;> pc = m[p[15:8] @ (p + 1)`8] @ m[p] ; it never leaves p's page
    jsr {t: u16}   => 0x20 @ $le(t) ;> push((pc - 1)[15:8]), push(pc - 1), pc = t
    rts            => 0x60          ;> pull_pc(1)
    rti            => 0x40          ;> pull_flags(), pull_pc(0)
    brk            => 0x00          ;> break()

    php => 0x08 ;> push_flags()
    plp => 0x28 ;> pull_flags()
    pha => 0x48 ;> push(a)
    pla => 0x68 ;> s = s + 1, load_a(m[0x01 @ s])

    tax => 0xaa ;> x = a, test(x)
    tay => 0xa8 ;> y = a, test(y)
    txa => 0x8a ;> load_a(x)
    tya => 0x98 ;> load_a(y)
    tsx => 0xba ;> x = s, test(x)
    txs => 0x9a ;> s = x
    inx => 0xe8 ;> x = x + 1, test(x)
    iny => 0xc8 ;> y = y + 1, test(y)
    dex => 0xca ;> x = x - 1, test(x)
    dey => 0x88 ;> y = y - 1, test(y)

    clc => 0x18 ;> c = 0
    sec => 0x38 ;> c = 1
    cli => 0x58 ;> i = 0
    sei => 0x78 ;> i = 1
    clv => 0xb8 ;> v = 0
    cld => 0xd8 ;> d = 0
    sed => 0xf8 ;> d = 1
    nop => 0xea ;>
}
