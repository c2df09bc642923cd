// Tries gcd.asm on three pairs of numbers.
load gcd.asm,
compare-to gcd.cmp,
output-list RAM[0]%D1.6.1 RAM[1]%D1.6.1 RAM[2]%D1.6.1;

set RAM[0] 84, set RAM[1] 36;
repeat 200 { ticktock; }
output;

set PC 0, set RAM[0] 7, set RAM[1] 5;
repeat 200 { ticktock; }
output;

set PC 0, set RAM[0] 9, set RAM[1] 9;
repeat 200 { ticktock; }
output;
