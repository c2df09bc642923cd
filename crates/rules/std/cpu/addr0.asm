; A zero-address teaching machine: arithmetic works on a stack of sixteen words, whose pointer wraps.
; Bytes are addressed, and words are 16 bits, big-endian.
#once

; `sp` is the first free place of the stack.
;> reg stack[16]: 16, reg sp: 4, mem m[65536]: 8, pc: 16

#subruledef addr0_word
{
    {a: u16} => a ;> m[a] @ m[a + 1]
}

#ruledef addr0
{
    halt                 => 0x00     ;> halt
    push {a: addr0_word} => 0x01 @ a ;> stack[sp] = a, sp = sp + 1
    pop  {a: addr0_word} => 0x02 @ a ;> sp = sp - 1, a = stack[sp]
    add                  => 0x03     ;> sp = sp - 1, stack[sp - 1] = stack[sp - 1] + stack[sp]
    sub                  => 0x04     ;> sp = sp - 1, stack[sp - 1] = stack[sp - 1] - stack[sp]
    jnz  {t: u16}        => 0x05 @ t ;> sp = sp - 1, if stack[sp] != 0 { pc = t }
    jump {t: u16}        => 0x06 @ t ;> pc = t
    out                  => 0x07     ;> sp = sp - 1, print(signed(stack[sp])), putc(10)
}
