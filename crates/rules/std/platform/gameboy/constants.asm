; The Game Boy's hardware, under the names that its programmers know from hardware.inc.
; `rNAME` is a register's address, `NAMEF_` a mask of its bits and `NAMEB_` the number of a bit.
#once

; Where each memory starts
_VRAM        = 0x8000
_SCRN0       = 0x9800
_SCRN1       = 0x9c00
_SRAM        = 0xa000
_RAM         = 0xc000
_RAMBANK     = 0xd000
_OAMRAM      = 0xfe00
_IO          = 0xff00
_AUD3WAVERAM = 0xff30
_HRAM        = 0xff80

; The cartridge's bank controller and clock
rRAMG             = 0x0000
CART_SRAM_ENABLE  = 0x0a
CART_SRAM_DISABLE = 0x00
rROMB0            = 0x2000
rRAMB             = 0x4000
RTC_S             = 0x08
RTC_M             = 0x09
RTC_H             = 0x0a
RTC_DL            = 0x0b
RTC_DH            = 0x0c
rRTCLATCH         = 0x6000
rROMB1            = 0x3000
CART_RUMBLE_ON    = 1 << 3

; Buttons
rP1          = 0xff00
P1F_5        = 0x20
P1F_4        = 0x10
P1F_3        = 0x08
P1F_2        = 0x04
P1F_1        = 0x02
P1F_0        = 0x01
P1F_GET_DPAD = P1F_5
P1F_GET_BTN  = P1F_4
P1F_GET_NONE = P1F_4 | P1F_5

; The serial port
rSB        = 0xff01
rSC        = 0xff02
SCF_START  = 0x80
SCF_SPEED  = 0x02
SCF_SOURCE = 0x01
SCB_START  = 7
SCB_SPEED  = 1
SCB_SOURCE = 0

; Timers
rDIV        = 0xff04
rTIMA       = 0xff05
rTMA        = 0xff06
rTAC        = 0xff07
TACF_START  = 0x04
TACF_STOP   = 0x00
TACF_4KHZ   = 0x00
TACF_16KHZ  = 0x03
TACF_65KHZ  = 0x02
TACF_262KHZ = 0x01
TACB_START  = 2

; Interrupts that are waiting
rIF = 0xff0f

; Sound channel 1: a pulse with a sweep
rNR10          = 0xff10
rAUD1SWEEP     = rNR10
AUD1SWEEP_UP   = 0x00
AUD1SWEEP_DOWN = 0x08
rNR11          = 0xff11
rAUD1LEN       = rNR11
rNR12          = 0xff12
rAUD1ENV       = rNR12
rNR13          = 0xff13
rAUD1LOW       = rNR13
rNR14          = 0xff14
rAUD1HIGH      = rNR14

; Sound channel 2: a pulse
rNR21     = 0xff16
rAUD2LEN  = rNR21
rNR22     = 0xff17
rAUD2ENV  = rNR22
rNR23     = 0xff18
rAUD2LOW  = rNR23
rNR24     = 0xff19
rAUD2HIGH = rNR24

; Sound channel 3: a stored wave
rNR30          = 0xff1a
rAUD3ENA       = rNR30
AUD3ENA_OFF    = 0x00
AUD3ENA_ON     = 0x80
rNR31          = 0xff1b
rAUD3LEN       = rNR31
rNR32          = 0xff1c
rAUD3LEVEL     = rNR32
AUD3LEVEL_MUTE = 0x00
AUD3LEVEL_100  = 0x20
AUD3LEVEL_50   = 0x40
AUD3LEVEL_25   = 0x60
rNR33          = 0xff1d
rAUD3LOW       = rNR33
rNR34          = 0xff1e
rAUD3HIGH      = rNR34

; Sound channel 4: noise
rNR41           = 0xff20
rAUD4LEN        = rNR41
rNR42           = 0xff21
rAUD4ENV        = rNR42
rNR43           = 0xff22
rAUD4POLY       = rNR43
AUD4POLY_15STEP = 0x00
AUD4POLY_7STEP  = 0x08
rNR44           = 0xff23
rAUD4GO         = rNR44

; The mixer
rNR50            = 0xff24
rAUDVOL          = rNR50
AUDVOL_VIN_LEFT  = 0x80
AUDVOL_VIN_RIGHT = 0x08
rNR51            = 0xff25
rAUDTERM         = rNR51
AUDTERM_4_LEFT   = 0x80
AUDTERM_3_LEFT   = 0x40
AUDTERM_2_LEFT   = 0x20
AUDTERM_1_LEFT   = 0x10
AUDTERM_4_RIGHT  = 0x08
AUDTERM_3_RIGHT  = 0x04
AUDTERM_2_RIGHT  = 0x02
AUDTERM_1_RIGHT  = 0x01
rNR52            = 0xff26
rAUDENA          = rNR52
AUDENA_ON        = 0x80
AUDENA_OFF       = 0x00

; Control of the display
rLCDC         = 0xff40
LCDCF_OFF     = 0x00
LCDCF_ON      = 0x80
LCDCF_WIN9800 = 0x00
LCDCF_WIN9C00 = 0x40
LCDCF_WINOFF  = 0x00
LCDCF_WINON   = 0x20
LCDCF_BLK21   = 0x00
LCDCF_BLK01   = 0x10
LCDCF_BG9800  = 0x00
LCDCF_BG9C00  = 0x08
LCDCF_OBJ8    = 0x00
LCDCF_OBJ16   = 0x04
LCDCF_OBJOFF  = 0x00
LCDCF_OBJON   = 0x02
LCDCF_BGOFF   = 0x00
LCDCF_BGON    = 0x01
LCDCB_ON      = 7
LCDCB_WIN9C00 = 6
LCDCB_WINON   = 5
LCDCB_BLKS    = 4
LCDCB_BG9C00  = 3
LCDCB_OBJ16   = 2
LCDCB_OBJON   = 1
LCDCB_BGON    = 0

; State of the display
rSTAT        = 0xff41
STATF_LYC    = 0x40
STATF_MODE10 = 0x20
STATF_MODE01 = 0x10
STATF_MODE00 = 0x08
STATF_LYCF   = 0x04
STATF_HBL    = 0x00
STATF_VBL    = 0x01
STATF_OAM    = 0x02
STATF_LCD    = 0x03
STATF_BUSY   = 0x02
STATB_LYC    = 6
STATB_MODE10 = 5
STATB_MODE01 = 4
STATB_MODE00 = 3
STATB_LYCF   = 2
STATB_BUSY   = 1

; Scrolling, the window and the grey palettes
rSCY   = 0xff42
rSCX   = 0xff43
rLY    = 0xff44
rLYC   = 0xff45
rDMA   = 0xff46
rBGP   = 0xff47
rOBP0  = 0xff48
rOBP1  = 0xff49
rWY    = 0xff4a
rWX    = 0xff4b
WX_OFS = 7

; Game Boy Color: speed, video banks and copying
rKEY1           = 0xff4d
rSPD            = rKEY1
KEY1F_DBLSPEED  = 0x80
KEY1F_PREPARE   = 0x01
rVBK            = 0xff4f
rHDMA1          = 0xff51
rHDMA2          = 0xff52
rHDMA3          = 0xff53
rHDMA4          = 0xff54
rHDMA5          = 0xff55
HDMA5F_MODE_GP  = 0x00
HDMA5F_MODE_HBL = 0x80
HDMA5B_MODE     = 7
HDMA5F_BUSY     = 0x80

; Game Boy Color: infrared
rRP          = 0xff56
RPF_ENREAD   = 0xc0
RPF_DATAIN   = 0x02
RPF_WRITE_HI = 0x01
RPF_WRITE_LO = 0x00
RPB_LED_ON   = 0
RPB_DATAIN   = 1

; Game Boy Color: palettes
rBCPS         = 0xff68
rBGPI         = rBCPS
BCPSF_AUTOINC = 0x80
BCPSB_AUTOINC = 7
BGPIF_AUTOINC = BCPSF_AUTOINC
BGPIB_AUTOINC = BCPSB_AUTOINC
rBCPD         = 0xff69
rBGPD         = rBCPD
rOCPS         = 0xff6a
rOBPI         = rOCPS
OCPSF_AUTOINC = 0x80
OCPSB_AUTOINC = 7
OBPIF_AUTOINC = OCPSF_AUTOINC
OBPIB_AUTOINC = OCPSB_AUTOINC
rOCPD         = 0xff6b
rOBPD         = rOCPD

; Game Boy Color: order of sprites, work banks and sound levels
rOPRI      = 0xff6c
OPRI_OAM   = 0
OPRI_COORD = 1
rSVBK      = 0xff70
rSMBK      = rSVBK
rPCM12     = 0xff76
rPCM34     = 0xff77

; Interrupts that are allowed
rIE        = 0xffff
IEF_HILO   = 0x10
IEF_SERIAL = 0x08
IEF_TIMER  = 0x04
IEF_STAT   = 0x02
IEF_VBLANK = 0x01
IEB_HILO   = 4
IEB_SERIAL = 3
IEB_TIMER  = 2
IEB_STAT   = 1
IEB_VBLANK = 0

; Fields that the sound channels share
AUDLEN_DUTY_12_5   = 0x00
AUDLEN_DUTY_25     = 0x40
AUDLEN_DUTY_50     = 0x80
AUDLEN_DUTY_75     = 0xc0
AUDENV_UP          = 0x08
AUDENV_DOWN        = 0x00
AUDHIGH_RESTART    = 0x80
AUDHIGH_LENGTH_ON  = 0x40
AUDHIGH_LENGTH_OFF = 0x00

; What registers A and B say about the model at the start
BOOTUP_A_DMG = 0x01
BOOTUP_A_CGB = 0x11
BOOTUP_A_MGB = 0xff
BOOTUP_B_CGB = 0x00
BOOTUP_B_AGB = 0x01

; Where interrupts go
INT_HANDLER_VBLANK = 0x0040
INT_HANDLER_STAT   = 0x0048
INT_HANDLER_TIMER  = 0x0050
INT_HANDLER_SERIAL = 0x0058
INT_HANDLER_JOYPAD = 0x0060

; The cartridge's header: the picture that the boot ROM checks
NINTENDO_LOGO = 0xceed6666cc0d000b_03730083000c000d_0008111f8889000e_dccc6ee6ddddd999_bbbb67636e0eeccc_dddc999fbbb9333e

; The header: models
CART_COMPATIBLE_DMG     = 0x00
CART_COMPATIBLE_DMG_GBC = 0x80
CART_COMPATIBLE_GBC     = 0xc0
CART_INDICATOR_GB       = 0x00
CART_INDICATOR_SGB      = 0x03

; The header: what the cartridge holds
CART_ROM                     = 0x00
CART_ROM_MBC1                = 0x01
CART_ROM_MBC1_RAM            = 0x02
CART_ROM_MBC1_RAM_BAT        = 0x03
CART_ROM_MBC2                = 0x05
CART_ROM_MBC2_BAT            = 0x06
CART_ROM_RAM                 = 0x08
CART_ROM_RAM_BAT             = 0x09
CART_ROM_MMM01               = 0x0b
CART_ROM_MMM01_RAM           = 0x0c
CART_ROM_MMM01_RAM_BAT       = 0x0d
CART_ROM_MBC3_BAT_RTC        = 0x0f
CART_ROM_MBC3_RAM_BAT_RTC    = 0x10
CART_ROM_MBC3                = 0x11
CART_ROM_MBC3_RAM            = 0x12
CART_ROM_MBC3_RAM_BAT        = 0x13
CART_ROM_MBC5                = 0x19
CART_ROM_MBC5_RAM            = 0x1a
CART_ROM_MBC5_RAM_BAT        = 0x1b
CART_ROM_MBC5_RUMBLE         = 0x1c
CART_ROM_MBC5_RAM_RUMBLE     = 0x1d
CART_ROM_MBC5_RAM_BAT_RUMBLE = 0x1e
CART_ROM_MBC7_RAM_BAT_GYRO   = 0x22
CART_ROM_POCKET_CAMERA       = 0xfc
CART_ROM_BANDAI_TAMA5        = 0xfd
CART_ROM_HUDSON_HUC3         = 0xfe
CART_ROM_HUDSON_HUC1         = 0xff

; The header: sizes and market
CART_ROM_32KB          = 0x00
CART_ROM_64KB          = 0x01
CART_ROM_128KB         = 0x02
CART_ROM_256KB         = 0x03
CART_ROM_512KB         = 0x04
CART_ROM_1024KB        = 0x05
CART_ROM_2048KB        = 0x06
CART_ROM_4096KB        = 0x07
CART_ROM_8192KB        = 0x08
CART_ROM_1152KB        = 0x52
CART_ROM_1280KB        = 0x53
CART_ROM_1536KB        = 0x54
CART_SRAM_NONE         = 0x00
CART_SRAM_8KB          = 0x02
CART_SRAM_32KB         = 0x03
CART_SRAM_128KB        = 0x04
CART_DEST_JAPANESE     = 0x00
CART_DEST_NON_JAPANESE = 0x01

; The buttons, gathered in one byte
PADF_DOWN   = 0x80
PADF_UP     = 0x40
PADF_LEFT   = 0x20
PADF_RIGHT  = 0x10
PADF_START  = 0x08
PADF_SELECT = 0x04
PADF_B      = 0x02
PADF_A      = 0x01
PADB_DOWN   = 0x7
PADB_UP     = 0x6
PADB_LEFT   = 0x5
PADB_RIGHT  = 0x4
PADB_START  = 0x3
PADB_SELECT = 0x2
PADB_B      = 0x1
PADB_A      = 0x0

; Sizes of the screen and of a map, in pixels and in tiles
SCRN_X    = 160
SCRN_Y    = 144
SCRN_X_B  = 20
SCRN_Y_B  = 18
SCRN_VX   = 256
SCRN_VY   = 256
SCRN_VX_B = 32
SCRN_VY_B = 32

; Sprites
OAMA_Y           = 0
OAMA_X           = 1
OAMA_TILEID      = 2
OAMA_FLAGS       = 3
sizeof_OAM_ATTRS = 4
OAM_Y_OFS        = 16
OAM_X_OFS        = 8
OAM_COUNT        = 40
OAMF_PRI         = 0x80
OAMF_YFLIP       = 0x40
OAMF_XFLIP       = 0x20
OAMF_PAL0        = 0x00
OAMF_PAL1        = 0x10
OAMF_BANK0       = 0x00
OAMF_BANK1       = 0x08
OAMF_PALMASK     = 0x07
OAMB_PRI         = 7
OAMB_YFLIP       = 6
OAMB_XFLIP       = 5
OAMB_PAL1        = 4
OAMB_BANK1       = 3
