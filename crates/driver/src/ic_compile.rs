//! Compiles IC to a static program for Linux, through tenon's own assembler and linker.

use std::path::Path;
use std::sync::Arc;

use tenon_elf_link::{Arch, Kind};
use tenon_ic_compiler::Compilation;
use tenon_native::NativeProgram;
use tenon_object::Architecture;
use tenon_source::{Diagnostic, Origin, SourceFile, Text};

use crate::x86_link::in_memory;
use crate::{IcOptions, Session, ic};

impl Session<'_> {
    /// Reads a file that has to be IC. Standard input is taken to be.
    pub fn open_ic(&mut self, path: &Path) -> Option<Arc<SourceFile>> {
        let file = self.open_source(path)?;
        if path != "-" && !ic::is_named_as_ic(path) {
            let error = Diagnostic::error(format!("{} is not IC source", file.name));
            let help = "the name of one ends in .ic; for assembly, use `tenon asm` or `tenon link`";
            return self.fail(error.help(help));
        }
        Some(file)
    }

    /// The bytes of an executable.
    pub fn compile_ic(&mut self, file: &SourceFile, options: IcOptions) -> Option<Vec<u8>> {
        let text = self.with_compiler(file, options, |it| it.assembly())?;
        let name = format!("the assembly of {}", file.name);
        let assembly =
            self.diagnostics.report(self.sources.add(&name, Text::exact(text), Origin::Input))?;
        let (object, _) =
            self.assemble_object(&assembly, tenon_gas::Options::new(Architecture::X86_64))?;
        let link = tenon_elf_link::Options {
            arch: Some(Arch::X86_64),
            kind: Kind::Executable,
            inputs: vec![in_memory(&name, object, false)],
            name: "the program".into(),
            ..Default::default()
        };
        self.link_in_memory(&link).map(|(bytes, _)| bytes)
    }

    /// The same, ready to be run as a process.
    pub fn link_ic(&mut self, file: &SourceFile, options: IcOptions) -> Option<NativeProgram> {
        let (name, arguments) = (file.name.clone(), self.options.arguments.clone());
        Some(NativeProgram {
            bytes: self.compile_ic(file, options)?,
            is_32_bit: false,
            name,
            arguments,
        })
    }

    pub(crate) fn with_compiler<T: Send>(
        &mut self,
        file: &SourceFile,
        IcOptions { optimises, debug_info, collects_always }: IcOptions,
        work: impl FnOnce(&Compilation) -> T + Send,
    ) -> Option<T> {
        let folder = self.files.working_folder();
        let folder = &folder.to_string_lossy();
        let runtime = tenon_ic_runtime::ASSEMBLY;
        let options = tenon_ic_compiler::Options {
            file,
            folder,
            optimises,
            debug_info,
            collects_always,
            runtime,
        };
        tenon_ic::with_program(file, &tenon_ic::LIBRARY, &mut self.diagnostics, |program| {
            work(&Compilation::new(program, &options))
        })
    }
}
