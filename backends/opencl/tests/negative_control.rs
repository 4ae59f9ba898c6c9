//! What `usm` guards against, shown with raw OpenCL calls: `clSVMFree` does not wait for a kernel.
//!
//! If the driver made an early free harmless, tests that drop an array under a held kernel would
//! pass with or without deferred frees. Here that mistake is made on purpose, in a child process,
//! and has to be seen to do harm. A second child frees after the kernel, and has to be unharmed.
//!
//! This runs on PoCL only: on a GPU the stray write could disturb other programs, and some drivers
//! hang in `clSVMAlloc`.

use std::error::Error;
use std::io::Write;
use std::process::{Command, ExitStatus};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device};
use opencl3::error_codes::ClError;
use opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{CL_MEM_READ_WRITE, CL_MEM_SVM_FINE_GRAIN_BUFFER, svm_alloc, svm_free};
use opencl3::platform::get_platforms;
use opencl3::program::Program;

const TEST: &str = "freeing_under_a_held_kernel_corrupts_the_next_allocation_or_crashes";
/// Set in a child, to when it should free: `early` or `late`.
const ROLE: &str = "USM_NEGATIVE_CONTROL_FREE";

const LEN: usize = 16 << 20;
const SOURCE: &str = "kernel void scribble(global uint *a) { a[get_global_id(0)] = 0xDEADu; }";

/// What a child says, just before it lets the kernel run and when it has looked at the result.
const RELEASING: &str = "releasing the kernel";
const CORRUPTED: &str = "the next allocation is corrupted";
const INTACT: &str = "the next allocation is intact";

#[test]
fn freeing_under_a_held_kernel_corrupts_the_next_allocation_or_crashes() {
    let Some(device) = pocl() else {
        let in_ci = std::env::var("CI").is_ok_and(|value| value == "true");
        assert!(!in_ci, "PoCL is not installed, and CI=true requires it");
        // `eprintln!` would be captured, and shown only on failure.
        writeln!(std::io::stderr(), "skipped the negative control: PoCL is not installed").unwrap();
        return;
    };
    if let Ok(role) = std::env::var(ROLE) {
        return free_and_allocate(&device, role == "early").unwrap();
    }

    let (status, log) = run_child("late");
    assert!(status.success() && log.contains(INTACT), "a correct free did harm: {status}\n{log}");

    let (status, log) = run_child("early");
    let harmed = log.contains(CORRUPTED) || log.contains(RELEASING) && crashed(status);
    assert!(harmed, "an early free was not seen to do harm: {status}\n{log}");
}

fn pocl() -> Option<Device> {
    let platforms = get_platforms().ok()?;
    let platform = platforms
        .iter()
        .find(|platform| platform.name().is_ok_and(|name| name == "Portable Computing Language"))?;
    platform.get_devices(CL_DEVICE_TYPE_CPU).ok()?.first().copied().map(Device::new)
}

/// Runs this test again in a process of its own, and returns its standard error.
fn run_child(role: &str) -> (ExitStatus, String) {
    let output = Command::new(std::env::current_exe().unwrap())
        .args([TEST, "--exact", "--nocapture"])
        .env(ROLE, role)
        // Any core dump lands here, and not among the sources.
        .current_dir(env!("CARGO_TARGET_TMPDIR"))
        .output()
        .unwrap();
    (output.status, String::from_utf8_lossy(&output.stderr).into_owned())
}

/// Whether a process died of a memory error, as opposed to a panic or a kill.
fn crashed(status: ExitStatus) -> bool {
    #[cfg(unix)]
    return matches!(
        std::os::unix::process::ExitStatusExt::signal(&status),
        Some(libc::SIGSEGV | libc::SIGBUS | libc::SIGABRT)
    );
    // An access violation on Windows.
    #[cfg(not(unix))]
    return status.code() == Some(0xC000_0005_u32.cast_signed());
}

/// Holds a kernel on one block behind a user event, and sees whether it writes to a second block.
fn free_and_allocate(device: &Device, free_early: bool) -> Result<(), Box<dyn Error>> {
    let context = Context::from_device(device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&program, "scribble")?;
    let allocate = || {
        let flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
        // SAFETY: the context is valid, and PoCL's CPU device has fine-grained buffers.
        let block = unsafe { svm_alloc(context.get(), flags, LEN * size_of::<u32>(), 0) };
        block.map(|block| block.cast::<u32>()).map_err(ClError)
    };
    let launch = |block: *mut u32, after: &[_]| {
        // SAFETY: the kernel takes one pointer, and writes the `LEN` elements that the block has.
        unsafe {
            ExecuteKernel::new(&kernel)
                .set_arg_svm(block)
                .set_global_work_size(LEN)
                .set_event_wait_list(after)
                .enqueue_nd_range(&queue)
        }
    };

    // PoCL compiles at the first launch. That is done first, so that it cannot be what crashes.
    let first = allocate()?;
    launch(first, &[])?.wait()?;

    let gate = Event::new(create_user_event(context.get()).map_err(ClError)?);
    let held = launch(first, &[gate.get()])?;
    queue.flush()?;
    // SAFETY: the block is from this context, and is freed once. A late free follows the kernel's
    // end. An early one is unsound on purpose, which is why this runs only in a child process.
    let free_first = || unsafe { svm_free(context.get(), first.cast()) }.map_err(ClError);
    if free_early {
        free_first()?;
    }

    let next = allocate()?;
    // SAFETY: the host may write a fine-grained block, and this one has `LEN` elements.
    unsafe { next.write_bytes(0, LEN) };
    eprintln!("{RELEASING}");
    set_user_event_status(gate.get(), CL_COMPLETE).map_err(ClError)?;
    held.wait()?;
    if !free_early {
        free_first()?;
    }

    // SAFETY: the block is live and initialised, and the only kernel has ended.
    let contents = unsafe { std::slice::from_raw_parts(next, LEN) };
    eprintln!("{}", if contents.iter().all(|&value| value == 0) { INTACT } else { CORRUPTED });
    Ok(())
}
