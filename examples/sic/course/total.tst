// Runs total.asm on three lengths of table.
output-list COUNT%D1.5.1 SUM%D1.5.1, compare-to total.cmp;
load total.asm, set COUNT 0, run, output;
load total.asm, set COUNT 1, run, output;
load total.asm, set COUNT 4, run, output;
