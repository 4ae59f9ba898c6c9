//! The kernels that a device has compiled.

mod chains;
mod compile;
mod readings;
mod translations;

use std::any::TypeId;
use std::sync::{Arc, LazyLock};

use chains::Chains;
pub(crate) use chains::{Readiness, Signature, Urgency, fused_program};
use compile::{Order, compile};
pub(crate) use readings::{ArrayFacts, Checked};
use readings::{Readings, read};
use rustc_hash::FxHashMap;
use translations::Translations;
use usm_compiler::{Conditions, Reading};
use usm_ir::Kernel;
use usm_language::chain::Code;
use usm_language::launch::{Entry, Variant};

use super::{Device, exit};
use crate::driver::{Native, cache};
use crate::support::sync::{Mutex, thread};
use crate::support::{ErrorKind, Result, Workers, exiting};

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
    pub(crate) code: Code,
    pub(crate) variant: Variant,
    pub(crate) has_local_memory: bool,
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

pub(crate) struct Programs {
    kernels: Mutex<FxHashMap<Key, Slot>>,
    chains: Mutex<Chains>,
    /// Compiles what no launch waits for, one kernel at a time.
    background: Workers,
}

#[derive(Default)]
struct Slot {
    translations: Translations,
    /// Held while compiling, so that threads which want one kernel compile it once.
    compiling: Arc<Mutex<()>>,
}

impl Programs {
    pub(crate) fn new() -> Self {
        let (kernels, chains) = Default::default();
        Self { kernels, chains, background: Workers::new("usm-compile", 1) }
    }

    pub(crate) fn clear(&self) {
        self.kernels.lock().clear();
        *self.chains.lock() = Chains::default();
    }

    fn with<T>(&self, key: &Key, visit: impl FnOnce(&mut Slot) -> T) -> T {
        let mut slots = self.kernels.lock();
        match slots.get_mut(key) {
            Some(slot) => visit(slot),
            None => visit(slots.entry(key.clone()).or_default()),
        }
    }
}

/// Compiles on a thread with a large stack, and waits for that.
fn compile_aside(device: &Device, order: Order<'_>, variant: &Variant) -> Result<Program> {
    thread::with_stack("usm-compile", STACK, || compile(device, order, variant)).unwrap_or_else(
        |error| {
            let problem = format!("no thread can be started to compile it: {error}");
            Err(device.refuse_launch(ErrorKind::OutOfMemory, order.name, &problem))
        },
    )
}

/// How to compile the first translation that suits a launch.
fn first_order<'a>(
    device: &Device,
    (code, name): (&'a Code, &'static str),
    variant: &Variant,
    readings: Option<&'a Readings>,
) -> Result<Order<'a>> {
    let refuse = |problem: String| device.refuse_launch(ErrorKind::InvalidArgument, name, &problem);
    let mode = MODE.clone().map_err(refuse)?;
    // A dump says which checks would remain, even where the device has no use for the proofs.
    let is_wanted = cache::is_dumping() || device.driver.gains_by_optimising(code, variant.group);
    let optimises = mode != Mode::Off && is_wanted;
    Ok(Order {
        code,
        name,
        optimises,
        readings,
        constants: &[],
        specialises: mode == Mode::Specialise,
    })
}

/// A translation with these constants, unless it fails or has had to be made without them.
fn specialised(
    device: &Device,
    (code, name): (&Code, &'static str),
    variant: &Variant,
    readings: &Readings,
    constants: &[Reading],
) -> Option<Program> {
    let order = Order {
        code,
        name,
        optimises: true,
        readings: Some(readings),
        constants,
        specialises: false,
    };
    let program = exiting::guarded(|| compile_aside(device, order, variant));
    program.ok().filter(|program| !program.constants.is_empty())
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
    let launch = |reading| readings.read(reading);

    let compiling = device.programs.with(key, |slot| slot.compiling.clone());
    let _alone = compiling.lock();
    let (known, may_fit) = device.programs.with(key, |Slot { translations, .. }| {
        (translations.choose(launch).cloned(), translations.may_fit())
    });
    if let Some(program) = known {
        return Ok(program);
    }
    let code = &Code::Kernel(entry);
    let compiled = compile_aside(
        device,
        first_order(device, (code, entry.name), &key.1, may_fit.then_some(readings))?,
        &key.1,
    );
    exit::hook();
    let program = Arc::new(compiled?);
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
    let own = device.clone();
    device.programs.background.run(move || {
        let program =
            specialised(&own, (&Code::Kernel(entry), entry.name), &key.1, &readings, &constants);
        own.programs.with(&key, |slot| {
            slot.translations.end_specialising(program, &|reading| readings.read(reading));
        });
    });
}
