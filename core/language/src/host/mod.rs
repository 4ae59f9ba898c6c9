//! Runs kernels on the host, as rustc has compiled them.
//!
//! | Module | Says |
//! |---|---|
//! | `parts`, `blocks` | how a launch, or a chain of them, is shared among threads |
//! | `run` | which code runs a part |
//! | `param` | what a work-item is given |
//! | `direct`, `meeting`, `exchange` | how the user's own function is called for each work-item |
//! | `combine` | how a group's values are reduced and scanned |
//! | `local`, `buffer` | where local memory and a thread's other storage come from |
//! | `loops` | what a kernel that is cut into loops over its work-items is written with |
//! | `races` | how `USM_CHECK_RACES` finds races |

mod blocks;
mod buffer;
pub(crate) mod combine;
mod direct;
pub(crate) mod exchange;
pub mod local;
pub mod loops;
pub(crate) mod meeting;
pub mod param;
mod parts;
pub mod races;
mod run;

use std::any::TypeId;

pub use param::Param;
pub use parts::{Parts, can_run_here};

use crate::launch::{Entry, Options};
use crate::twin::Function;
use loops::{Fails, Teams, Verdict};

/// Which code of a kernel runs its work-items. All give a kernel without races the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// The user's own function is called for each. If it is `async`, they are polled in turn.
    Direct,
    /// As `Direct`, but neighbouring work-groups take each of their rows together, so that arrays are read
    /// in long runs. The kernel must not wait, or have local memory.
    Rows,
    /// Each stretch between barriers is a loop over the work-group. A kernel that could not be cut
    /// runs directly. It must not [hide effects](usm_ir::Kernel::hides_effects).
    Loops,
    /// As `Loops`, but the work-items also take each round of a loop together, and indices are not
    /// checked. The compiler has to have proved that the launch cannot fault.
    Lockstep,
    /// As `Lockstep`, without AVX-512. LLVM's code for that is mostly faster, and now and then far slower.
    NarrowLockstep,
}

/// One kernel, with its generic parameters chosen. `#[kernel]` implements it.
///
/// # Safety
///
/// `twin` is the twin of the function that `call` calls, with the same parameters. `loops` and
/// `lockstep` do what that function does, if their verdict holds.
pub unsafe trait Kernel: Sized + 'static {
    /// Its name in the source.
    const NAME: &'static str;
    /// The names of its parameters.
    const PARAMETERS: &'static [&'static str];
    /// How it is compiled and run.
    const OPTIONS: Options;
    /// Why it has no code for [`Strategy::Lockstep`], if it has none. The text follows the word "it".
    const WHY_NO_LOCKSTEP: &'static str =
        "keeps a value across a loop or an `.await` that may borrow one of its variables";
    /// What the runtime knows it by.
    const ENTRY: &'static Entry = &Entry {
        name: Self::NAME,
        options: Self::OPTIONS,
        dimensions: Self::Params::DIMENSIONS,
        needs_groups: run::needs_groups::<Self>(),
        id: TypeId::of::<Self>,
        parameters: param::describe::<Self::Params>,
        twin: Self::twin,
        has: run::has::<Self>,
        why_uncut: run::why_uncut::<Self>,
        why_no_lockstep: Self::WHY_NO_LOCKSTEP,
        run: run::run::<Self>,
    };

    /// Its parameters, as nested pairs that end in `()`.
    type Params: Param;

    /// Builds its tree.
    fn twin() -> Function;

    /// Runs one work-item. Unless the kernel waits, it is over when this returns.
    fn call<'a>(arguments: <Self::Params as Param>::At<'a>) -> impl Future<Output = ()>;

    /// Runs some work-items as [`Strategy::Loops`] says.
    ///
    /// # Safety
    ///
    /// As for [`Entry::run`], and the verdict holds.
    unsafe fn loops(_: &<Self::Params as Param>::State, _: Teams<'_, Self>) -> impl Verdict {
        Fails
    }

    /// Runs some work-items as [`Strategy::Lockstep`] says.
    ///
    /// # Safety
    ///
    /// As for `loops`.
    unsafe fn lockstep(_: &<Self::Params as Param>::State, _: Teams<'_, Self>) -> impl Verdict {
        Fails
    }
}
