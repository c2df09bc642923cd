; An 8-bit CPU with four registers.

;> reg r[4]: 8, reg zero: 1, mem m[256]: 8, pc: 8
;> def test(value) { zero = value == 0 }

#subruledef register
{
    r{n: u2} => n ;> r[n]
}

#ruledef
{
    set {d: register}, {v: i8}       => 0x1 @ 0b00 @ d @ v ;> d = v
    add {d: register}, {s: register} => 0x2 @ d @ s        ;> d = d + s, test(d)
    dec {d: register}                => 0x3 @ 0b00 @ d     ;> d = d - 1, test(d)
    out {s: register}                => 0x4 @ 0b00 @ s     ;> print(s), putc(10)
    stop                             => 0xff               ;> halt

    bnz {target} => {
        distance = target - $
        $assert(distance >= -64 && distance < 64)
        0b1 @ distance`7
    } ;> if zero == 0 { pc = target }
}
