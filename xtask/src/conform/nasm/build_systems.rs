//! CMake and Meson, with tenon as the only `nasm` they can find, and the probes of FFmpeg.

use std::ffi::OsStr;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::conform::{Setup, Tally};
use crate::project::{command, output_of};

const FILES: &[(&str, &str)] = &[
    (
        "main.c",
        "#include <stdio.h>\nint answer(void);\nint main(void) { printf(\"%d\", answer()); }\n",
    ),
    (
        "answer.asm",
        "%include \"value.inc\"\nglobal answer:function\nanswer: mov eax, VALUE\nret\n\
         section .note.GNU-stack noalloc noexec nowrite progbits\n",
    ),
    (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p C ASM_NASM)\n\
         add_executable(program main.c answer.asm)\ninclude_directories(inc)\n",
    ),
    (
        "meson.build",
        "project('p', 'c', 'nasm', default_options: ['werror=true'])\n\
         executable('program', 'main.c', 'answer.asm', include_directories: 'inc')\n",
    ),
];

/// Each is assembled under `-Werror`, and must be taken or not.
const PROBES: &[(&str, &str, bool)] = &[
    ("bin", "movbe ecx, [5]", true),
    ("elf64", "", true),
    ("elf64", "vmovdqa32 [eax]{k1}{z}, zmm0", true),
    ("elf64", "vpdpwssds zmm31{k1}{z}, zmm29, zmm28", true),
    ("elf64", "vextracti128 xmm0, ymm0, 0", true),
    ("elf64", "vpmacsdd xmm0, xmm1, xmm2, xmm3", true),
    ("elf64", "vfmaddps ymm0, ymm1, ymm2, ymm3", true),
    ("elf64", "CPU amdnop", false),
];

pub fn build_systems(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let (project, tools) = (setup.scratch.join("project"), setup.scratch.join("tools"));
    [project.join("inc"), tools.clone()].iter().try_for_each(fs::create_dir_all)?;
    FILES.iter().try_for_each(|(name, text)| fs::write(project.join(name), text))?;
    fs::copy(setup.tenon, tools.join("nasm"))?;
    let path = env::join_paths(
        [tools.clone()]
            .into_iter()
            .chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())),
    )?;
    // CMake would look beside the C compiler first.
    let run = |program: &str, arguments: &[&dyn AsRef<OsStr>]| {
        output_of(
            command(program, arguments)
                .env("PATH", &path)
                .env("ASM_NASM", "nasm")
                .current_dir(&project),
        )
    };
    let systems: [(&str, &[&dyn AsRef<OsStr>]); 2] =
        [("cmake", &[&"-GNinja", &"-Bcmake"]), ("meson", &[&"setup", &"meson"])];
    for (system, arguments) in systems {
        tally.case(system, || {
            run(system, arguments)?;
            // The second build shows that the included file is a dependency, as it is not to NASM.
            for value in ["41", "42"] {
                fs::write(project.join("inc/value.inc"), format!("VALUE equ {value}\n"))?;
                run("ninja", &[&"-C", &system])?;
                let printed = output_of(&mut Command::new(project.join(system).join("program")))?;
                ensure!(printed == value.as_bytes(), "the program printed {printed:?}");
            }
            Ok(())
        });
    }
    for &(format, line, is_taken) in PROBES {
        fs::write(project.join("probe.asm"), format!("{line}\n"))?;
        let outcome = run("nasm", &[&"-f", &format, &"-Werror", &"-o", &"probe.o", &"probe.asm"]);
        tally.case(line, || {
            ensure!(outcome.is_ok() == is_taken, "{outcome:?}");
            Ok(())
        });
    }
    Ok(())
}
