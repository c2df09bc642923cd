; Registers of the NES's picture and sound units
PPU_CTRL         = 0x2000
PPU_MASK         = 0x2001
PPU_STATUS       = 0x2002
PPU_ADDR         = 0x2006
PPU_DATA         = 0x2007
APU_DMC          = 0x4010
APU_FRMCNTR      = 0x4017

; Their bits
PPU_CTRL_NMI     = 0x80
PPU_MASK_LEFTBKG = 0x02
PPU_MASK_LEFTSPR = 0x04
PPU_MASK_SHOWBKG = 0x08
PPU_MASK_SHOWSPR = 0x10

; In the picture unit's own memory
VRAM_PALETTE     = 0x3f00
