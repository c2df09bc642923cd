//! The `tenon` binary, called as its users call it.

#![cfg(unix)]

mod calls;
mod chains;
mod customasm;
mod debug;
mod devices;
mod docs;
mod gnu_as;
mod hack_asm;
mod hack_run;
mod hack_text;
mod hostile;
mod ic;
mod images;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod linker;
mod lsp;
mod nasm;
mod open;
mod other_systems;
mod outputs;
mod project;
mod rule_machines;
mod rules_output;
mod sandbox;
mod saved_forms;
mod scripts;
mod setup;
mod sic;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod x86_debug;
mod x86_text;
