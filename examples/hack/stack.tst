// With no load command, this tests stack.asm.
compare-to stack.cmp,
set RAM[0] 256;
repeat 40 { ticktock; }
output-list RAM[0]%D1.6.1 RAM[256]%D1.8.1;
output;
