//! Runs the user's own function on the host.
//!
//! Nothing here rests on the twin. A kernel is called through [`Kernel::call`], whose parameters
//! are spelt in this module's types and live only for the call.

mod blocks;
pub(crate) mod exchange;
pub(crate) mod meeting;
pub mod param;
mod parts;
mod run;

use std::any::TypeId;

pub use param::Param;
pub use parts::Parts;

use crate::launch::{Entry, Options};
use crate::twin::Function;

/// One kernel, with its generic parameters chosen. `#[kernel]` implements it.
///
/// # Safety
///
/// `twin` is the twin of the function that `call` calls, with the same parameters.
pub unsafe trait Kernel: Sized + 'static {
    /// Its name in the source.
    const NAME: &'static str;
    /// How it is compiled and run.
    const OPTIONS: Options;
    /// What the runtime knows it by.
    const ENTRY: &'static Entry = &Entry {
        name: Self::NAME,
        options: Self::OPTIONS,
        dimensions: Self::Params::DIMENSIONS,
        needs_groups: Self::Params::NEEDS_GROUPS || Self::OPTIONS.waits,
        id: TypeId::of::<Self>,
        parameters: param::describe::<Self::Params>,
        twin: Self::twin,
        run: run::run::<Self>,
    };

    /// Its parameters, as nested pairs that end in `()`.
    type Params: Param;

    /// Builds its tree.
    fn twin() -> Function;

    /// Runs one work-item. Unless the kernel waits, it is over when this returns.
    fn call<'a>(arguments: <Self::Params as Param>::At<'a>) -> impl Future<Output = ()>;
}
