; An iNES file for a cartridge with no mapper: a header of 16 bytes, then 32 KiB of program.
; The program selects `#bank prg`, and defines the labels `nmi`, `reset` and `irq`.
#bankdef header   { addr = 0x0000, addr_end = 0x00010, outp = 0 }
#bankdef prg      { addr = 0x8000, addr_end = 0x0fffa, outp = 8 * 16 }
#bankdef vectors  { addr = 0xfffa, addr_end = 0x10000, outp = 8 * (16 + 0x7ffa) }
#bankdef zeropage { addr = 0x0000, addr_end = 0x00100 }
#bankdef ram      { addr = 0x0200, addr_end = 0x00800 }

#bank header
#d "NES\x1a"
#d8 2, 0          ; the sizes of the program, in 16 KiB, and of the tiles, in 8 KiB
#d8 0, 0, 0, 0, 0 ; flags: mapper 0, horizontal mirroring, no battery, NTSC

#bank vectors
#d $le(nmi`16), $le(reset`16), $le(irq`16)
