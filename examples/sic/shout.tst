compare-to shout.cmp,
output-list RAISED%D1.6.1;

load shout.asm,
input F1 "Hello, SIC!\n",
run,
expect 01 "HELLO, SIC!\n",
output;

// The characters on each side of the small letters.
load shout.asm,
input F1 "`az{",
run,
expect 01 "`AZ{",
output;
