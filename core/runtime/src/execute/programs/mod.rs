//! The kernels that a device has compiled.

mod compile;
mod readings;
mod translations;

use std::any::TypeId;
use std::panic::resume_unwind;
use std::sync::{Arc, LazyLock};

use compile::{Order, compile};
pub(crate) use readings::{ArrayFacts, Checked};
use readings::{Readings, read};
use rustc_hash::FxHashMap;
use translations::Translations;
use usm_compiler::{Conditions, Reading};
use usm_ir::Kernel;
use usm_language::launch::{Entry, Variant};

use super::{Device, exit};
use crate::driver::Native;
use crate::support::sync::Mutex;
use crate::support::{ErrorKind, Result, exiting};

/// The stack of the thread that compiles. Our compiler and the drivers' both recurse over a long
/// expression, and only the pages that they touch take memory.
const STACK: usize = 128 << 20;

/// What `USM_OPTIMISE` asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Off,
    On,
    /// Each launch waits for a translation with its own integers.
    Specialise,
}

static MODE: LazyLock<Result<Mode, String>> = LazyLock::new(|| {
    match &*std::env::var_os("USM_OPTIMISE").unwrap_or_default().to_string_lossy() {
        "" | "on" => Ok(Mode::On),
        "off" => Ok(Mode::Off),
        "specialise" => Ok(Mode::Specialise),
        other => Err(format!("USM_OPTIMISE is `{other}`; set it to `on`, `off` or `specialise`")),
    }
});

pub(crate) struct Program {
    pub(crate) kernel: Kernel,
    pub(crate) native: Box<Native>,
    /// Whether it prints through its stream's buffer. A kernel that runs as Rust prints by itself.
    pub(crate) prints: bool,
    conditions: Conditions,
    /// The readings that are compiled into it, and those that it would gain by.
    constants: Vec<Reading>,
    worth_knowing: Vec<Reading>,
}

type Key = (TypeId, Variant);

#[derive(Default)]
pub(crate) struct Programs(Mutex<FxHashMap<Key, Slot>>);

#[derive(Default)]
struct Slot {
    translations: Translations,
    /// Held while compiling, so that threads which want one kernel compile it once.
    compiling: Arc<Mutex<()>>,
}

impl Programs {
    pub(crate) fn clear(&self) {
        self.0.lock().clear();
    }

    fn with<T>(&self, key: &Key, visit: impl FnOnce(&mut Slot) -> T) -> T {
        let mut slots = self.0.lock();
        match slots.get_mut(key) {
            Some(slot) => visit(slot),
            None => visit(slots.entry(key.clone()).or_default()),
        }
    }
}

fn compiler_thread() -> std::thread::Builder {
    std::thread::Builder::new().name("usm-compile".into()).stack_size(STACK)
}

/// The compiled kernel for a checked launch. A failure is not kept, as its cause may pass.
pub(crate) fn program_for(
    device: &Arc<Device>,
    entry: &'static Entry,
    variant: Variant,
    launch: &impl Checked,
) -> Result<Arc<Program>> {
    let (key, items) = (((entry.id)(), variant), launch.range().size.iter().product());
    let found = device.programs.with(&key, |Slot { translations, .. }| {
        let program = match items == 0 && !launch.reduces() {
            true => return translations.any().map(|program| (program.clone(), None)),
            false => translations.choose(|reading| read(reading, launch))?.clone(),
        };
        Some((program, translations.count(items)))
    });
    let Some((program, constants)) = found else {
        return new_program(device, &key, entry, &Readings::of(launch));
    };
    if let Some(constants) = constants {
        specialise(device, key, entry, Readings::of(launch), constants);
    }
    Ok(program)
}

#[cold]
fn new_program(
    device: &Device,
    key: &Key,
    entry: &'static Entry,
    readings: &Readings,
) -> Result<Arc<Program>> {
    let refuse = |kind, problem: &str| device.refuse_launch(kind, entry.name, problem);
    let mode = MODE.clone().map_err(|problem| refuse(ErrorKind::InvalidArgument, &problem))?;
    let launch = |reading| readings.read(reading);

    let compiling = device.programs.with(key, |slot| slot.compiling.clone());
    let _alone = compiling.lock();
    let (known, may_fit) = device.programs.with(key, |Slot { translations, .. }| {
        (translations.choose(launch).cloned(), translations.may_fit())
    });
    if let Some(program) = known {
        return Ok(program);
    }
    let order = Order {
        entry,
        optimises: mode != Mode::Off && device.driver.runs_translation(),
        readings: may_fit.then_some(readings),
        constants: &[],
        specialises: mode == Mode::Specialise,
    };
    let compiled = std::thread::scope(|scope| {
        let thread = compiler_thread().spawn_scoped(scope, || compile(device, order, &key.1));
        thread.map(|thread| thread.join())
    });
    exit::hook();
    let program = Arc::new(match compiled {
        Ok(outcome) => outcome.unwrap_or_else(|panic| resume_unwind(panic))?,
        Err(error) => {
            let problem = format!("no thread can be started to compile it: {error}");
            return Err(refuse(ErrorKind::OutOfMemory, &problem));
        }
    });
    device.programs.with(key, |slot| slot.translations.add(program.clone(), &launch));
    Ok(program)
}

/// Starts to compile a kernel with constants. If that fails, launches go on as they are.
#[cold]
fn specialise(
    device: &Arc<Device>,
    key: Key,
    entry: &'static Entry,
    readings: Readings,
    constants: Vec<Reading>,
) {
    let device = device.clone();
    let job = move || {
        let (readings, constants) = (&readings, &constants[..]);
        let order = Order {
            entry,
            optimises: true,
            readings: Some(readings),
            constants,
            specialises: false,
        };
        let program = compile(&device, order, &key.1).ok();
        // It may have had to be translated without them.
        let program = program.filter(|program| !program.constants.is_empty());
        device.programs.with(&key, |slot| {
            slot.translations.end_specialising(program, &|reading| readings.read(reading));
        });
        Ok(())
    };
    let _ = compiler_thread().spawn(|| exiting::guarded(job));
}
