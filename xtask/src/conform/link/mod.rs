//! Links real programs through the compilers, and runs them. Scripts are compared with GNU ld.

mod builds;
mod layouts;

use anyhow::{Result, ensure};

pub use builds::{build_systems, itself};
pub use layouts::layouts;

use super::{Setup, Tally};
use crate::corpus::link::{PROGRAMS, install, objects, own_source};
use crate::project::{command, files_in, output_of, root};

const KINDS: &[&str] = &["-no-pie", "-pie", "-static", "-static-pie"];

/// Ways to compile that make different relocations, and the kinds of program that each allows.
const MODELS: &[(&str, &[&str])] = &[
    ("-O2 -fno-pie", &["-no-pie", "-static"]),
    ("-O0 -g3 -gz -fPIE", KINDS),
    ("-O2 -fPIC -ffunction-sections -fdata-sections -Wl,--gc-sections,-z,now", KINDS),
    ("-O2 -fPIC -fno-plt -Wl,-z,pack-relative-relocs", KINDS),
    ("-O2 -fPIC -ftls-model=initial-exec -Wl,--no-relax,-z,noseparate-code", KINDS),
];

/// Runs a shell script in the scratch folder, and gives what it prints.
fn shell(setup: &Setup, script: &str) -> Result<String> {
    let mut shell = command("sh", &[&"-ec", &script]);
    shell
        .current_dir(setup.scratch)
        .env("TESTS", root().join("tests/cli/linker"))
        .env("OWN", own_source(""));
    Ok(String::from_utf8_lossy(&output_of(&mut shell)?).into())
}

/// Checks that tenon has linked `a.out`, that `readelf` finds no fault in it, and that it works.
fn works(setup: &Setup) -> Result<()> {
    let said =
        shell(setup, "grep -q 'Linker: tenon' a.out; readelf -aW a.out 2>&1 >/dev/null; ./a.out")?;
    ensure!(said == "ok\n", "it printed {said}");
    Ok(())
}

fn shows_lines(setup: &Setup, function: &str) -> Result<()> {
    let gdb = format!(
        "gdb -nx -batch -ex 'set breakpoint pending on' -ex 'break {function}' -ex run -ex bt a.out 2>&1"
    );
    let said = shell(setup, &gdb)?;
    let has_frame = |name: &str| {
        said.lines()
            .any(|line| line.starts_with('#') && line.contains(name) && line.contains(") at "))
    };
    ensure!(has_frame(function) && has_frame("main"), "gdb said {said}");
    Ok(())
}

pub fn programs(setup: &Setup, tally: &mut Tally) -> Result<()> {
    install(setup.tenon, setup.scratch)?;
    for &(name, function) in PROGRAMS {
        for width in ["-m64", "-m32"] {
            let objects = objects(name, &format!("-fPIC {width}"))?;
            let link = |flags: &str| {
                let mut link =
                    command(if name == "threads" { "g++" } else { "gcc" }, &[&"-B.", &width]);
                output_of(link.args(&objects).args(flags.split(' ')).current_dir(setup.scratch))
            };
            for kind in KINDS {
                tally.case(format!("{name} {width} {kind}"), || {
                    link(&format!("{kind} -lm"))?;
                    works(setup).and_then(|()| shows_lines(setup, function))
                });
            }
            tally.case(format!("{name} {width} through dlopen"), || {
                link("-shared -o plugin.so -lm")?;
                shell(setup, &format!("gcc -B. -g {width} \"$OWN/opener.c\""))?;
                works(setup).and_then(|()| shows_lines(setup, function))
            });
            tally.case(format!("{name} {width} through -r"), || {
                link("-r -nostdlib -o all.o")?;
                shell(setup, &format!("g++ -B. {width} all.o -Wl,--gc-sections"))?;
                works(setup).and_then(|()| shows_lines(setup, function))?;
                shell(setup, &format!("test \"$(g++ {width} all.o && ./a.out)\" = ok")).map(drop)
            });
        }
    }
    Ok(())
}

/// Every code model and TLS model, with the library linked in and as a shared one.
pub fn models(setup: &Setup, tally: &mut Tally) -> Result<()> {
    install(setup.tenon, setup.scratch)?;
    let compilers = [
        "gcc",
        "gcc -m32",
        "clang -w",
        "clang -w -m32",
        "gcc -mtls-dialect=gnu2",
        "gcc -m32 -mtls-dialect=gnu2",
        "gcc -mcmodel=large",
    ];
    for (compiler, (flags, kinds)) in
        compilers.iter().flat_map(|one| MODELS.iter().map(move |model| (one, model)))
    {
        let cc = format!("{compiler} -B. {flags} -pthread");
        shell(
            setup,
            &format!(
                "{cc} -c \"$TESTS/features.c\" \"$TESTS/library.c\"; {cc} -fPIC -shared \"$TESTS/library.c\" -o library.so"
            ),
        )?;
        for kind in *kinds {
            for library in ["library.o", "./library.so"]
                .iter()
                .take(if kind.starts_with("-static") { 1 } else { 2 })
            {
                let script = format!("{cc} {kind} features.o {library}");
                tally.case(&script, || shell(setup, &script).and_then(|_| works(setup)));
            }
        }
    }
    Ok(())
}

/// elfutils finds no fault in any kind of program that it does not find in GNU ld's.
pub fn lint(setup: &Setup, tally: &mut Tally) -> Result<()> {
    install(setup.tenon, setup.scratch)?;
    shell(setup, "eu-elflint --version")?;
    for width in ["-m64", "-m32"] {
        let cc = format!("gcc {width} -g -O2 -fPIC -pthread");
        shell(setup, &format!("{cc} -c \"$TESTS/features.c\" \"$TESTS/library.c\""))?;
        for kind in KINDS.iter().chain(&["-pie -Wl,-z,now,-q", "-r -nostdlib"]) {
            // An empty section has no header, so a symbol in it is listed under a neighbour.
            // `.rela.iplt` names no symbol table, since llvm-strip refuses a file in which it does.
            let faults = |linker: &str| {
                let script = format!(
                    "{cc} {linker} {kind} features.o library.o; \
                     eu-elflint --quiet --gnu-ld a.out | sed '/__TMC_/d; /iplt.*symbol index/d; s/ *[0-9]//g'"
                );
                shell(setup, &script)
            };
            tally.case(format!("{width} {kind}"), || {
                let (ours, theirs) = (faults("-B.")?, faults("")?);
                let own: Vec<_> = ours.lines().filter(|line| !theirs.contains(line)).collect();
                ensure!(own.is_empty(), "{}", own.join("\n"));
                Ok(())
            });
        }
    }
    Ok(())
}

/// Flat images must equal GNU ld's, whether the linker makes them or `objcopy` does.
pub fn scripts(setup: &Setup, tally: &mut Tally) -> Result<()> {
    install(setup.tenon, setup.scratch)?;
    shell(setup, "as \"$TESTS/kernel.s\" -o kernel.o; as --32 \"$OWN/boot.s\" -o boot.o")?;
    let mut calls = vec![
        String::from("-T \"$TESTS/kernel.ld\" kernel.o"),
        "-T \"$TESTS/kernel.ld\" --gc-sections kernel.o".into(),
        "-m elf_i386 -Ttext 0x7c00 -Tdata 0x9000 boot.o".into(),
        "-m elf_i386 -N -Ttext=0x7c00 boot.o".into(),
    ];
    let scripts = files_in(&own_source(""), "ld")?;
    calls.extend(
        scripts.iter().map(|script| format!("-m elf_i386 -T '{}' boot.o", script.display())),
    );
    for call in calls {
        let both = |finish: &str| {
            format!("for ld in ld ./ld; do $ld {call} {finish}; mv a.out ${{#ld}}; done; cmp 2 4")
        };
        // GNU ld collects no garbage when it writes a flat file.
        tally.case(&call, || shell(setup, &both("--oformat binary --no-gc-sections")).map(drop));
        tally.case(&call, || shell(setup, &both("-o elf; objcopy -O binary elf a.out")).map(drop));
    }
    let usual = "ld -pie --verbose | sed '1,/^====/d; /^====/,$d' >usual.ld; g++ -B. -T usual.ld \"$OWN/threads.cc\"";
    tally.case("GNU ld's own script", || shell(setup, usual).and_then(|_| works(setup)));
    Ok(())
}
