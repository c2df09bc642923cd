/* One sector, with its signature at the end. */
PHDRS { all PT_LOAD FLAGS(7); }
SECTIONS {
    . = 0x7c00;
    .text : SUBALIGN(4) {
        *(.text*)
        FILL(0x1122)
        . = (. + 63) & ~63;
        *(.rodata .data)
        LONG(DEFINED(absent) ? 1 : MAX(2, 3) << 4)
        . = 510;
        SHORT(0xaa55)
    } :all
    .bss : { *(.bss) }
}
