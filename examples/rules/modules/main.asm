#include "cpu.asm"
main:   load #7
        call fetch
        return
