/* Runs from ROM, with its data copied to RAM. */
MEMORY {
    rom (rx) : ORIGIN = 0x8000, LENGTH = 4K
    ram (!rx) : ORIGIN = 0x2000, LENGTH = 1K
}
SECTIONS {
    .text : { *(.text) *(.text.*) } >rom
    .rodata : ALIGN(32) { *(.rodata) LONG(LOADADDR(.data)) LONG(SIZEOF(.data)) LONG(top) }
    .data : { *(.data) . = ALIGN(16); } >ram AT>rom
    .tail : { BYTE(9) LONG(size) } >ram
    size = 3;
    PROVIDE(size = 4);
    .bss : { *(COMMON) } >ram
    top = ORIGIN(ram) + LENGTH(ram);
}
