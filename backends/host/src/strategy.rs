//! Which of its strategies the host may run a kernel by, and what the environment asks for.

use std::sync::LazyLock;

use usm_ir::{self as ir, Atomic, Op, Statement};
use usm_language::chain::Code;
use usm_language::host::{Strategy, races};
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

fn has(code: &Code, strategy: Strategy) -> bool {
    match code {
        Code::Kernel(entry) => (entry.has)(strategy),
        Code::Chain(chain) => chain.kernels().any(|entry| (entry.has)(strategy)),
    }
}

/// Whether it is worth the compiler's time to prove a kernel's checks, so that it may run in lockstep.
/// That gains nothing without members to vectorise, or in a build that is not optimised.
pub(crate) fn wants_proofs(code: &Code, group: [usize; 3]) -> bool {
    let is_wanted = |own: Settings| match own.forced {
        _ if own.checks_races => false,
        Some(forced) => forced == Strategy::Lockstep,
        None => !cfg!(debug_assertions),
    };
    settings().is_ok_and(is_wanted)
        && has(code, Strategy::Lockstep)
        && !(code.needs_groups() && group == [1; 3])
}

/// Whether a work-item may spin until another has done something, as on a lock. A cut between two of that
/// one's statements could keep it from ever getting there.
fn may_spin(kernel: &ir::Kernel) -> bool {
    let op = |statement: &Statement| {
        if let Statement::Let(value) = statement { Some(kernel[*value].op) } else { None }
    };
    let signals = |own: &Statement| {
        matches!(own, Statement::Fence(_))
            || matches!(op(own), Some(Op::Atomic(Atomic::Swap | Atomic::CompareSwap)))
    };
    let listens =
        |own: &Statement| matches!(op(own), Some(Op::Atomic(_) | Op::Load { volatile: true }));
    let spins = |own: &Statement| {
        matches!(own, Statement::Loop(..))
            && own.contains(&listens)
            && !own.contains(&|inner| matches!(inner, Statement::Barrier { .. }))
    };
    let has = |test: &dyn Fn(&Statement) -> bool| kernel.body.iter().any(|own| own.contains(&test));
    has(&signals) && has(&spins)
}

/// The strategy for a kernel, and whether it may also run in lockstep.
pub(crate) fn allowed(code: &Code, kernel: &ir::Kernel, settings: Settings) -> (Strategy, bool) {
    if kernel.hides_effects || settings.forced == Some(Strategy::Direct) || may_spin(kernel) {
        return (Strategy::Direct, false);
    }
    // What it prints should come in the same order each time.
    (
        Strategy::Loops,
        wants_proofs(code, kernel.group) && !kernel.can_fault && kernel.prints.is_empty(),
    )
}
