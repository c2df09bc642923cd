; A literal has the width of its digits.
#d 0x0f, $a, %1_0, 0b11, 0o17, 0b00   ;= 0f ab 3c
#d 0x0123456789abcdef01               ;= 0123456789abcdef01

; Bitwise operators bind more tightly than comparisons, and @ most loosely.
#d8 6 & 1 == 0 ? 1 : 2                ;= 01
#d8 1 + 2 * 3 << 1, 7 - 2 - 1         ;= 0e 04
#d8 -7 / 2, -7 % 2, -1 >> 70          ;= fd ff ff
#d 0x1 @ (2 + 1)`4 @ 0xabcd[11:4]     ;= 13 bc

; Numbers outgrow a word, and come back.
#d (1 << 64)`72, -1`72                ;= 010000000000000000 ffffffffffffffffff
#d8 (1 << 100) / (1 << 98)            ;= 04
#d $le(0xff00000000000001)            ;= 01000000000000ff
#d64 -0x8000000000000000              ;= 8000000000000000

; Strings are numbers.
#d "a\n\x41\u{e9}"                    ;= 61 0a 41 c3 a9
#d $utf16le("é"), $ascii("aж")        ;= e9 00 61 00
#d8 $strlen("жa"), $sizeof("a"), 0x00f.size ;= 03 08 0c

; Blocks, functions and structures.
#fn sum(n) => n == 0 ? 0 : n + sum(n - 1)
point = struct { x = 1, y = sum(4) }
#d8 { twice = point.y * 2, twice + point.x } ;= 15

; The older spellings need no flag, unless the program has taken them.
#d le(0x1234), pc`8                   ;= 34 12 02
strlen = 7
#d8 strlen                            ;= 07

; Files are bytes or digits.
#d $incbin("bytes.bin"), $incbin("bytes.bin", 2, 1) ;= ff fe 01 02 01
#d $incbinstr("digits.txt"), 0b000, $inchexstr("digits.txt", 1, 2) ;= 98 00

; Comments nest.
#d8 1 ;* one ;* two *; three *; + 1   ;= 02

; Each line's error is found.
#d8 256                               ;! 256 does not fit in i8, which holds -128 to 255
#d8 0x001                             ;! this has 12 bits
#d 1 + 1                              ;! has no size
#d8 1 / 0                             ;! division by zero
#d8 true + 1                          ;! a truth value and a number
#d8 lenght                            ;! did you mean length?
length:

; So is each mistake of syntax.
#d8 (1                                ;! expected `)`
#d8 12x                               ;! a digit that its base lacks
#frob                                 ;! no such directive
#d "\q"                               ;! escape

; A constant cannot rest on itself.
a = b                                 ;! defined by itself
b = a

; Recursion has a limit.
#fn forever(n) => forever(n + 1)
#d8 forever(0)                        ;! more than 25 deep

; So has size.
#d 1 << (1 << 40)                     ;! 2^30 bits
