//! What the host writes for `USM_DUMP`: a kernel's strategies, and what runs as futures.

use std::sync::{Mutex, PoisonError};

use usm_ir as ir;
use usm_language::chain::Code;
use usm_language::host::Strategy;
use usm_language::host::loops::{Uncut, take_uncut};
use usm_runtime::cache;

use crate::strategy::{Settings, has, keeps_order};

/// The dump of one kernel.
pub(crate) struct Dump {
    kernel: &'static str,
    told: Mutex<Vec<Uncut>>,
}

/// Why a kernel runs directly even if it has been cut. The text follows the word "it".
fn why_direct(kernel: &ir::Kernel, settings: Settings, is_watched: bool) -> Option<&'static str> {
    Some(match () {
        () if is_watched => "is watched by `USM_CHECK_RACES`",
        () if settings.forced == Some(Strategy::Direct) => {
            "is told to run directly by `USM_HOST_STRATEGY`"
        }
        () if kernel.may_spin => "may spin while it waits for another work-item",
        () if kernel.hides_effects => {
            "uses a `std::cell::Cell`, or calls a function that is not `async` and that prints, \
             follows a `Ptr` or declares local memory"
        }
        () => return None,
    })
}

/// Why a kernel may not run in lockstep. The text follows the word "it".
fn why_no_lockstep(
    code: &Code,
    kernel: &ir::Kernel,
    settings: Settings,
    is_watched: bool,
) -> &'static str {
    why_direct(kernel, settings, is_watched || settings.checks_races).unwrap_or_else(|| match () {
        () if settings.forced == Some(Strategy::Loops) => "is told not to by `USM_HOST_STRATEGY`",
        () if keeps_order(code) => "reduces floats, which it has to take in one order",
        () if !has(code, Strategy::Lockstep) => code.entry().why_no_lockstep,
        () if code.needs_groups() && kernel.group == [1; 3] => "has work-groups of one work-item",
        () if !kernel.prints.is_empty() => "prints",
        () => "has a check that remains, which the `.checks` file names",
    })
}

impl Dump {
    /// Writes what is known before a kernel runs by these strategies, if a dump is wanted.
    /// `is_watched` says whether the race detector runs it.
    pub(crate) fn begin(
        code: &Code,
        kernel: &ir::Kernel,
        settings: Settings,
        strategies: &[Strategy],
        is_watched: bool,
    ) -> Option<Self> {
        if !cache::is_dumping() {
            return None;
        }
        let mut names = Vec::from_iter(strategies.iter().map(|&strategy| match strategy {
            _ if is_watched => "direct",
            Strategy::Lockstep | Strategy::NarrowLockstep => "lockstep",
            Strategy::Rows => "rows",
            Strategy::Loops if has(code, strategy) => "loops",
            Strategy::Loops | Strategy::Direct => "direct",
        }));
        names.dedup();
        cache::dump(kernel.name, "strategies", || {
            let mut text = format!("Strategies: {}.\n", names.join(", "));
            if !names.contains(&"lockstep") {
                let reason = why_no_lockstep(code, kernel, settings, is_watched);
                text += &format!("It cannot run in lockstep, because it {reason}.\n");
            }
            text.into()
        });

        let dump = Self { kernel: kernel.name, told: Mutex::default() };
        let entries = match code {
            Code::Kernel(entry) => vec![*entry],
            Code::Chain(chain) => chain.kernels().collect(),
        };
        for entry in entries.into_iter().filter(|entry| entry.options.waits) {
            if let Some(reason) = (entry.why_uncut)().or(why_direct(kernel, settings, is_watched)) {
                dump.tell(Uncut { name: entry.name, reason });
            }
        }
        Some(dump)
    }

    /// Writes which functions ran as futures in the part that this thread has just run.
    pub(crate) fn after_part(&self) {
        take_uncut().into_iter().for_each(|uncut| self.tell(uncut));
    }

    fn tell(&self, uncut @ Uncut { name, reason }: Uncut) {
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        if !told.contains(&uncut) {
            told.push(uncut);
            cache::dump(self.kernel, "futures", || {
                format!("`{name}` runs as futures, because it {reason}.\n").into()
            });
        }
    }
}
