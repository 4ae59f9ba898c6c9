//! Choosing the kernel of a product, and the size of its tiles.

use super::kernels::{Problem, multiply_alone, multiply_tiles};
use super::share::pitch;
use crate::blas::Element;
use crate::blas::matrix::{Part, PartMut};
use crate::{CommandGroup, Device, DeviceKind, NdRange, Result, local};

/// A work-group is a square of members with this side.
const SIDE: usize = 16;
const MEMBERS: usize = SIDE * SIDE;

#[derive(Clone, Copy, PartialEq)]
struct Tiling {
    /// The side of the square of work-items that share a tile.
    side: usize,
    /// The sums of each.
    rows: usize,
    columns: usize,
    /// Its speed on a large product of `f32`, in percent of the best, on an H200.
    speed: usize,
}

const WIDE: Tiling = Tiling { side: SIDE, rows: 8, columns: 16, speed: 100 };
const LARGE: Tiling = Tiling { side: SIDE, rows: 8, columns: 8, speed: 94 };
const SMALL: Tiling = Tiling { side: SIDE, rows: 4, columns: 4, speed: 75 };

/// It is for a CPU, where barriers are slow, and for batches of tiny matrices.
const ALONE: Tiling = Tiling { side: 1, rows: 4, columns: 8, speed: 15 };

impl Tiling {
    /// The numbers of tiles for a result of some shape.
    fn tiles(self, [count, rows, columns]: [usize; 3]) -> [usize; 3] {
        [count, rows.div_ceil(self.side * self.rows), columns.div_ceil(self.side * self.columns)]
    }

    /// The lengths of the local memory for `a` and for `b`, which each have two panels there.
    fn local_lengths(self) -> [usize; 2] {
        [self.rows, self.columns].map(|lines| 2 * SIDE * pitch(SIDE, lines))
    }

    /// Whether a work-group with sums of so many bytes suits a device.
    fn suits(self, device: &Device, bytes: usize) -> bool {
        // Only CUDA is known to give a work-item 255 registers.
        let for_sums = if device.backend() == "cuda" { 512 } else { 128 };
        device.kind() == DeviceKind::Gpu
            && MEMBERS <= device.max_group_size()
            && self.rows * self.columns * bytes <= for_sums
            && self.local_lengths().iter().sum::<usize>() * bytes <= device.local_memory()
    }

    /// How long the busiest compute unit would take. Large tiles may leave units idle, or lie
    /// mostly outside the result.
    fn cost(self, device: &Device, shape: [usize; 3]) -> usize {
        let items = self.tiles(shape).iter().product::<usize>() * self.side * self.side;
        items.div_ceil(MEMBERS * device.compute_units()) * self.rows * self.columns * 1000
            / self.speed
    }
}

/// Lists the kernel of a product that is not empty. It `replaces` `c` if it writes all of that
/// part, and reads none of it.
pub(super) fn launch<T: Element, C: Element<Sum = T::Sum>>(
    group: &mut CommandGroup,
    problem: Problem<T::Sum>,
    [a, b]: [&Part<'_, T>; 2],
    c: &mut PartMut<'_, C>,
    replaces: bool,
) -> Result<()> {
    let (device, shape) = (group.queue.device(), problem.c.shape);
    let shared =
        [WIDE, LARGE, SMALL].into_iter().filter(|own| own.suits(device, size_of::<T::Sum>()));
    let best = shared.chain([ALONE]).min_by_key(|own| own.cost(device, shape)).unwrap_or(ALONE);
    let (tiles @ [count, down, across], [left, right]) =
        (best.tiles(shape), best.local_lengths().map(local));

    macro_rules! in_tiles {
        ($tiling:ident) => {
            multiply_tiles::<T, C, T::Sum, SIDE, { $tiling.rows }, { $tiling.columns }>(
                problem, a, b, c, left, right,
            )
        };
    }
    let call = match best {
        WIDE => in_tiles!(WIDE),
        LARGE => in_tiles!(LARGE),
        SMALL => in_tiles!(SMALL),
        _ => multiply_alone::<T, C, T::Sum, { ALONE.rows }, { ALONE.columns }>(problem, a, b, c),
    };
    let call = if replaces { call.replacing(&["c"]) } else { call };
    match best {
        ALONE => group.launch(tiles, call),
        _ => group.launch(NdRange::new([count, down, across * MEMBERS], [1, 1, MEMBERS]), call),
    }
}
