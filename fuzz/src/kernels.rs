//! The generator's output.

#![allow(warnings, unreachable_pub, arithmetic_overflow, unconditional_panic, clippy::all)]
#![allow(overflowing_literals)]

use usm::prelude::*;

use crate::case::{CHUNK, Case, ITEMS};
use crate::fixtures::*;
use crate::idioms::*;
use crate::inputs::{GROUP, Row, Totals};
use crate::oracle::plain;

macro_rules! case {
    ($seed:literal, $module:ident, $source:literal) => {
        Case {
            seed: $seed,
            source: $source,
            oracle: |item, row, common, own, totals, hash| {
                Box::pin(plain::$module::random(item, row, common, own, totals, hash))
            },
            launch: |q, arrays| {
                let mut own = arrays.chunks.chunks_mut(CHUNK);
                let (totals, hashes) = (&mut arrays.totals, &mut arrays.hashes);
                let call = $module::random(&arrays.rows, &arrays.common, &mut own, totals, hashes);
                q.launch(NdRange::new([ITEMS], [GROUP]), call)
            },
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/generated.rs"));
