; A three-address teaching machine: an instruction names its result and both operands in memory.
; Bytes are addressed, and words are 16 bits, big-endian.
#once

;> mem m[65536]: 8, pc: 16

#subruledef addr3_word
{
    {a: u16} => a ;> m[a] @ m[a + 1]
}

#ruledef addr3
{
    halt                                                   => 0x00             ;> halt
    move {d: addr3_word},{a: addr3_word}                   => 0x01 @ d @ a     ;> d = a
    add  {d: addr3_word},{a: addr3_word},{b: addr3_word}   => 0x03 @ d @ a @ b ;> d = a + b
    sub  {d: addr3_word},{a: addr3_word},{b: addr3_word}   => 0x04 @ d @ a @ b ;> d = a - b
    jnz  {a: addr3_word},{t: u16}                          => 0x05 @ a @ t     ;> if a != 0 { pc = t }
    jump {t: u16}                                          => 0x06 @ t         ;> pc = t
    out  {a: addr3_word}                                   => 0x07 @ a         ;> print(signed(a)), putc(10)
}
