; The Sharp SM83, the CPU of the Game Boy.
;
; An opcode is three fields of 2, 3 and 3 bits. The middle one may be a register pair and a flag.
; Programs may name the blocks below as types, so they have the names that customasm gives them.

#once

#subruledef sm83_r8
{
    b    => 0o0
    c    => 0o1
    d    => 0o2
    e    => 0o3
    h    => 0o4
    l    => 0o5
    [hl] => 0o6
    a    => 0o7
}

#subruledef sm83_r16
{
    bc => 0b00
    de => 0b01
    hl => 0b10
    sp => 0b11
}

#subruledef sm83_r16_pushpop
{
    bc => 0b00
    de => 0b01
    hl => 0b10
    af => 0b11
}

#subruledef sm83_r16_indirect
{
    [bc]  => 0b00
    [de]  => 0b01
    [hl+] => 0b10
    [hl-] => 0b11
    [hli] => 0b10
    [hld] => 0b11
}

#subruledef sm83_cond
{
    nz => 0b00
    z  => 0b01
    nc => 0b10
    c  => 0b11
}

#subruledef sm83_aluop
{
    add => 0o0
    adc => 0o1
    sub => 0o2
    sbc => 0o3
    and => 0o4
    xor => 0o5
    or  => 0o6
    cp  => 0o7
}

#subruledef sm83_cbprefixop
{
    rlc  => 0o0
    rrc  => 0o1
    rl   => 0o2
    rr   => 0o3
    sla  => 0o4
    sra  => 0o5
    swap => 0o6
    srl  => 0o7
}

#subruledef sm83_reladdr
{
    {target: u16} =>
    {
        distance = target - ($ + 2)
        $assert(distance >= -128 && distance < 128, "jr reaches 128 bytes back and 127 ahead")
        distance`8
    }
}

#subruledef sm83_rst
{
    {target: u8} =>
    {
        $assert(target & 0xc7 == 0, "rst goes to 0x00, 0x08 and so on, up to 0x38")
        target[5:3]
    }
}

; A place in the last page of memory, by its offset or by its address.
#subruledef sm83_a8
{
    {offset: u8} => offset
    {address: u16} =>
    {
        $assert(address >> 8 == 0xff, "ldh reaches 0xff00 to 0xffff")
        address[7:0]
    }
}

#subruledef sm83_u3
{
    {number} =>
    {
        $assert(number <= 7, "the bits of a byte are 0 to 7")
        number[2:0]
    }
}

; The byte that follows 0xcb.
#subruledef sm83_cbprefix
{
    {shift: sm83_cbprefixop} {r: sm83_r8} => 0b00 @ shift @ r
    bit {n: sm83_u3},{r: sm83_r8}         => 0b01 @ n @ r
    res {n: sm83_u3},{r: sm83_r8}         => 0b10 @ n @ r
    set {n: sm83_u3},{r: sm83_r8}         => 0b11 @ n @ r
}

#ruledef sm83
{
    ; Bytes moved
    ld {to: sm83_r8},{from: sm83_r8} =>
    {
        $assert((to @ from) != 0o66, "there is no move from memory to memory")
        0b01 @ to @ from
    }
    ld {to: sm83_r8},{value: u8}     => 0b00 @ to @ 0o6 @ value
    ld {to: sm83_r16_indirect},a     => 0b00 @ to @ 0x2
    ld a,{from: sm83_r16_indirect}   => 0b00 @ from @ 0xa
    ld [{to: u16}],a                 => 0xea @ $le(to)
    ld a,[{from: u16}]               => 0xfa @ $le(from)
    ldh [{to: sm83_a8}],a            => 0xe0 @ to
    ldh a,[{from: sm83_a8}]          => 0xf0 @ from
    ldh [c],a                        => 0xe2
    ldh a,[c]                        => 0xf2

    ; Words moved
    ld {to: sm83_r16},{value: u16}   => 0b00 @ to @ 0x1 @ $le(value)
    ld [{to: u16}],sp                => 0x08 @ $le(to)
    ld hl,sp+{offset: s8}            => 0xf8 @ offset
    ld sp,hl                         => 0xf9
    pop {pair: sm83_r16_pushpop}     => 0b11 @ pair @ 0x1
    push {pair: sm83_r16_pushpop}    => 0b11 @ pair @ 0x5

    ; Arithmetic on bytes
    {op: sm83_aluop} a,{r: sm83_r8}  => 0b10 @ op @ r
    {op: sm83_aluop} {r: sm83_r8}    => 0b10 @ op @ r
    {op: sm83_aluop} a,{value: u8}   => 0b11 @ op @ 0o6 @ value
    {op: sm83_aluop} {value: u8}     => 0b11 @ op @ 0o6 @ value
    inc {r: sm83_r8}                 => 0b00 @ r @ 0o4
    dec {r: sm83_r8}                 => 0b00 @ r @ 0o5
    daa                              => 0x27
    cpl                              => 0x2f
    scf                              => 0x37
    ccf                              => 0x3f

    ; Arithmetic on words
    inc {pair: sm83_r16}             => 0b00 @ pair @ 0x3
    dec {pair: sm83_r16}             => 0b00 @ pair @ 0xb
    add hl,{pair: sm83_r16}          => 0b00 @ pair @ 0x9
    add sp,{offset: s8}              => 0xe8 @ offset

    ; Shifts and single bits
    rlca                             => 0x07
    rrca                             => 0x0f
    rla                              => 0x17
    rra                              => 0x1f
    {second: sm83_cbprefix}          => 0xcb @ second

    ; Jumps
    jr {to: sm83_reladdr}                   => 0x18 @ to
    jr {when: sm83_cond},{to: sm83_reladdr} => 0b001 @ when @ 0o0 @ to
    jp {to: u16}                            => 0xc3 @ $le(to)
    jp {when: sm83_cond},{to: u16}          => 0b110 @ when @ 0o2 @ $le(to)
    jp hl                                   => 0xe9
    call {to: u16}                          => 0xcd @ $le(to)
    call {when: sm83_cond},{to: u16}        => 0b110 @ when @ 0o4 @ $le(to)
    rst {to: sm83_rst}                      => 0b11 @ to @ 0o7
    ret                                     => 0xc9
    ret {when: sm83_cond}                   => 0b110 @ when @ 0o0
    reti                                    => 0xd9

    ; The CPU's state
    nop                              => 0x00
    stop                             => 0x1000
    stop {ignored: u8}               => 0x10 @ ignored
    halt                             => 0x76
    di                               => 0xf3
    ei                               => 0xfb
}
