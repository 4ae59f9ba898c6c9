//! Translates a kernel, holds it to the device's limits, and has the driver compile it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use usm_compiler::{Launch, Reading, Request, Translation};
use usm_ir::Features;
use usm_language::chain::Code;
use usm_language::launch::Variant;

use super::readings::Readings;
use crate::driver::cache;
use crate::execute::{Device, Program};
use crate::support::{ErrorKind, Result, exiting, panic_message};

/// The most bytes of arrays and structs in one work-item. They live on a stack, which has no check.
const PRIVATE_MEMORY: usize = 256 << 10;

/// What to compile.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub(super) code: &'a Code,
    pub(super) name: &'static str,
    pub(super) optimises: bool,
    /// The launch that it may be fitted to.
    pub(super) readings: Option<&'a Readings>,
    pub(super) constants: &'a [Reading],
    /// Whether to make constants of all that is worth it instead.
    pub(super) specialises: bool,
}

/// A translation that suits the order's launch.
fn translate(device: &Device, order: Order<'_>, variant: &Variant) -> Result<Translation> {
    let Order { code, name, optimises, readings, constants, specialises } = order;
    let launch = readings.map(|readings| move |reading| readings.read(reading));
    let launch = launch.as_ref().map(|launch| launch as Launch<'_>);
    let report = |step: &str, text: &dyn Fn() -> String| {
        if step == "checks" {
            cache::dump(name, "checks", || text().into());
        }
    };
    let observer = (optimises && cache::is_dumping()).then_some(&report as _);
    let features = device.info().features;
    let cache = cache::Cache::for_kernel(name);
    let own_store = device.driver.auditor().map(|auditor| auditor.translations());
    let store = own_store.or(cache.as_ref().map(|cache| cache as _));
    let request =
        Request { code, variant, features, optimises, launch, constants, observer, store };

    let refuse = |kind, problem: &str| device.refuse_launch(kind, name, problem);
    let defect = |problem: &str| refuse(ErrorKind::Compile, &asking_for_a_report(problem));
    let translation = match caught(|| usm_compiler::translate(&request)) {
        // No constant changes what rustc has compiled.
        Ok(Ok(translation)) if device.info().runs_rust && device.driver.auditor().is_none() => {
            Translation { worth_knowing: Vec::new(), ..translation }
        }
        Ok(Ok(translation)) => translation,
        Ok(Err(refusal)) if refusal.is_defect => return Err(defect(&refusal.to_string())),
        Ok(Err(refusal)) => return Err(refuse(ErrorKind::Unsupported, &refusal.to_string())),
        Err(panic) => return Err(defect(&panic)),
    };
    // A condition may be beyond computing, as one with a division by zero is.
    if launch.is_some_and(|launch| !translation.conditions.hold_for(launch)) {
        return translate(device, Order { readings: None, ..order }, variant);
    }
    match &translation.worth_knowing[..] {
        constants @ [_, ..] if specialises => {
            translate(device, Order { constants, specialises: false, ..order }, variant)
        }
        _ => Ok(translation),
    }
}

/// The host translates too, so that a kernel which it accepts is one that devices accept.
pub(super) fn compile(device: &Device, order: Order<'_>, variant: &Variant) -> Result<Program> {
    let (info, Order { code, name, .. }) = (device.info(), order);
    let refuse = |kind, problem: &str| device.refuse_launch(kind, name, problem);
    let defect = |problem: &str| refuse(ErrorKind::Compile, &asking_for_a_report(problem));
    let Translation { mut kernel, conditions, constants, worth_knowing } =
        translate(device, order, variant)?;
    kernel.name = name;
    let groups = order.readings.and_then(|launch| launch.groups(variant.group, &constants));
    // A work-group that has a compute unit to itself may as well use all its registers.
    if groups.is_some_and(|groups| groups <= info.compute_units) {
        kernel.resident_groups = Some(1);
    }
    cache::dump(name, "ir", || kernel.to_string().into());
    if let Some(feature) = missing(kernel.needs, info.features) {
        return Err(refuse(ErrorKind::Unsupported, &format!("the device has no {feature}")));
    }
    if kernel.follows_pointers && !info.has_addresses {
        let problem = format!("it follows a `Ptr`, and {} have no addresses", info.memory_mode);
        return Err(refuse(ErrorKind::Unsupported, &problem));
    }
    let (private, group_size) = (kernel.private_bytes(), variant.group.iter().product::<usize>());
    let private_limit = PRIVATE_MEMORY.min(info.private_memory / group_size);
    let (stack, stack_limit) =
        (private.saturating_add(kernel.bytes_across_barriers()), info.stack_memory / group_size);
    if (private > private_limit || stack > stack_limit)
        && private <= PRIVATE_MEMORY
        && let Some(smaller) = halved(variant)
    {
        return compile(device, order, &smaller);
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
    if let Some((bytes, limit, what)) = limits.into_iter().find(|(bytes, limit, _)| bytes > limit) {
        // An optimised kernel may keep more values.
        if order.optimises && code.chain().is_none() {
            return compile(device, Order { optimises: false, ..order }, variant);
        }
        return Err(refuse(
            ErrorKind::InvalidArgument,
            &format!("it needs {bytes} bytes, where the limit is {limit}, of {what}"),
        ));
    }

    if code.chain().is_some() && !kernel.tables.is_empty() {
        return Err(refuse(ErrorKind::Unsupported, "their arguments are too large together"));
    }

    device.check()?;
    let native = caught(|| exiting::guarded(|| device.driver.compile(code, &kernel)));
    let native = native.map_err(|panic| defect(&panic))?;
    let native = native.map_err(|error| refuse(error.kind(), &error.to_string()))?;
    let most = device.driver.group_limit(&*native);
    if group_size <= most {
        let prints = !kernel.prints.is_empty() && !info.runs_rust;
        return Ok(Program {
            code: code.clone(),
            variant: variant.clone(),
            has_local_memory: kernel.local_bytes() > 0,
            kernel,
            native,
            prints,
            conditions,
            constants,
            worth_knowing,
        });
    }
    let mut candidates = std::iter::successors(halved(variant), halved);
    match candidates.find(|smaller| smaller.group.iter().product::<usize>() <= most) {
        Some(smaller) => compile(device, order, &smaller),
        None => Err(refuse(
            ErrorKind::InvalidArgument,
            &format!(
                "a work-group of {group_size} is too large: the driver runs this kernel in \
                 work-groups of at most {most}"
            ),
        )),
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
