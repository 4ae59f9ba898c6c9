//! What a stream holds.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;
use usm_language::host::races::Extent;
use usm_language::launch::Arguments;
use usm_runtime::cpu;
use usm_runtime::driver::library::Product;
use usm_runtime::driver::{Location, Ticket};

use crate::kernels::Program;
use crate::products::multiply;

/// About what one core copies in a nanosecond, and what any operation costs.
const BYTES_PER_NANOSECOND: usize = 10;
const OVERHEAD: Duration = Duration::from_nanos(500);

#[expect(clippy::large_enum_variant, reason = "a box would cost every launch an allocation")]
pub(crate) enum Task {
    Await(Ticket),
    /// Starts the clock for a command.
    Time,
    /// Says what its pointers may lead to.
    Declare(Arc<[Extent]>),
    Work(Work),
    /// Ends the command with this number.
    Signal(u64),
}

#[expect(clippy::large_enum_variant, reason = "a box would cost every launch an allocation")]
pub(crate) enum Work {
    Copy { from: Location, to: Location, bytes: usize },
    Fill { to: Location, pattern: SmallVec<[u8; 16]>, bytes: usize },
    Launch(Arc<Program>, Arguments),
    Multiply(Product, [Location; 3]),
}

impl Task {
    /// How long it should take, if that is known.
    pub(crate) fn estimate(&self) -> Option<Duration> {
        let time = match self {
            Self::Time | Self::Declare(_) | Self::Signal(_) => return Some(Duration::ZERO),
            Self::Await(_) | Self::Work(Work::Multiply(..)) => return None,
            Self::Work(Work::Launch(program, arguments)) => program.estimate(arguments)?,
            Self::Work(Work::Copy { bytes, .. } | Work::Fill { bytes, .. }) => {
                Duration::from_nanos((bytes / BYTES_PER_NANOSECOND) as u64)
            }
        };
        Some(time.saturating_add(OVERHEAD))
    }

    /// Whether a thread of the user's may perform it.
    pub(crate) fn is_light(&self) -> bool {
        match self {
            Self::Work(Work::Launch(program, _)) => program.is_light,
            // The library keeps a buffer for each thread.
            Self::Work(Work::Multiply(..)) => false,
            _ => true,
        }
    }
}

impl Work {
    /// Returns each panic of a kernel, with the number of its fault record.
    ///
    /// # Safety
    ///
    /// Its memory and any fault records are allocated, and no conflicting access is unordered with it.
    pub(crate) unsafe fn perform(self, declared: &[Extent]) -> Vec<(usize, Box<dyn Any + Send>)> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Launch(program, arguments) => return program.run(&arguments, declared),
                Self::Copy { from, to, bytes } => cpu::copy_between(from, to, bytes),
                Self::Fill { to, pattern, bytes } => cpu::fill(cpu::bytes_mut(to, bytes), &pattern),
                Self::Multiply(product, matrices) => multiply(&product, matrices),
            }
        }
        Vec::new()
    }
}
