; A cartridge of 32 KiB with no bank controller. What follows this file goes into its ROM.
#include "<std>/platform/gameboy/constants.asm"
#include "<std>/platform/gameboy/common_banks.asm"

CART_TYPE = CART_ROM

#bankdef rom { addr = 0x0000, addr_end = 0x8000, outp = 0 }
