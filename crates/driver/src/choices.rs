//! The machines, syntaxes, formats and stages, with the names that users know them by.

use std::fmt;

use tenon_object::hardware;

macro_rules! choices {
    ($(#[$doc:meta])* $type:ident { $($(#[$note:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $type {
            $($(#[$note])* $variant,)*
        }

        impl $type {
            pub const NAMED: &[(&str, $type)] = &[$(($name, $type::$variant),)*];
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str($type::NAMED[*self as usize].0)
            }
        }
    };
}

choices! {
    /// The machine that a source is for.
    Cpu {
        Sic = "sic",
        SicXe = "sicxe",
        Hack = "hack",
        X86 = "x86",
        X86_64 = "x86-64",
        Mos6502 = "6502",
        Rv32i = "rv32i",
        Reg16 = "reg16",
        Addr3 = "addr3",
        Addr2 = "addr2",
        Addr1 = "addr1",
        Addr0 = "addr0",
    }
}

choices! {
    Syntax {
        Beck = "beck",
        SicTools = "sictools",
        Gas = "gas",
        Nasm = "nasm",
        Rules = "rules",
    }
}

choices! {
    /// A stage of the IC compiler that can be shown as text.
    IcStage {
        Tokens = "tokens",
        Ast = "ast",
        Symbols = "symbols",
        Ir = "ir",
        Passes = "passes",
        Cfg = "cfg",
        Liveness = "liveness",
        Interference = "interference",
        Frames = "frames",
        Asm = "asm",
    }
}

choices! {
    Format {
        /// The machine's own object format.
        Obj = "obj",
        Hack = "hack",
        Elf32 = "elf32",
        Elf64 = "elf64",
        Win32 = "win32",
        Win64 = "win64",
        Macho64 = "macho64",
        Bin = "bin",
        IntelHex = "ihex",
        SRecords = "srec",
        ReadMemH = "readmemh",
        ReadMemB = "readmemb",
        Logisim = "logisim",
    }
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Format::Obj | Format::Win32 | Format::Win64 => "obj",
            Format::Hack => "hack",
            Format::Elf32 | Format::Elf64 | Format::Macho64 => "o",
            Format::Bin => "bin",
            Format::IntelHex => "hex",
            Format::SRecords => "srec",
            Format::ReadMemH => "memh",
            Format::ReadMemB => "memb",
            Format::Logisim => "logisim",
        }
    }

    /// Whether it holds a program as it stands in memory, for any machine.
    pub fn is_image(self) -> bool {
        self.writer().is_some()
    }

    pub(crate) fn writer(self) -> Option<hardware::Writer> {
        Some(match self {
            Format::Bin => hardware::binary,
            Format::IntelHex => hardware::intel_hex,
            Format::SRecords => hardware::s_records,
            Format::ReadMemH => hardware::verilog_hexadecimal,
            Format::ReadMemB => hardware::verilog_binary,
            Format::Logisim => hardware::logisim,
            _ => return None,
        })
    }
}
