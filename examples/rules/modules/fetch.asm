#include "cpu.asm"
fetch:  load .value
        return
.value: #d8 42
