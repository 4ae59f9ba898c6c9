//! Which of its strategies the host may run a kernel by, and what the environment asks for.

use std::sync::LazyLock;

use usm_ir as ir;
use usm_language::chain::Code;
use usm_language::host::{Strategy, races};
use usm_language::twin::Parameter;
use usm_runtime::{Because, ErrorKind, Result};

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) checks_races: bool,
    /// The strategy to take wherever it is allowed.
    pub(crate) forced: Option<Strategy>,
}

fn read<T: Copy>(variable: &str, choices: &[(&str, T)], default: T) -> Result<T, String> {
    let text = std::env::var_os(variable).unwrap_or_default().to_string_lossy().into_owned();
    let found = choices.iter().find(|(name, _)| *name == text).map(|&(_, value)| value);
    found.or(text.is_empty().then_some(default)).ok_or_else(|| {
        let names = Vec::from_iter(choices.iter().map(|(name, _)| format!("`{name}`")));
        format!("{variable} is `{text}`; set it to {}", names.join(" or "))
    })
}

static SETTINGS: LazyLock<Result<Settings, String>> = LazyLock::new(|| {
    let strategies = [
        ("direct", Some(Strategy::Direct)),
        ("loops", Some(Strategy::Loops)),
        ("lockstep", Some(Strategy::Lockstep)),
    ];
    let forced = read("USM_HOST_STRATEGY", &strategies, None)?;
    let checks_races = read("USM_CHECK_RACES", &[("1", true), ("0", false)], false)?;
    if checks_races {
        races::switch_on();
    }
    Ok(Settings { checks_races, forced })
});

pub(crate) fn settings() -> Result<Settings> {
    SETTINGS.clone().map_err(|problem| ErrorKind::InvalidArgument.because(problem))
}

pub(crate) fn has(code: &Code, strategy: Strategy) -> bool {
    match code {
        Code::Kernel(entry) => (entry.has)(strategy),
        Code::Chain(chain) => chain.kernels().any(|entry| (entry.has)(strategy)),
    }
}

/// Whether the work-items have to give their values to a reduction in the same order in every run.
/// Integers give one result in any order. A chain keeps that order by itself, whatever its strategy.
pub(crate) fn keeps_order(code: &Code) -> bool {
    matches!(code, Code::Kernel(entry) if (entry.parameters)().iter().any(reduces_floats))
}

fn reduces_floats(parameter: &Parameter) -> bool {
    match parameter {
        Parameter::Reduction(ty, _) => ty.scalars().iter().any(|scalar| !scalar.is_integer()),
        Parameter::Record(_, fields) => fields.iter().any(reduces_floats),
        _ => false,
    }
}

/// Whether it is worth the compiler's time to prove a kernel's checks, so that it may run in
/// lockstep. That vectorises across a work-group, so it gains nothing for work-groups of one.
pub(crate) fn wants_proofs(code: &Code, group: [usize; 3]) -> bool {
    let is_wanted = |own: Settings| {
        !own.checks_races && own.forced.is_none_or(|forced| forced == Strategy::Lockstep)
    };
    settings().is_ok_and(is_wanted)
        && has(code, Strategy::Lockstep)
        && !(code.needs_groups() && group == [1; 3])
}

/// The strategies that a kernel may run by. The first is likely to be the fastest.
pub(crate) fn allowed(code: &Code, kernel: &ir::Kernel, settings: Settings) -> Vec<Strategy> {
    // A cut between two statements of a work-item could keep it from ever letting go of a lock.
    if kernel.hides_effects || kernel.may_spin || settings.forced == Some(Strategy::Direct) {
        return vec![Strategy::Direct];
    }
    if keeps_order(code) {
        return vec![Strategy::Loops];
    }
    // What it prints should come in the same order each time.
    let may_step =
        wants_proofs(code, kernel.group) && !kernel.can_fault && kernel.prints.is_empty();
    let stepping = [Strategy::Lockstep, Strategy::NarrowLockstep].into_iter().filter(|_| may_step);
    let has_local_memory = kernel.variables.iter().any(|own| own.space == ir::Space::Local);
    let by_rows = !has_local_memory
        && kernel.group[..2] != [1, 1]
        && kernel.prints.is_empty()
        && settings.forced != Some(Strategy::Loops);
    let all = stepping.chain(by_rows.then_some(Strategy::Rows));
    all.filter(|&own| has(code, own)).chain([Strategy::Loops]).collect()
}
