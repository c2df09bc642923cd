; tenon as a micro-assembler: the control store of a small accumulator CPU with one bus.
; Make the image with: tenon asm microcode.asm -f readmemh -o control.memh
;
; A control word has 16 bits, and moves one value across the bus:
;
;     15..13 source   12..10 destination   9..8 ALU   7 count   6..5 sequencing   4..0 next address
;
; The CPU's instructions are a byte: three bits of opcode, then five of address. `dispatch` goes to
; the control word whose address is the opcode.

#bankdef control { bits = 16, addr = 0, size = 32, outp = 0, fill }

#subruledef source
{
    none    => 0b000
    counter => 0b001
    memory  => 0b010
    operand => 0b011 ; the address field of the instruction register
    acc     => 0b100
}

#subruledef destination
{
    none        => 0b000 @ 0b00
    counter     => 0b001 @ 0b00
    memory      => 0b010 @ 0b00
    instruction => 0b011 @ 0b00
    address     => 0b101 @ 0b00
    output      => 0b110 @ 0b00
    acc         => 0b100 @ 0b00
    acc.add     => 0b100 @ 0b01
    acc.sub     => 0b100 @ 0b10
}

#subruledef count
{
    {}      => 0b0
    , count => 0b1
}

#subruledef sequencing
{
    {}                        => 0b00 @ ($ + 1)`5
    , goto {next: u5}         => 0b00 @ next
    , if zero goto {next: u5} => 0b01 @ next
    , dispatch                => 0b10 @ 0b00000
    , stop                    => 0b11 @ 0b00000
}

#ruledef
{
    {from: source} -> {to: destination}{c: count}{s: sequencing} => from @ to @ c @ s
}

; The first word of each instruction, by opcode.
        none -> none, stop
        operand -> address, goto load
        operand -> address, goto store
        operand -> address, goto add
        operand -> address, goto sub
        none -> none, goto jnz
        operand -> counter, goto fetch
        acc -> output, goto fetch

; The CPU starts here.
fetch:  counter -> address
        memory -> instruction, count, dispatch

load:   memory -> acc, goto fetch
store:  acc -> memory, goto fetch
add:    memory -> acc.add, goto fetch
sub:    memory -> acc.sub, goto fetch
jnz:    none -> none, if zero goto fetch
        operand -> counter, goto fetch
