//! The kernels that a device has compiled.

use std::any::TypeId;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use usm_kernel::ir::{self, Features};
use usm_kernel::launch::{Entry, Variant};

use crate::driver::Native;
use crate::sync::Mutex;
use crate::{Device, ErrorKind, Result, cache, exit, panic_message};

/// The most bytes of arrays and structs in one work-item. They live on a stack, which has no check.
const PRIVATE_MEMORY: usize = 256 << 10;

/// The stack of the thread that compiles. Our compiler and the drivers' both recurse over a long
/// expression, and only the pages that they touch take memory.
const STACK: usize = 128 << 20;

pub(crate) struct Program {
    pub(crate) kernel: ir::Kernel,
    pub(crate) native: Box<Native>,
    /// Whether it prints through its lane's buffer. A kernel that runs as Rust prints by itself.
    pub(crate) prints: bool,
}

#[derive(Default)]
pub(crate) struct Programs(Mutex<FxHashMap<(TypeId, Variant), Arc<Slot>>>);

#[derive(Default)]
struct Slot {
    program: OnceLock<Arc<Program>>,
    /// Held while compiling, so that threads which want one kernel compile it once.
    compiling: Mutex<()>,
}

impl Programs {
    pub(crate) fn clear(&self) {
        self.0.lock().clear();
    }
}

impl Device {
    /// The compiled kernel. A failure is not kept, as its cause may pass.
    pub(crate) fn program(&self, entry: &'static Entry, variant: Variant) -> Result<Arc<Program>> {
        let key = ((entry.id)(), variant);
        let mut programs = self.programs.0.lock();
        if let Some(program) = programs.get(&key).and_then(|slot| slot.program.get()) {
            return Ok(program.clone());
        }
        let slot = programs.entry(key.clone()).or_default().clone();
        drop(programs);

        let _alone = slot.compiling.lock();
        if let Some(program) = slot.program.get() {
            return Ok(program.clone());
        }
        let compiled = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().name("usm-compile".into()).stack_size(STACK);
            thread.spawn_scoped(scope, || self.compile(entry, &key.1)).map(|thread| thread.join())
        });
        exit::hook();
        let program = Arc::new(match compiled {
            Ok(outcome) => outcome.unwrap_or_else(|panic| resume_unwind(panic))?,
            Err(error) => {
                let problem = format!("no thread can be started to compile it: {error}");
                return Err(self.refuse_launch(ErrorKind::OutOfMemory, entry.name, &problem));
            }
        });
        Ok(slot.program.get_or_init(|| program).clone())
    }

    /// The host translates too, so that a kernel which it accepts is one that devices accept.
    fn compile(&self, entry: &'static Entry, variant: &Variant) -> Result<Program> {
        let (info, refuse) =
            (self.info(), |kind, problem: &str| self.refuse_launch(kind, entry.name, problem));
        let defect = |problem: &str| refuse(ErrorKind::Compile, &asking_for_a_report(problem));
        let kernel = match caught(|| usm_kernel::translate(entry, variant, info.features)) {
            Ok(Ok(kernel)) => kernel,
            Ok(Err(refusal)) if refusal.is_defect => return Err(defect(&refusal.to_string())),
            Ok(Err(refusal)) => return Err(refuse(ErrorKind::Unsupported, &refusal.to_string())),
            Err(panic) => return Err(defect(&panic)),
        };
        cache::dump(entry.name, "ir", || kernel.to_string().into());
        if let Some(feature) = missing(kernel.needs, info.features) {
            return Err(refuse(ErrorKind::Unsupported, &format!("the device has no {feature}")));
        }
        if kernel.follows_pointers && !info.has_addresses {
            let problem = format!("it follows a `Ptr`, and {} have no addresses", info.memory_mode);
            return Err(refuse(ErrorKind::Unsupported, &problem));
        }
        let (private, group_size) =
            (kernel.private_bytes(), variant.group.iter().product::<usize>());
        let private_limit = PRIVATE_MEMORY.min(info.private_memory / group_size);
        let (stack, stack_limit) = (
            private.saturating_add(kernel.bytes_across_barriers()),
            info.stack_memory / group_size,
        );
        if (private > private_limit || stack > stack_limit)
            && private <= PRIVATE_MEMORY
            && let Some(smaller) = halved(variant)
        {
            return self.compile(entry, &smaller);
        }
        let argument_bytes = kernel
            .typed_inputs()
            .fold(0, |end: usize, (_, ty)| end.next_multiple_of(ty.bytes()) + ty.bytes());
        let limits = [
            (private, private_limit, "private memory; use smaller arrays, or a smaller work-group"),
            (
                stack,
                stack_limit,
                "private memory, with the values that last across a barrier; keep fewer, or use a smaller work-group",
            ),
            (
                kernel.local_bytes(),
                info.local_memory,
                "local memory; use less, or a smaller work-group",
            ),
            (argument_bytes, info.max_argument_bytes, "arguments; pass large values in an array"),
        ];
        if let Some((bytes, limit, what)) =
            limits.into_iter().find(|(bytes, limit, _)| bytes > limit)
        {
            return Err(refuse(
                ErrorKind::InvalidArgument,
                &format!("it needs {bytes} bytes, where the limit is {limit}, of {what}"),
            ));
        }

        self.check()?;
        let native = caught(|| exit::guarded(|| self.driver.compile(entry, &kernel)));
        let native = native.map_err(|panic| defect(&panic))?;
        let native = native.map_err(|error| refuse(error.kind(), &error.to_string()))?;
        let most = self.driver.group_limit(&*native);
        if group_size <= most {
            let prints = !kernel.prints.is_empty() && !info.runs_rust;
            return Ok(Program { kernel, native, prints });
        }
        let mut candidates = std::iter::successors(halved(variant), halved);
        match candidates.find(|smaller| smaller.group.iter().product::<usize>() <= most) {
            Some(smaller) => self.compile(entry, &smaller),
            None => Err(refuse(
                ErrorKind::InvalidArgument,
                &format!(
                    "a work-group of {group_size} is too large: the driver runs this kernel in \
                     work-groups of at most {most}"
                ),
            )),
        }
    }
}

/// The result of a step of our compiler, or the message of its panic.
fn caught<T>(step: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(step)).map_err(|panic| panic_message(&*panic))
}

fn asking_for_a_report(problem: &str) -> String {
    format!(
        "usm's compiler failed: {problem}. That is a bug in usm; please report it, with the kernel"
    )
}

/// The variant with half the work-group, if the user left that open.
fn halved(variant: &Variant) -> Option<Variant> {
    let axis = variant.group.iter().position(|&len| len > 1).filter(|_| variant.may_shrink)?;
    let mut smaller = variant.clone();
    smaller.group[axis] /= 2;
    Some(smaller)
}

fn missing(needed: Features, offered: Features) -> Option<&'static str> {
    let features = [
        (needed.f64 && !offered.f64, "`f64`"),
        (needed.atomics64 && !offered.atomics64, "64-bit atomics"),
        (needed.fences && !offered.fences, "fences or ordered atomics"),
    ];
    features.into_iter().find_map(|(lacking, name)| lacking.then_some(name))
}
