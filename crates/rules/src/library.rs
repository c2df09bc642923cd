//! The files that `<std>/` names.

pub(crate) const PREFIX: &str = "<std>/";

macro_rules! files {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../std/", $path)))),*] };
}

/// Each file's path after the prefix, and its text.
const FILES: &[(&str, &str)] = files![
    "cpu/6502.asm",
    "cpu/addr0.asm",
    "cpu/addr1.asm",
    "cpu/addr2.asm",
    "cpu/addr3.asm",
    "cpu/reg16.asm",
    "cpu/rv32i.asm",
    "cpu/sm83.asm",
    "platform/gameboy/cart_rom.asm",
    "platform/gameboy/common_banks.asm",
    "platform/gameboy/constants.asm",
    "platform/gameboy/cpu.asm",
    "platform/nes/constants.asm",
    "platform/nes/cpu.asm",
    "platform/nes/ines_nrom.asm",
];

pub(crate) fn find(path: &str) -> Option<&'static str> {
    FILES.iter().find(|file| file.0 == path).map(|file| file.1)
}

pub(crate) fn paths() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|file| file.0)
}
