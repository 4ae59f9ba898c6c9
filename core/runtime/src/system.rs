//! What the operating system says of this machine and this process.

use std::sync::LazyLock;

pub(crate) use os::time_used;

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

    /// The processor time that the process has used.
    pub(crate) fn time_used() -> Option<Duration> {
        // SAFETY: zeros are a valid `timespec`, and that is valid to write.
        let (status, time) = unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            (libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time), time)
        };
        (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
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
    use std::time::Duration;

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
    }

    /// The processor time that the process has used.
    pub(crate) fn time_used() -> Option<Duration> {
        let [created, exited, kernel, user] = &mut [0; 4];
        // SAFETY: each result is a `FILETIME`'s eight bytes, and valid to write.
        let is_known =
            unsafe { GetProcessTimes(GetCurrentProcess(), created, exited, kernel, user) };
        (is_known != 0).then(|| Duration::from_nanos((*kernel + *user).saturating_mul(100)))
    }

    pub(super) fn installed_memory() -> Option<usize> {
        let mut status = [64, 0, 0, 0, 0, 0, 0, 0];
        // SAFETY: the structure has the size that it states, and is valid to write.
        (unsafe { GlobalMemoryStatusEx(&mut status) } != 0).then(|| status[1] as usize)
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
