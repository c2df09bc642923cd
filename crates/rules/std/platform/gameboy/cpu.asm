; The CPU of the Game Boy.
#include "<std>/cpu/sm83.asm"
