; A CPU with one accumulator. Addresses below 256 have a short form.
#once
#ruledef
{
    load #{value: i8}   => 0x10 @ value
    load {address: u8}  => 0x11 @ address
    load {address: u16} => 0x12 @ $le(address)
    call {address: u16} => 0x20 @ $le(address)
    return              => 0x21
}
