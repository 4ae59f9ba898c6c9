//! The compiler of `usm`'s kernels: from the syntax tree of a twin to a finished kernel of `usm-ir`.
//!
//! This crate is internal and has no stable API; depend on `usm`.
//!
//! | Module | Job |
//! |---|---|
//! | `lower` | writes the IR of a kernel, with its calls inlined and a check wherever Rust has one |
//! | `pipeline` | lists the passes in order: start there |
//! | `passes` | each rewrites the kernel in one way |
//! | `assembly` | more passes, for a driver that takes PTX and optimises little |
//! | `workarounds` | more passes, each of which avoids one fault of a driver |
//! | `analysis` | each finds something out, for passes to use |
//! | `rewrite`, `pieces` | the tools with which passes change code |
//! | `cached` | keeps a translation for the next run of the program |
//! | `conditions` | what a translation takes for granted about a launch, which the host tests |
//!
//! `docs/internals/compiler.md` follows one kernel through all of it, and `docs/architecture.md` says
//! how to add a pass.
//!
//! # Words
//!
//! `usm-ir` explains the IR's own terms. These are used throughout this crate:
//!
//! | Word | Means |
//! |---|---|
//! | `b` | the kernel's [`Builder`](usm_ir::Builder), which holds its values and writes statements |
//! | round | one iteration of a loop |
//! | fault | the failure of a check, which would be a panic on the host |
//! | member | a work-item, as one of its work-group or sub-group |
//! | meeting | a barrier or a group operation, which all members have to reach. A kernel with one *waits*. |
//! | carry on | what a work-item does after a fault if the kernel waits: it still goes to each meeting |
//! | chain, link | kernels that are fused into one, and each of those kernels |
//! | bundle | the neighbouring work-items that one thread of a GPU runs |

#![forbid(unsafe_code)]

mod analysis;
mod assembly;
mod cached;
mod conditions;
mod context;
mod finish;
mod lower;
mod passes;
mod pieces;
mod pipeline;
mod report;
mod rewrite;
mod scoped;
mod team;
mod workarounds;

pub use cached::Store;
pub use conditions::{Conditions, Launch, Reading};
use context::Context;
pub use pipeline::translate;
use usm_ir::{Features, Kernel, Line};
use usm_language::chain::Code;
use usm_language::launch::Variant;

/// Is told of each step by its name, and can ask for the IR after it. The step `checks` gives a
/// report of the checks that remain instead.
pub type Observer<'a> = &'a dyn Fn(&str, &dyn Fn() -> String);

/// What to translate, and for what.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The kernel, or the kernels to fuse.
    pub code: &'a Code,
    /// The shape of its work-groups, and the forms of its arrays.
    pub variant: &'a Variant,
    /// What the device has.
    pub features: Features,
    /// Whether to optimise. If not, every check stays.
    pub optimises: bool,
    /// The launch that checks may be decided for. Without one, the translation suits every launch.
    pub launch: Option<Launch<'a>>,
    /// The readings of that launch that become constants.
    pub constants: &'a [Reading],
    /// Watches the steps.
    pub observer: Option<Observer<'a>>,
    /// Where an earlier run may have left the translation, and where to leave it.
    pub store: Option<&'a dyn Store>,
}

/// A translated kernel.
pub struct Translation {
    /// What an emitter takes.
    pub kernel: Kernel,
    /// Which launches may use it.
    pub conditions: Conditions,
    /// The [constants](Request::constants) that it has.
    pub constants: Vec<Reading>,
    /// The readings that would make it faster as constants too.
    pub worth_knowing: Vec<Reading>,
}

/// Why a kernel cannot be translated, in words for its author.
#[derive(Debug, thiserror::Error)]
#[error("{reason} (at {at})")]
pub struct Refusal {
    reason: String,
    at: Line,
    /// Whether the fault is the compiler's own, which the verifier found.
    pub is_defect: bool,
}

impl Refusal {
    fn new(reason: impl Into<String>, at: Line) -> Self {
        Self { reason: reason.into(), at, is_defect: false }
    }
}
