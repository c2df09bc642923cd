//! Spares a large job most of its page faults, which are a tenth of its time or more.
//!
//! glibc's heaps grow in small steps and on small pages. Here each thread's heap is grown once,
//! which costs only addresses, and is marked for huge pages, all but the start that a small job uses.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "the allocator is set through C")]
pub fn prepare_for_this_thread() {
    const RESERVE: usize = 60 << 20;
    const SMALL_START: usize = 3 << 20;
    // SAFETY: the settings and the advice change no contents, and the probe is never used.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, RESERVE as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        let probe = std::hint::black_box(libc::malloc(1 << 20));
        if !probe.is_null() {
            let start = probe.map_addr(|address| (address + SMALL_START) & !0xfff);
            libc::madvise(start, RESERVE - SMALL_START, libc::MADV_HUGEPAGE);
            libc::free(probe);
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare_for_this_thread() {}
