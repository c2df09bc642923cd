; The memories of the Game Boy that a program can reserve room in. None is part of the cartridge's image.
#bankdef vram { addr = 0x8000, addr_end = 0xa000 } ; tiles and maps
#bankdef sram { addr = 0xa000, addr_end = 0xc000 } ; on the cartridge
#bankdef wram { addr = 0xc000, addr_end = 0xe000 } ; for work
#bankdef oam  { addr = 0xfe00, addr_end = 0xfea0 } ; sprites
#bankdef hram { addr = 0xff80, addr_end = 0xffff } ; within reach of ldh
