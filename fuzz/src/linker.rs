//! The native linker, with GNU ld's flags, on files in memory.

use std::io;
use std::sync::Once;

use tenon_elf_link::{Call, Output, Store};
use tenon_source::{Sources, Text};

pub fn link(flags: &str, files: &[(&str, &[u8])]) {
    // On one thread, an input covers the same code every time.
    static ONE_THREAD: Once = Once::new();
    ONE_THREAD.call_once(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
        pool.build_global().expect("there is no pool yet");
    });
    let call = Call::parse(flags.split_whitespace().map(Into::into)).expect("the flags are right");
    let files = files.iter().map(|&(name, bytes)| (name.into(), Text::exact(bytes.to_vec())));
    tenon_elf_link::link(
        &call.options,
        &Store::of(files.collect()),
        |_| SmallDisk,
        &mut Sources::default(),
        |linked, mut diagnostics, sources| {
            assert!(linked.is_some() || diagnostics.has_errors(), "a failure with no error");
            crate::render(&diagnostics.take(), sources);
        },
    );
}

/// Keeps nothing, and refuses an output that would take long to write.
struct SmallDisk;

const ROOM: u64 = 16 << 20;

impl Output for SmallDisk {
    fn set_size(&self, size: u64) -> io::Result<()> {
        if size > ROOM { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        assert!(offset + bytes.len() as u64 <= ROOM, "a write past the end");
        Ok(())
    }
}
