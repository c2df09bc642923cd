/* Loaded at 1 MiB, and run in the top half of memory. */
ENTRY(start)
HIGH = 0xffffffff80000000;
SECTIONS {
    . = 1M;
    .boot : { KEEP(*(.magic)) LONG(data_end - data_start) BYTE(7) . = 0x10; } =0xcc
    . += HIGH;
    .text ALIGN(0x20) : AT(ADDR(.text) - HIGH) { *(.text .text.*) }
    .data ALIGN(4K) : AT(LOADADDR(.text) + SIZEOF(.text)) {
        data_start = .;
        *(SORT(.data.*))
        data_end = .;
    }
    .bss (NOLOAD) : { *(.bss COMMON) . += 4K; PROVIDE(stack = .); }
    PROVIDE(data_end = 0);
    /DISCARD/ : { *(.comment .note* .eh_frame) }
    ASSERT(data_end - data_start == 2, "two bytes")
}
