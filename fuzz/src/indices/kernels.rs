//! The generator's index kernels.

#![allow(warnings, unreachable_pub, arithmetic_overflow, unconditional_panic, clippy::all)]
#![allow(overflowing_literals)]

use usm::prelude::*;

use super::case::{Array, Case, Number, Role};
use super::store::make;

mod plain {
    use usm::Vec4;

    pub(super) use crate::indices::plain::Sum;
    use crate::indices::plain::{Atomics, Cell, Grid, Item, NdItem, local};

    include!(concat!(env!("OUT_DIR"), "/index_oracles.rs"));
}

include!(concat!(env!("OUT_DIR"), "/index_generated.rs"));
