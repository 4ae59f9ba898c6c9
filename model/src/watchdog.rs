//! Turns hangs and stray panics into failures that name their program.

use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};

use usm_runtime::sync::Mutex;

use crate::cause::planner;
use crate::program::Program;
use crate::rig::Rig;
use crate::run::{Report, run};

/// A program takes milliseconds. This leaves room for a machine that is very busy.
const LIMIT: Duration = Duration::from_secs(30);

/// A program on its devices, with what it takes to find it again.
pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) rig: Arc<Rig>,
    pub(crate) program: Arc<Program>,
}

struct Running {
    case: Case,
    since: Instant,
    step: AtomicUsize,
}

static RUNNING: Mutex<Vec<Arc<Running>>> = Mutex::new(Vec::new());

/// The first panic that no program planned. It may be on one of the runtime's threads.
static STRAY_PANIC: OnceLock<String> = OnceLock::new();

/// The first broken rule. A hang on another thread would keep it from being reported.
static FIRST_FAILURE: OnceLock<String> = OnceLock::new();

impl Case {
    /// Runs the program. An error is the text for a person; a hang ends the process.
    pub(crate) fn run(self) -> Result<Report, String> {
        static START: Once = Once::new();
        START.call_once(start);
        let own = Arc::new(Running { case: self, since: Instant::now(), step: 0.into() });
        RUNNING.lock().push(own.clone());
        let Case { rig, program, .. } = &own.case;
        let result = panic::catch_unwind(AssertUnwindSafe(|| run(rig, program, &own.step)));
        RUNNING.lock().retain(|other| !Arc::ptr_eq(other, &own));

        // A violation explains more than the wrong value that follows from it.
        let result = rig.check_violations().and_then(|()| match (result, STRAY_PANIC.get()) {
            (Ok(result), None) => result,
            (_, panic) => {
                Err(format!("this program or one beside it {}", panic.map_or("panicked", |p| p)))
            }
        });
        let result = result.map_err(|problem| own.case.explain(&problem));
        result.inspect_err(|text| drop(FIRST_FAILURE.set(text.clone())))
    }

    pub(crate) fn explain(&self, problem: &str) -> String {
        let Self { name, rig, program } = self;
        format!("{name}:\n{rig}{program}{name}: {problem}")
    }
}

fn start() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let is_in =
            |folder| info.location().is_some_and(|at| Path::new(at.file()).starts_with(folder));
        if is_in("model/tests") {
            usual(info);
        } else if !(is_in("model/src") && info.payload_as_str().and_then(planner).is_some()) {
            STRAY_PANIC.get_or_init(|| info.to_string());
            usual(info);
        }
    }));
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(LIMIT / 10);
            if let Some(hung) = RUNNING.lock().iter().find(|own| own.since.elapsed() > LIMIT) {
                let step = hung.step.load(Ordering::Relaxed);
                let panic = STRAY_PANIC.get().map_or(String::new(), |p| format!("; a thread {p}"));
                let text = hung.case.explain(&format!("it hangs in or after step {step}{panic}"));
                // `eprintln!` would go to the test harness, which never gets to print it.
                for text in FIRST_FAILURE.get().into_iter().chain([&text]) {
                    let _ = writeln!(std::io::stderr(), "{text}\n");
                }
                std::process::abort();
            }
        }
    });
}
