//! A driver's own `atexit` handler, which must not run while the driver is working. The driver is
//! a simulated one, whose handler says what it finds.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use usm::Result;
use usm_simulated::{Mode, Simulated};

use crate::children::{start, start_work};

/// How long the driver goes on working after the process has begun to exit.
const A_WHILE: Duration = Duration::from_millis(300);

static DRIVER: OnceLock<Arc<Simulated>> = OnceLock::new();
static COMPILING: AtomicBool = AtomicBool::new(false);

fn add_handler() {
    extern "C" fn tear_down() {
        let is_running = DRIVER.get().is_some_and(|driver| driver.counts().commands_in_flight > 0);
        println!("{}", if is_running || COMPILING.load(SeqCst) { "busy" } else { "idle" });
    }

    // SAFETY: the handler is a plain function, valid until the process ends.
    unsafe { libc::atexit(tear_down) };
}

pub(crate) fn child(how: &str) -> Result<()> {
    // Windows runs the handlers of a driver's library after all of the program's, as it does this one.
    if cfg!(windows) {
        add_handler();
    }
    let (is_slow, adds_when_compiling) = (how == "compiling", how == "other-thread");
    let (sender, compiling) = mpsc::channel();
    let builder = Simulated::builder(Mode::Discrete).needs_flush(true).on_compile(move |_, _| {
        if adds_when_compiling {
            add_handler();
        }
        if is_slow {
            COMPILING.store(true, SeqCst);
            sender.send(()).unwrap();
            thread::sleep(A_WHILE);
            COMPILING.store(false, SeqCst);
        }
        Ok(())
    });
    let driver = DRIVER.get_or_init(|| builder.build());
    let device = usm::__private::device_on(driver.clone());
    if how == "in-a-task" {
        let q = usm::Queue::new(&device)?;
        add_handler();
        let array = usm::SharedArray::<u32>::zeroed(&q, 4)?;
        return q.host_task(&array, |_| std::process::exit(0))?.wait();
    } else if is_slow {
        thread::spawn(|| start_work(device).map(drop));
        compiling.recv().unwrap();
    } else {
        driver.pause();
        std::mem::forget(start_work(device)?);
    }
    if how != "stuck" {
        thread::spawn(|| {
            thread::sleep(A_WHILE);
            driver.resume();
        });
    }
    if adds_when_compiling {
        thread::spawn(|| std::process::exit(0)).join().unwrap()
    }
    if !cfg!(windows) {
        // This is later than all of the runtime's handlers, and so runs before them.
        add_handler();
    }
    Ok(())
}

pub(crate) fn an_exit_waits_for_the_driver_but_not_for_ever(_: &str) {
    // With the GNU C library, a driver that is still busy after the wait is not torn down at all.
    let if_stuck = if cfg!(all(target_os = "linux", target_env = "gnu")) { "" } else { "busy\n" };
    let mut ways = vec![("running", "idle\n"), ("compiling", "idle\n"), ("stuck", if_stuck)];
    // On Windows, `process::exit` waits for nothing.
    if !cfg!(windows) {
        ways.extend([("other-thread", "idle\n"), ("in-a-task", "idle\n")]);
    }
    let children =
        Vec::from_iter(ways.iter().map(|(how, _)| start(&format!("teardown {how}"), &[])));
    for (child, (how, found)) in children.into_iter().zip(ways) {
        assert_eq!(child.finish(), found, "{how}");
    }
}
