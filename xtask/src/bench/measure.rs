//! One process's wall time and peak memory, which only the system can tell.

#![allow(unsafe_code)]

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

#[derive(Clone, Copy)]
pub struct Sample {
    pub wall: Duration,
    /// Linux gives no less than the launcher's own, which is a few megabytes.
    pub peak_bytes: u64,
}

/// Runs a command that has to end with this status, and drops its output.
#[cfg(unix)]
pub fn run(command: &mut Command, expected: i32) -> Result<Sample> {
    use std::process::Stdio;

    use anyhow::{Context, ensure};

    // Cargo points this at the toolchain, and a dynamically linked peer would search it in vain.
    command.env_remove("LD_LIBRARY_PATH").stdout(Stdio::null());
    let start = std::time::Instant::now();
    let child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let mut status = 0;
    // SAFETY: `rusage` is plain numbers, and both pointers outlive the call.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage), usage)
    };
    let wall = start.elapsed();
    ensure!(waited > 0 && status == expected << 8, "{command:?} failed");
    let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    Ok(Sample { wall, peak_bytes: usage.ru_maxrss as u64 * unit })
}

#[cfg(not(unix))]
pub fn run(_: &mut Command, _: i32) -> Result<Sample> {
    anyhow::bail!("the benchmarks need Unix")
}

/// Ties this process, and so all that it starts, to the core that it is on.
#[cfg(target_os = "linux")]
pub fn keep_to_one_core() -> Result<()> {
    // SAFETY: a set of zeros is the empty set, and the call reads only as much as it is told.
    let result = unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu().try_into()?, &mut cores);
        libc::sched_setaffinity(0, size_of_val(&cores), &cores)
    };
    anyhow::ensure!(result == 0, std::io::Error::last_os_error());
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub fn keep_to_one_core() -> Result<()> {
    anyhow::bail!("--one-core needs Linux")
}
