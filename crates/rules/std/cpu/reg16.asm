; A teaching machine with sixteen registers of 16 bits. Bytes are addressed, and words are
; big-endian. Every instruction is an opcode, a register, four zero bits and an address.
#once

;> reg r[16]: 16, mem m[65536]: 8, pc: 16

#subruledef reg16_register
{
    r{n: u4} => n ;> r[n]
}

#subruledef reg16_word
{
    {a: u16} => 0x0 @ a ;> m[a] @ m[a + 1]
}

#ruledef reg16
{
    load  {x: reg16_register},{w: reg16_word}  => 0x58 @ x @ w       ;> x = w
    store {x: reg16_register},{w: reg16_word}  => 0x50 @ x @ w       ;> w = x
    add   {x: reg16_register},{w: reg16_word}  => 0x5a @ x @ w       ;> x = x + w
    sub   {x: reg16_register},{w: reg16_word}  => 0x5b @ x @ w       ;> x = x - w
    jnz   {x: reg16_register},{t: u16}         => 0x07 @ x @ 0x0 @ t ;> if x != 0 { pc = t }
    jump  {t: u16}                             => 0x47 @ 0x00 @ t    ;> pc = t
    in    {x: reg16_register}                  => 0x9c @ x @ 0x00000 ;> x = getc()
    out   {x: reg16_register}                  => 0x9d @ x @ 0x00000 ;> print(signed(x)), putc(10)
    halt                                       => 0x82 @ 0x000000    ;> halt
}
