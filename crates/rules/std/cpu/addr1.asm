; A one-address teaching machine: the accumulator is the other operand, and takes the result.
; Bytes are addressed, and words are 16 bits, big-endian.
#once

;> reg acc: 16, mem m[65536]: 8, pc: 16

#subruledef addr1_word
{
    {a: u16} => a ;> m[a] @ m[a + 1]
}

#ruledef addr1
{
    halt                  => 0x00     ;> halt
    load  {a: addr1_word} => 0x01 @ a ;> acc = a
    store {a: addr1_word} => 0x02 @ a ;> a = acc
    add   {a: addr1_word} => 0x03 @ a ;> acc = acc + a
    sub   {a: addr1_word} => 0x04 @ a ;> acc = acc - a
    jnz   {t: u16}        => 0x05 @ t ;> if acc != 0 { pc = t }
    jump  {t: u16}        => 0x06 @ t ;> pc = t
    out                   => 0x07     ;> print(signed(acc)), putc(10)
}
