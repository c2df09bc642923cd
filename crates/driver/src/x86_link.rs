//! Links x86 sources and objects into a Linux program, with no other tool.
//!
//! The program lies at a fixed address, so absolute addresses work as a beginner expects. The
//! system's C library and tenon's start-up code are offered last, and are taken only if something
//! needs them. A program that has `_start` and makes its own system calls stays static.

use std::path::Path;
use std::sync::{Arc, Mutex};

use tenon_elf_link::{Arch, Kind, Mode, Placement, Report, Source, Store};
use tenon_native::NativeProgram;
use tenon_object::elf::{self, Compression};
use tenon_object::{Architecture, Module};
use tenon_source::{Diagnostic, Origin, SourceFile, Text};

use crate::x86::source_options;
use crate::{Input, Linked, Request, Session, nasm};

/// What a C compiler would take from crt1.o and libc_nonshared.a, for x86-64 and for i386.
const START_UP: &[(&str, &str)] = &[
    (
        ".globl _start; _start: .cfi_startproc; .cfi_undefined rip
         xor %ebp, %ebp; mov %rdx, %r9; pop %rsi; mov %rsp, %rdx; and $-16, %rsp
         push %rax; push %rsp; xor %r8d, %r8d; xor %ecx, %ecx; mov $main, %edi
         call __libc_start_main; hlt; .cfi_endproc\n",
        ".globl _start; _start: .cfi_startproc; .cfi_undefined eip
         xor %ebp, %ebp; pop %esi; mov %esp, %ecx; and $-16, %esp
         push %eax; push %esp; push %edx; push $0; push $0; push %ecx; push %esi; push $main
         call __libc_start_main; hlt; .cfi_endproc
         .section .rodata; .globl _IO_stdin_used; _IO_stdin_used: .long 0x20001\n",
    ),
    (
        ".globl atexit; atexit: xor %esi, %esi; xor %edx, %edx; jmp __cxa_atexit\n",
        ".globl atexit; atexit: push $0; push $0; push 12(%esp); call __cxa_atexit; add $12, %esp; ret\n",
    ),
    (STACK_CHECK, STACK_CHECK),
];

const STACK_CHECK: &str =
    ".globl __stack_chk_fail_local; __stack_chk_fail_local: jmp __stack_chk_fail\n";

pub(crate) const START_UP_NAME: &str = "tenon's start-up code";

/// How a program is to be led back to its source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    Nothing,
    /// By DWARF in the program.
    Lines,
    /// By the pieces of its modules.
    Statements,
}

pub(crate) struct Built {
    pub bytes: Vec<u8>,
    pub map: String,
    pub placements: Vec<Placement>,
    /// For each input, its module if it is a source.
    pub modules: Vec<Option<Module>>,
}

pub(crate) fn link(session: &mut Session, inputs: &[Input], at: Option<u64>) -> Option<Linked> {
    let detail = if session.options.debug_info { Detail::Lines } else { Detail::Nothing };
    session.link_x86(inputs, at, detail).map(|Built { bytes, map, .. }| Linked { bytes, map })
}

impl Input {
    /// Whether it is for the host's own processor, and not for a simulator.
    pub fn is_native(&self) -> bool {
        *self.toolchain == crate::x86::TOOLCHAIN
    }
}

impl Session<'_> {
    /// Links a program that is to run, with the lines of its sources.
    pub fn link_native(&mut self, inputs: &[Input]) -> Option<NativeProgram> {
        let Built { bytes, .. } = self.link_x86(inputs, self.options.loader.at, Detail::Lines)?;
        Some(self.native_program(bytes, inputs))
    }

    pub(crate) fn native_program(&self, bytes: Vec<u8>, inputs: &[Input]) -> NativeProgram {
        NativeProgram {
            is_32_bit: Arch::of(&bytes) == Some(Arch::I386),
            bytes,
            name: inputs[0].file.name.clone(),
            arguments: self.options.arguments.clone(),
        }
    }

    pub(crate) fn link_x86(
        &mut self,
        inputs: &[Input],
        at: Option<u64>,
        detail: Detail,
    ) -> Option<Built> {
        let objects: Vec<_> = inputs
            .iter()
            .map(|input| self.for_input(input, |session| session.x86_object(input, detail)))
            .collect();
        let (objects, modules): (Vec<_>, _) = objects.into_iter().collect::<Option<_>>()?;
        let arch = objects.iter().find_map(|object| Arch::of(object)).unwrap_or(Arch::X86_64);
        let mut options = tenon_elf_link::Options {
            arch: Some(arch),
            kind: if self.options.partial { Kind::Relocatable } else { Kind::Executable },
            section_addresses: at.map(|address| (".text".into(), address)).into_iter().collect(),
            eh_frame_header: true,
            wants_map: true,
            wants_placements: detail == Detail::Statements,
            name: "the program".into(),
            ..Default::default()
        };
        let named = inputs.iter().map(|input| &input.file.name[..]).zip(objects);
        options.inputs.extend(named.map(|(name, bytes)| in_memory(name, bytes, false)));
        options.inputs.extend(self.x86_libraries()?);
        if !self.options.partial {
            options.inputs.extend(self.runtime(arch)?);
        }
        let (bytes, Report { map, placements, .. }) = self.link_in_memory(&options)?;
        Some(Built { bytes, map, placements, modules })
    }

    pub(crate) fn link_in_memory(
        &mut self,
        options: &tenon_elf_link::Options,
    ) -> Option<(Vec<u8>, Report)> {
        let store = Store::default();
        let (linked, mut diagnostics) = tenon_elf_link::link(
            options,
            &store,
            |_| Mutex::default(),
            &mut self.sources,
            |linked, diagnostics, _| (linked, diagnostics),
        );
        diagnostics
            .take()
            .into_iter()
            .for_each(|diagnostic| self.diagnostics.push(with_advice(diagnostic)));
        let (bytes, report) = linked?;
        Some((bytes.into_inner().ok()?, report))
    }

    fn x86_object(&mut self, input: &Input, detail: Detail) -> Option<(Vec<u8>, Option<Module>)> {
        if input.is_object {
            return Some((input.file.text.to_vec(), None));
        }
        if nasm::is_nasm(input) {
            return nasm::object(self, input, detail)
                .map(|output| (output.bytes, Some(output.module)));
        }
        let mut source = source_options(self, input, Request::default())?;
        // A compiler's output has lines of its own.
        source.debug_info |= detail == Detail::Lines;
        source.keep_statements = detail == Detail::Statements;
        source.keep_locals |= detail == Detail::Statements;
        self.assemble_object(&input.file, source).map(|(bytes, module)| (bytes, Some(module)))
    }

    pub(crate) fn assemble_object(
        &mut self,
        file: &Arc<SourceFile>,
        source: tenon_gas::Options,
    ) -> Option<(Vec<u8>, Module)> {
        let module = self.gnu_module(std::slice::from_ref(file), &source)?;
        Some((elf::write(&module, Compression::None), module))
    }

    /// The objects and archives in the folders of `-L`.
    fn x86_libraries(&mut self) -> Option<Vec<tenon_elf_link::Input>> {
        let mut inputs = Vec::new();
        for folder in &self.flags.library_folders {
            let listed =
                self.files.list(folder).map_err(|error| crate::files::unreadable(folder, &error));
            let is_member = |path: &&std::path::PathBuf| {
                path.extension().is_some_and(|it| it == "o" || it == "a")
            };
            for path in self.diagnostics.report(listed)?.iter().filter(is_member) {
                let Input { file, .. } = self.open(path)?;
                inputs.push(in_memory(&file.name, file.text.to_vec(), true));
            }
        }
        Some(inputs)
    }

    fn runtime(&mut self, arch: Arch) -> Option<Vec<tenon_elf_link::Input>> {
        let mut inputs = Vec::new();
        for (for_64_bits, for_32_bits) in START_UP.iter().copied() {
            let (text, architecture) = match arch {
                Arch::X86_64 => (for_64_bits, Architecture::X86_64),
                Arch::I386 => (for_32_bits, Architecture::X86),
            };
            let file = self.diagnostics.report(self.sources.add(
                START_UP_NAME,
                Text::exact(text),
                Origin::Input,
            ))?;
            inputs.push(in_memory(
                START_UP_NAME,
                self.assemble_object(&file, tenon_gas::Options::new(architecture))?.0,
                true,
            ));
        }
        for name in ["libc.so.6", "libm.so.6", "libgcc_s.so.1"] {
            let found = arch.library_folders().iter().find_map(|folder| {
                self.files
                    .read(&Path::new(folder).join(name))
                    .ok()
                    .filter(|bytes| Arch::of(bytes) == Some(arch))
            });
            let mode = Mode { as_needed: true, ..Mode::default() };
            inputs.extend(found.map(|bytes| tenon_elf_link::Input {
                source: Source::Memory(name.into(), bytes.into()),
                mode,
            }));
        }
        Some(inputs)
    }
}

pub(crate) fn in_memory(name: &str, bytes: Vec<u8>, is_lazy: bool) -> tenon_elf_link::Input {
    let source = Source::Memory(name.into(), Text::exact(bytes).into());
    tenon_elf_link::Input { source, mode: Mode { is_lazy, ..Mode::default() } }
}

/// The start-up code is where a program with no beginning, or a host with no C library, shows.
fn with_advice(diagnostic: Diagnostic) -> Diagnostic {
    match diagnostic.message() {
        message if !message.ends_with(START_UP_NAME) => diagnostic,
        message if message.contains("`main`") => diagnostic
            .help("a program starts at `_start` or at `main`, which must be declared global"),
        _ => diagnostic
            .help("this needs libc.so.6 for the program's machine, which is not installed"),
    }
}
