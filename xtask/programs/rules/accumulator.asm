; A CPU like the 6502, with addresses of up to 24 bits so that a large program fits. The size of
; most instructions depends on an address: zero page, absolute or long, and near or far branches.

#subruledef operation
{
    ora => 0o0
    and => 0o1
    eor => 0o2
    adc => 0o3
    sta => 0o4
    lda => 0o5
    cmp => 0o6
    sbc => 0o7
}

#subruledef condition
{
    pl => 0o0
    mi => 0o1
    vc => 0o2
    vs => 0o3
    cc => 0o4
    cs => 0o5
    ne => 0o6
    eq => 0o7
}

#ruledef
{
    {op: operation} #{value: i8}      => op @ 0b01001 @ value
    {op: operation} {at: u8}          => op @ 0b00101 @ at
    {op: operation} {at: u16}         => op @ 0b01101 @ $le(at)
    {op: operation} {at: u24}         => op @ 0b01111 @ $le(at)
    {op: operation} {at: u8}, x       => op @ 0b10101 @ at
    {op: operation} {at: u16}, x      => op @ 0b11101 @ $le(at)
    {op: operation} {at: u24}, x      => op @ 0b11111 @ $le(at)
    {op: operation} ({at: u8}), y     => op @ 0b10001 @ at

    ldx #{value: i8} => 0xa2 @ value
    ldy #{value: i8} => 0xa0 @ value
    inc {at: u8}     => 0xe6 @ at
    inc {at: u16}    => 0xee @ $le(at)
    dec {at: u8}     => 0xc6 @ at
    dec {at: u16}    => 0xce @ $le(at)
    jsr {to: u16}    => 0x20 @ $le(to)
    jsr {to: u24}    => 0x22 @ $le(to)

    b{when: condition} {to} =>
    {
        distance = to - $ - 2
        $assert(distance >= -128 && distance <= 127)
        when @ 0b10000 @ distance`8
    }
    b{when: condition} {to: u24} => (when ^ 1)`3 @ 0b10000 @ 0x04 @ 0x5c @ $le(to)

    inx => 0xe8
    dex => 0xca
    iny => 0xc8
    dey => 0x88
    tax => 0xaa
    txa => 0x8a
    pha => 0x48
    pla => 0x68
    clc => 0x18
    sec => 0x38
    rts => 0x60
}
