; Letter case and extra blanks are free, and a parameter may be glued to text.
#ruledef { load r{n: u4}, [{a} + {b}] => 0x1 @ n @ a`8 @ b`8 }
LOAD R3 , [ 1 + 2 ]                   ;= 13 01 02
load r1+1, [(1 + 2) + 3]              ;= 12 03 03

; The most literal reading wins, and then the smallest that holds.
#ruledef {
    ld a => 0x01
    ld {x: u16} => 0x03 @ x
    ld {x: u8} => 0x02 @ x
    ld {x} => { $assert(x < 0), 0x04 }
}
ld a                                  ;= 01
ld 255                                ;= 02 ff
ld 256                                ;= 03 01 00
ld -1                                 ;= 04

; Rules can be operands, of themselves too, and may be empty.
#subruledef condition {
    {} => 0x0
    z => 0x1
}
#subruledef list {
    {x: u8} => x
    {x: u8}, {rest: list} => x @ rest
}
#ruledef { j{c: condition} {l: list} => 0xa @ c @ l }
j 1                                   ;= a0 01
jz 1, 2, 3                            ;= a1 01 02 03

; An asm block pastes the text of a parameter and the value of a variable.
#ruledef {
    put {x} => x`8
    twice {x} => { y = x, asm {
        put {x} * 2
        put {y} * 2
    } }
    skip => asm {
        put over
        put $
        over:
    }
}
twice 1 + 2                           ;= 05 06
skip                                  ;= 04 03

; Older programs leave the braces out, and set the unit by itself.
#bits 16
#ruledef {
    put {x} => x`16
    next {x} => asm { put x + 1 }
}
next end                              ;= 00 02
end:

; Such a parameter keeps its value on the way through another block.
#ruledef {
    put {x} => x`8
    pass {x} => asm { put {x} }
    next {x} => asm { pass x + 1 }
}
next 1                                ;= 02

; It keeps its text too, which may choose the rule.
#ruledef {
    ld ({v}) => 0x03 @ v`8
    ld {v} => 0x02 @ v`16
    inner {n} => asm { ld {n} }
    outer {n} => asm { inner (n) }
}
outer end                             ;= 03 02
end:

; It goes on inside an operand's rule, and beside a variable in braces.
#subruledef mode { #{v: u8} => v }
#ruledef {
    lda {m: mode} => m
    load {m: mode} => asm { lda {m} }
    clear {n} => asm { load #n }
    sum {v} => { w = v + 1, asm { lda #{w} + {v} } }
    pass {v} => { t = v, asm { sum {t} } }
}
clear 5                               ;= 05
pass 8                                ;= 11

; A file is included once, from the folder of the one that names it.
#include "lib/cpu.asm"
#include "./lib\\cpu.asm"
halt                                  ;= ff

; A line that matches nothing says how far the rules came.
#subruledef register { r0 => 0x0 }
#ruledef { move {to: register}, {value} => to @ value`4 }
move r9, 1                            ;! this wants one of `register` where the line has `r9, 1`
move r0 1                             ;! this wants `,` where the line has `1`
move r0, 1, 2                         ;! this wants nothing more
mvoe r0, 1                            ;! did you mean move?
start                                 ;! a label needs a colon

; Values that rule every reading out are shown.
#ruledef {
    add {x: s8} => x
    jump {to} => { distance = to - $, $assert(distance < 16, "too far"), distance`8 }
    both {x} => x`8
    both {y} => y`8
}
add 128                               ;! 128 does not fit in s8, which holds -128 to 127
jump 100                              ;! too far; it fails here; to is 100, distance is 99
both 1                                ;! encodings of the same size

; A rule cannot use itself without end.
#ruledef { again => asm { again } }
again                                 ;! more than 25 deep

; Nor is an #include passed over in silence.
#if true {
#include "loop.asm"                   ;! inside an #if
}
