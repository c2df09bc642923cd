; Labels nest by their dots.
first:
.inner: #d8 .inner, second.inner      ;= 00 03
second: #d8 first.inner               ;= 00
.inner:

; Gaps are zeros, and one at the end is not written.
#d8 1                                 ;= 01
#res 1                                ;= 00
#align 32                             ;= 00 00
#d8 $                                 ;= 04
#addr 1
#res 0
#addr 9

; Banks have their own units, addresses and places.
#bankdef ram { addr = 0x80, size = 2 }
variable: #res 2
#bankdef rom { bits = 12, addr = 0x100, size = 4, outp = 8, fill } ;= 00
#d12 variable, here                   ;= 080 102
here: #d12 $bankof(variable).size     ;= 002 000

; Conditions may use constants that come later, from other conditions too.
#if B == 2 {
    #d8 1                             ;= 01
} #else {
    #d8 2
}
#if A > 5 { B = 1 } #elif A > 1 { B = 2 }
A = 3

; A size follows the address that it moves.
#ruledef {
    ld {x: u2} => 0b000000 @ x
    ld {x} => 0xff @ x`8
}
ld first                              ;= 01
first: ld second                      ;= ff 05
#d16 0                                ;= 00 00
second:

; A line that has only one size keeps it when it fails, so those after it are judged where they belong.
#fn near(by) => { $assert(by < 4), 0x10 @ by`8 }
#ruledef {
    go {to} => near(to - $)
    twice {to} => asm { go {to} } @ asm { go {to} }
}
twice 4                               ;! an assertion fails
go 7

; Some programs have no stable layout.
#ruledef { ld {x} => x < 2 ? 0xaaaa : 0xbb }
ld end                                ;! never settles
end:

; What does not fit its place is an error.
#bankdef rom { size = 4, outp = 0 }
#d16 0
#addr 1
#d8 0                                 ;! overlaps earlier output
#d4 0
half:                                 ;! 4 bits into an address
#d32 0                                ;! past the end of bank rom
#assert half == 0                     ;! assertion fails

; Banks cannot share their output.
#bankdef one { size = 2, outp = 0 }   ;! overlap
#bankdef two { size = 2, outp = 8 }

; The output has a limit.
#bankdef all { size = 1 << 40, outp = 0, fill } ;! the limit is 1 GiB

; A name is defined once.
twice:
twice = 1                             ;! defined twice
