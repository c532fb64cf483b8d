//! A translation fills some tens of megabytes once and ends. Getting those a page at a time is a tenth of its cost.

/// Has the next part of the heap come in huge pages, where the system gives them on request.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn prefer_huge_pages() {
    const BYTES: usize = 32 << 20;
    // SAFETY: these change how memory is got, and none of its contents. The kernel checks the range.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, BYTES as i32);
        let end = libc::sbrk(0);
        // More than the heap has left, so it grows.
        drop(std::hint::black_box(vec![Vec::<u8>::with_capacity(100 << 10), Vec::with_capacity(100 << 10)]));
        libc::madvise(end, BYTES, libc::MADV_HUGEPAGE);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prefer_huge_pages() {}
