//! The fused kernels of a device. No launch waits for one: its parts run until it is ready.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError};

use rustc_hash::FxHashMap;
use usm_language::chain::{Chain, Code};
use usm_language::launch::Variant;

use super::readings::{Readings, read};
use super::translations::Translations;
use super::{compile_aside, first_order, specialised};
use crate::execute::{Checked, Device, Program};
use crate::support::log::log;
use crate::support::{ErrorKind, Result, exiting};

/// The most chains that one device compiles.
const MOST_COMPILED: usize = 512;

/// The most that it counts besides, before it forgets those and starts again.
const MOST_COUNTED: usize = 4096;

/// A launch takes about as long as so many work-items of a short kernel.
const LAUNCH: usize = 1 << 16;

/// A chain is compiled once it would have saved the time of so many work-items.
const WORTH: usize = 1 << 20;

/// All that is compiled into a fused kernel.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub(crate) chain: Chain,
    pub(crate) variant: Variant,
}

/// When to compile a chain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Urgency {
    /// In the background, once it has come often enough.
    WhenWorthIt,
    /// In the background, at once.
    Soon,
    /// Before the call returns.
    Now,
}

pub(crate) enum Readiness {
    Ready(Arc<Program>),
    Later,
    /// With the reason.
    Never(Arc<str>),
}

#[derive(Default)]
pub(super) struct Chains {
    known: FxHashMap<Signature, Known>,
    compiled: usize,
}

#[derive(Default)]
struct Known {
    /// The work-items that it would have saved so far.
    worth: usize,
    /// It has these once it is to be compiled.
    code: Option<(Code, &'static str)>,
    translations: Translations,
    is_compiling: bool,
    refusal: Option<Arc<str>>,
}

/// The name of a chain. Errors and traces may outlive its device, so the process keeps each name, once.
fn name_of(chain: &Chain) -> &'static str {
    static NAMES: std::sync::Mutex<BTreeSet<&str>> = std::sync::Mutex::new(BTreeSet::new());
    let name = Vec::from_iter(chain.links.iter().map(|link| link.action.name())).join("+");
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = names.get(&*name).copied().unwrap_or_else(|| name.leak());
    names.insert(name);
    name
}

/// The kernel for a launch of a chain over so many work-items.
pub(crate) fn fused_program(
    device: &Arc<Device>,
    signature: &Signature,
    launch: &impl Checked,
    items: usize,
    urgency: Urgency,
) -> Readiness {
    let mut chains = device.programs.chains.lock();
    let Chains { known: all, compiled } = &mut *chains;
    let known = match all.get_mut(signature) {
        Some(known) => known,
        None => {
            if all.len() >= *compiled + MOST_COUNTED {
                all.retain(|_, known| known.code.is_some());
            }
            all.entry(signature.clone()).or_default()
        }
    };
    if let Some(program) = known.translations.choose(|reading| read(reading, launch)).cloned() {
        if let Some(constants) = known.translations.count(items) {
            let (own, signature, readings) =
                (device.clone(), signature.clone(), Readings::of(launch));
            let code = (program.code.clone(), program.kernel.name);
            device.programs.background.run(move || {
                let program =
                    specialised(&own, (&code.0, code.1), &signature.variant, &readings, &constants);
                if let Some(known) = own.programs.chains.lock().known.get_mut(&signature) {
                    known.translations.end_specialising(program, &|reading| readings.read(reading));
                }
            });
        }
        return Readiness::Ready(program);
    }

    let saved = items.saturating_add(LAUNCH).saturating_mul(signature.chain.links.len() - 1);
    known.worth = known.worth.saturating_add(saved);
    if known.code.is_none() && *compiled == MOST_COMPILED {
        known
            .refusal
            .get_or_insert_with(|| format!("the device has {MOST_COMPILED} fused kernels").into());
    }
    if let Some(refusal) = &known.refusal {
        return Readiness::Never(refusal.clone());
    } else if known.is_compiling || urgency == Urgency::WhenWorthIt && known.worth < WORTH {
        return Readiness::Later;
    }
    known.is_compiling = true;
    let code = known.code.get_or_insert_with(|| {
        *compiled += 1;
        (Code::Chain(Arc::new(signature.chain.clone())), name_of(&signature.chain))
    });
    let (code, may_fit) = (code.clone(), known.translations.may_fit());
    drop(chains);

    let (own, signature, readings) = (device.clone(), signature.clone(), Readings::of(launch));
    let build = move || {
        let order =
            first_order(&own, (&code.0, code.1), &signature.variant, may_fit.then_some(&readings));
        let program = exiting::guarded(|| compile_aside(&own, order?, &signature.variant));
        finish(&own, &signature, program, &readings)
    };
    if urgency == Urgency::Now {
        return build();
    }
    device.programs.background.run(move || drop(build()));
    Readiness::Later
}

fn finish(
    device: &Device,
    signature: &Signature,
    program: Result<Program>,
    readings: &Readings,
) -> Readiness {
    let mut chains = device.programs.chains.lock();
    let Some(known) = chains.known.get_mut(signature) else { return Readiness::Later };
    known.is_compiling = false;
    match program.map(Arc::new) {
        Ok(program) => {
            known.translations.add(program.clone(), &|reading| readings.read(reading));
            Readiness::Ready(program)
        }
        Err(error) => {
            if error.kind() == ErrorKind::Compile {
                log!(warn, "kernels are not fused: {error}");
            }
            Readiness::Never(known.refusal.insert(error.to_string().into()).clone())
        }
    }
}
