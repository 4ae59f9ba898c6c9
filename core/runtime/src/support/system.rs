//! What the operating system says of this machine and this process.

use std::io::Write;
use std::sync::LazyLock;

pub use os::thread_stack;
pub(crate) use os::{TICK, are_threads_killed, time_used};

/// The number of threads that the process may run at once.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Bytes of memory that the process can have: the machine's, or less in a container or a batch job.
/// Where the system does not say, it is a figure that bounds nothing.
pub fn physical_memory() -> usize {
    let installed = os::installed_memory().unwrap_or(isize::MAX as usize);
    if !cfg!(target_os = "linux") {
        return installed;
    }
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = |path| std::fs::read_to_string(path).ok()?.trim().parse().ok();
    limit_files(&groups).into_iter().filter_map(limit).fold(installed, usize::min)
}

/// Bytes of memory that the process can take now, beyond what it has, without making the system
/// swap or passing a limit. Only Linux and Windows are asked; elsewhere this is [`physical_memory`].
pub fn available_memory() -> usize {
    #[cfg(windows)]
    if let Some(bytes) = os::free_memory() {
        return bytes;
    }
    let read = |path: &str| std::fs::read_to_string(path).unwrap_or_default();
    let number = |path: &str, label: &str| -> Option<usize> {
        read(path)
            .lines()
            .find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse().ok())
    };
    let kibibytes = |path, label| number(path, label).map(|count| count << 10);
    let within = |limit, used| {
        let (limit, used) =
            (number("/proc/self/limits", limit)?, kibibytes("/proc/self/status", used)?);
        Some(limit.saturating_sub(used))
    };
    let in_group = |limit: String| {
        // The rest of a group's memory is the cache of files, which makes way.
        let details = format!("{}/memory.stat", limit.rsplit_once('/')?.0);
        let used = number(&details, "anon ").or_else(|| number(&details, "total_rss "))?;
        Some(number(&limit, "")?.saturating_sub(used))
    };
    let own = [
        kibibytes("/proc/meminfo", "MemAvailable:"),
        within("Max address space", "VmSize:"),
        within("Max data size", "VmData:"),
    ];
    let groups = limit_files(&read("/proc/self/cgroup")).into_iter().map(in_group);
    groups.chain(own).flatten().fold(physical_memory(), usize::min)
}

/// Has the C library give the system its unused pages, which it otherwise keeps in the heap.
pub(crate) fn shrink_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it has no precondition.
    unsafe {
        libc::malloc_trim(0)
    };
}

/// Writes without the lock of `std`, which a thread may hold while it waits for a command.
pub(crate) fn write_to_stdout(text: &str) {
    #[cfg(unix)]
    let own = std::os::fd::AsFd::as_fd(&std::io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let text = os::write_to_console(text);
    #[cfg(windows)]
    let own = std::os::windows::io::AsHandle::as_handle(&std::io::stdout()).try_clone_to_owned();
    let _ = own.and_then(|own| std::fs::File::from(own).write_all(text.as_bytes()));
}

/// The files that may hold a memory limit for these control groups, or for those around them.
fn limit_files(groups: &str) -> Vec<String> {
    let of_group = |line: &str| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let path = path.trim_end_matches('/');
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        Some(Vec::from_iter(ends.map(|end| format!("{root}{}/{file}", &path[..end]))))
    };
    groups.lines().filter_map(of_group).flatten().collect()
}

#[cfg(unix)]
mod os {
    use std::time::Duration;

    /// The step in which [`time_used`] advances.
    pub(crate) const TICK: Duration = Duration::ZERO;

    /// Other threads run until the process is gone.
    pub(crate) fn are_threads_killed() -> bool {
        false
    }

    /// The processor time that the process has used.
    pub(crate) fn time_used() -> Option<Duration> {
        // SAFETY: zeros are a valid `timespec`, and that is valid to write.
        let (status, time) = unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            (libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time), time)
        };
        (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }

    /// The bytes of stack that a driver's thread has, unless it asks for another size.
    pub fn thread_stack() -> usize {
        let (mut attributes, mut bytes) = (std::mem::MaybeUninit::uninit(), 512 << 10);
        // SAFETY: the attributes are read only once they are initialised.
        unsafe {
            if libc::pthread_attr_init(attributes.as_mut_ptr()) == 0 {
                libc::pthread_attr_getstacksize(attributes.as_ptr(), &mut bytes);
                libc::pthread_attr_destroy(attributes.as_mut_ptr());
            }
        }
        bytes
    }

    pub(super) fn installed_memory() -> Option<usize> {
        // SAFETY: `sysconf` has no precondition.
        let sizes = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|n| unsafe { libc::sysconf(n) });
        let [pages, page] = sizes.map(|size| usize::try_from(size).ok());
        Some(pages?.saturating_mul(page?))
    }
}

#[cfg(windows)]
mod os {
    use std::ffi::c_void;
    use std::os::windows::io::AsRawHandle;
    use std::time::Duration;

    /// The step in which [`time_used`] advances, rounded up.
    pub(crate) const TICK: Duration = Duration::from_millis(16);

    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentProcess() -> *mut c_void;
        fn GetProcessTimes(
            process: *mut c_void,
            created: *mut u64,
            exited: *mut u64,
            kernel: *mut u64,
            user: *mut u64,
        ) -> i32;
        /// It takes a `MEMORYSTATUSEX`: its own size, the load, and seven amounts.
        fn GlobalMemoryStatusEx(status: *mut [u64; 8]) -> i32;
        fn WriteConsoleW(
            console: *mut c_void,
            text: *const u16,
            len: u32,
            written: *mut u32,
            reserved: *const c_void,
        ) -> i32;
    }

    #[link(name = "ntdll", kind = "raw-dylib")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }

    /// Whether the exit has killed all other threads, wherever they were. No new one can run then.
    /// Windows does that before it drops this thread's locals, and before libraries' exit handlers.
    pub(crate) fn are_threads_killed() -> bool {
        RtlDllShutdownInProgress() != 0
    }

    /// Returns what is left, which is all unless stdout is a console. One would take bytes to be in
    /// its code page, and not in UTF-8.
    pub(super) fn write_to_console(mut text: &str) -> &str {
        let stdout = std::io::stdout().as_raw_handle();
        while !text.is_empty() {
            let (first, rest) = text.split_at(text.floor_char_boundary(4096));
            let wide = Vec::from_iter(first.encode_utf16());
            let (start, len) = (wide.as_ptr(), wide.len() as u32);
            // SAFETY: the text has that length, and the count is valid to write.
            if unsafe { WriteConsoleW(stdout, start, len, &mut 0, std::ptr::null()) } == 0 {
                break;
            }
            text = rest;
        }
        text
    }

    /// The processor time that the process has used.
    pub(crate) fn time_used() -> Option<Duration> {
        let [created, exited, kernel, user] = &mut [0; 4];
        // SAFETY: each result is a `FILETIME`'s eight bytes, and valid to write.
        let is_known =
            unsafe { GetProcessTimes(GetCurrentProcess(), created, exited, kernel, user) };
        (is_known != 0).then(|| Duration::from_nanos((*kernel + *user).saturating_mul(100)))
    }

    /// The bytes of stack that a driver's thread has, unless it asks for another size.
    pub fn thread_stack() -> usize {
        1 << 20
    }

    fn memory_status() -> Option<[u64; 8]> {
        let mut status = [64, 0, 0, 0, 0, 0, 0, 0];
        // SAFETY: the structure has the size that it states, and is valid to write.
        (unsafe { GlobalMemoryStatusEx(&mut status) } != 0).then_some(status)
    }

    pub(super) fn installed_memory() -> Option<usize> {
        memory_status().map(|[_, installed, ..]| installed as usize)
    }

    pub(super) fn free_memory() -> Option<usize> {
        memory_status().map(|[_, _, unused, _, uncommitted, ..]| unused.min(uncommitted) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::limit_files;

    #[test]
    fn a_limit_may_be_on_any_enclosing_control_group() {
        assert_eq!(
            limit_files("5:cpu:/other\n4:memory:/\n0::/slurm/job_7\n"),
            [
                "/sys/fs/cgroup/memory/memory.limit_in_bytes",
                "/sys/fs/cgroup/memory.max",
                "/sys/fs/cgroup/slurm/memory.max",
                "/sys/fs/cgroup/slurm/job_7/memory.max",
            ]
        );
    }
}
