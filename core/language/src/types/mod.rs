//! The types that kernels are written with. Their methods here are what the host runs.

mod atomic;
mod cell;
pub mod closure;
mod data;
mod grid;
mod group;
mod item;
mod number;
mod ptr;
mod reduction;
mod total;

pub use atomic::{AtomicNumber, AtomicRef};
pub(crate) use cell::Aligned;
pub use cell::{Cell, Fields, Shared};
pub use closure::Closure;
pub use data::{Data, as_bytes};
pub use grid::Grid;
pub use group::{GroupValue, SubGroup};
pub use half::{bf16, f16};
pub use item::{Item, NdItem, Strided};
pub use number::{Float, Int, MinMax, Number};
pub use ptr::Ptr;
pub use reduction::{Max, Min, Reducible, Sum};
pub(crate) use total::Total;
pub use usm_ir::{Combine, Scope};
