#![doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
#![deny(missing_debug_implementations, clippy::missing_errors_doc, clippy::missing_panics_doc)]

// The macros write `::usm::` paths, here as in a user's crate.
extern crate self as usm;

pub mod algorithms;
mod array;
pub mod blas;
mod call;
mod command;
mod device;
mod event;
mod group;
pub mod interop;
mod macros;
pub mod mapping;
#[cfg(feature = "mpi")]
pub mod mpi;
mod queue;
mod queue_or_group;
pub mod random;
mod range;
pub mod raw;
mod registry;
mod rounding;
mod selector;
mod task;
mod vector;

pub use array::{
    Array, AtomicArray, ChunksMut, DeviceArray, GridMut, GridRef, HostArray, Input, Output,
    ReadGuard, Reshape, ReshapeMut, SharedArray, Slice, SliceMut, WriteGuard, kind,
};
pub use call::{Call, Local, local};
pub use command::Command;
pub use device::{Absence, Capability, Device, PendingBlock};
pub use event::{Event, Gate};
pub use group::{CommandGroup, Recording};
pub use macros::{Args, Data, closure, function, kernel, kernel_type};
pub use queue::{Queue, QueueBuilder};
pub use queue_or_group::QueueOrGroup;
pub use range::{LaunchRange, NdRange};
pub use rounding::{Rounding, convert};
pub use task::{TaskArrays, TaskSlices};
pub use usm_language::types::{
    AtomicNumber, AtomicRef, Cell, Closure, Combine, Data, Float, Grid, GroupValue, Int, Item, Max,
    Min, MinMax, NdItem, Number, Ptr, Reducible, Scope, Strided, SubGroup, Sum, bf16, f16,
};
pub use usm_runtime::{
    Advice, DeviceKind, Error, ErrorKind, HostMemoryUsage, MemoryUsage, Result, Statistics,
};
pub use vector::{Vec2, Vec3, Vec4};

/// Compiles and runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/algorithms.md")]
#[doc = include_str!("../../docs/blas.md")]
#[doc = include_str!("../../docs/devices.md")]
#[doc = include_str!("../../docs/fusion.md")]
#[doc = include_str!("../../docs/host.md")]
#[doc = include_str!("../../docs/interop.md")]
#[doc = include_str!("../../docs/kernels.md")]
#[doc = include_str!("../../docs/language.md")]
#[doc = include_str!("../../docs/mapping.md")]
#[doc = include_str!("../../docs/memory.md")]
#[doc = include_str!("../../docs/porting.md")]
#[doc = include_str!("../../docs/random.md")]
#[doc = include_str!("../../docs/raw.md")]
#[doc = include_str!("../../docs/scheduling.md")]
#[doc = include_str!("../../docs/troubleshooting.md")]
#[doc = include_str!("../../docs/tuning.md")]
#[doc = include_str!("../../docs/work-groups.md")]
struct Manual;

/// All that a program usually needs: `use usm::prelude::*;`.
pub mod prelude {
    pub use crate::{
        Advice, Args, Array, AtomicArray, AtomicNumber, Call, Capability, Cell, Closure, Combine,
        Data, Device, DeviceArray, DeviceKind, ErrorKind, Event, Float, Gate, Grid, HostArray,
        Input, Int, Item, Local, Max, Min, NdItem, NdRange, Number, Output, Ptr, Queue, Recording,
        Reshape, ReshapeMut, Scope, SharedArray, SubGroup, Sum, Vec2, Vec3, Vec4, bf16, closure,
        f16, function, kernel, kernel_type, local,
    };
}

/// What the macros' output is written with. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use usm_language::host::local::local_array;
    pub use usm_language::host::{Kernel, Param, loops, param};
    pub use usm_language::launch::Options;
    pub use usm_language::map_as_data;
    pub use usm_language::twin::generated::*;
    pub use usm_language::types::Fields as CellFields;
    pub use usm_language::types::closure;

    pub use usm_runtime::panic_message;
    pub use usm_runtime::system::available_memory;

    pub use crate::algorithms::manner::{Manner, in_manner};
    pub use crate::array::{Elements, ElementsMut, Shareable};
    pub use crate::call::{Argument, Arguments, CallBuilder, View, unwrap_call};
    pub use crate::device::device_on;
    pub use crate::queue::fusing_eagerly;

    /// As [`std_macros`], for `local!`.
    pub mod own_macros {
        pub use crate::local;
    }
}
