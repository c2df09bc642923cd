; A two-address teaching machine: the result of an instruction replaces its first operand.
; Bytes are addressed, and words are 16 bits, big-endian.
#once

;> mem m[65536]: 8, pc: 16

#subruledef addr2_word
{
    {a: u16} => a ;> m[a] @ m[a + 1]
}

#ruledef addr2
{
    halt                                  => 0x00         ;> halt
    move {d: addr2_word},{a: addr2_word}  => 0x01 @ d @ a ;> d = a
    add  {d: addr2_word},{a: addr2_word}  => 0x03 @ d @ a ;> d = d + a
    sub  {d: addr2_word},{a: addr2_word}  => 0x04 @ d @ a ;> d = d - a
    jnz  {a: addr2_word},{t: u16}         => 0x05 @ a @ t ;> if a != 0 { pc = t }
    jump {t: u16}                         => 0x06 @ t     ;> pc = t
    out  {a: addr2_word}                  => 0x07 @ a     ;> print(signed(a)), putc(10)
}
