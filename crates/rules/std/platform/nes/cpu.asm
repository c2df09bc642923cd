; The CPU of the NES is a 6502 without its decimal mode.
#include "<std>/cpu/6502.asm"
