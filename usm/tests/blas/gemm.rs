//! Products of matrices.

use std::fmt::Debug;

use usm::blas::{Element, ProductIn, Real, gemm};
use usm::prelude::*;

use crate::support::{assert_holds, best, has_f64, host, noise, simulated, whole_numbers};

/// How a batch of matrices is kept in its array.
#[derive(Clone, Copy, Debug)]
struct Storage {
    shape: [usize; 3],
    is_transposed: bool,
    /// The rows and the columns that the array has before each matrix, and as many after it.
    margins: [usize; 2],
}

impl Storage {
    fn padded(self) -> [usize; 2] {
        [0, 1].map(|axis| self.shape[axis + 1] + 2 * self.margins[axis])
    }

    fn grid(self) -> [usize; 3] {
        let [rows, columns] = self.padded();
        if self.is_transposed {
            [self.shape[0], columns, rows]
        } else {
            [self.shape[0], rows, columns]
        }
    }

    fn len(self) -> usize {
        self.grid().iter().product()
    }

    fn range(self, axis: usize) -> std::ops::Range<usize> {
        self.margins[axis]..self.margins[axis] + self.shape[axis + 1]
    }

    fn index(self, matrix: usize, row: usize, column: usize) -> usize {
        let ([count, height, width], y, x) =
            (self.grid(), row + self.margins[0], column + self.margins[1]);
        let (y, x) = if self.is_transposed { (x, y) } else { (y, x) };
        (matrix % count * height + y) * width + x
    }

    fn indices(self) -> impl Iterator<Item = ([usize; 3], usize)> {
        let [count, rows, columns] = self.shape;
        (0..count * rows * columns).map(move |nth| {
            let at = [nth / (rows * columns), nth / columns % rows, nth % columns];
            (at, self.index(at[0], at[1], at[2]))
        })
    }

    /// Whole numbers in the matrices, and NaN around them.
    fn factor(self, seed: usize) -> Vec<f32> {
        let (mut all, numbers) = (vec![f32::NAN; self.len()], whole_numbers(seed, self.len()));
        self.indices().for_each(|(_, index)| all[index] = numbers[index]);
        all
    }
}

/// The view of a grid that a storage describes.
macro_rules! view {
    ($grid:expr, $storage:expr) => {
        match $storage.is_transposed {
            true => $grid.transposed().block($storage.range(0), $storage.range(1)),
            false => $grid.block($storage.range(0), $storage.range(1)),
        }
    };
}

#[derive(Clone, Copy, Debug)]
struct Case {
    storages: [Storage; 3],
    alpha: f32,
    beta: f32,
}

impl Case {
    /// The low three bits of `form` say which matrices are transposed. The rest is picked by it.
    fn new([rows, columns, depth]: [usize; 3], form: usize) -> Self {
        let pick = |what: usize, choices: usize| noise(form, what) % choices;
        let counts = [[1, 1, 1], [1, 1, 1], [1, 1, 1], [2, 2, 2], [1, 3, 3], [2, 1, 2]][pick(0, 6)];
        let shapes = [[rows, depth], [depth, columns], [rows, columns]];
        let storages = std::array::from_fn(|nth| Storage {
            shape: [counts[nth], shapes[nth][0], shapes[nth][1]],
            is_transposed: form >> nth & 1 == 1,
            margins: [[0, 0], [0, 0], [1, 0], [2, 3]][pick(1 + nth, 4)],
        });
        Self { storages, alpha: [1.0, -2.0, 0.5][pick(4, 3)], beta: [0.0, 1.0, -3.0][pick(5, 3)] }
    }

    /// Compares with the exact product, rounded once. What must not be read is NaN.
    fn check<T: Element + ProductIn<C>, C: Element<Sum = T::Sum> + PartialEq + Debug>(
        self,
        q: &Queue,
        (factor, result): Types<T, C>,
    ) {
        let Self { storages: [in_a, in_b, in_c], alpha, beta } = self;
        let (mut a, b, mut c) = (in_a.factor(1), in_b.factor(2), whole_numbers(3, in_c.len()));
        let mut expected = c.clone();
        for ([matrix, y, x], index) in in_c.indices() {
            let term = |k| a[in_a.index(matrix, y, k)] * b[in_b.index(matrix, k, x)];
            expected[index] = alpha * (0..in_a.shape[2]).map(term).sum::<f32>() + beta * c[index];
            if beta == 0.0 {
                c[index] = f32::NAN;
            }
        }
        if alpha == 0.0 {
            a.fill(f32::NAN);
        }

        let [a, b] = [a, b].map(|own| {
            DeviceArray::from_slice(q, &Vec::from_iter(own.into_iter().map(factor))).unwrap()
        });
        let [c, expected] = [c, expected].map(|own| Vec::from_iter(own.into_iter().map(result)));
        let mut c = DeviceArray::from_slice(q, &c).unwrap();
        let (a, b) = (view!(a.grid(in_a.grid()), in_a), view!(b.grid(in_b.grid()), in_b));
        let [alpha, beta] = [alpha, beta].map(Number::cast);
        gemm(q, alpha, &a, &b, beta, &mut view!(c.grid_mut(in_c.grid()), in_c)).unwrap();
        assert_holds(&c, &expected, self);
    }
}

/// What makes an element of a factor, and one of the result.
type Types<T, C> = (fn(f32) -> T, fn(f32) -> C);

const F32: Types<f32, f32> = (f32::from, f32::from);

/// Each extent is in turn just below, at and just above the ends of the tiles and of their steps.
fn sizes_round(tiles: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    let beside = move |nth: usize| [0, 1, 2].map(|axis| tiles[axis] - 1 + (nth + axis) % 3);
    let more = [2 * tiles[0] + 1, tiles[1] + 2, 3 * tiles[2] + 1];
    (0..3).map(beside).chain([more, [1, tiles[1] + 1, 1], [tiles[0] + 1, 1, 2]])
}

fn try_sizes(q: &Queue, sizes: impl IntoIterator<Item = [usize; 3]>) {
    for (nth, size) in sizes.into_iter().enumerate() {
        Case::new(size, 3 * nth).check(q, F32);
    }
}

#[test]
fn every_tile_of_the_kernel_is_right_round_its_ends() {
    let limits = [(256, 64 << 10), (256, 48 << 10), (256, 32 << 10), (64, 8 << 10)];
    let tiles = [[128, 256, 16], [128, 128, 16], [64, 64, 16], [4, 8, 2]];
    for ((members, local_memory), tiles) in limits.into_iter().zip(tiles) {
        let q = simulated(members, local_memory);
        try_sizes(&q, sizes_round(tiles));
        (0..8).for_each(|form| Case::new([tiles[0], tiles[1], 18], form).check(&q, F32));
    }
}

#[test]
fn the_best_device_and_the_host_are_right_round_the_ends_of_tiles() {
    for q in [best(false), best(true), host()] {
        try_sizes(&q, [[4, 8, 2], [64, 64, 16]].into_iter().flat_map(sizes_round));
        try_sizes(&q, [[5, 3, 1001], [1, 1, 1], [261, 197, 67]]);
    }
}

/// A GPU gets its largest tiles only if there is about one for each compute unit.
#[test]
fn products_that_fill_the_device_are_right() {
    let q = best(false);
    let side = q.device().compute_units().isqrt();
    for (form, [rows, columns]) in
        [[128, 256], [128, 128], [128, 256], [128, 128]].into_iter().enumerate()
    {
        let mut case = Case::new([side * rows - 1, side * columns - 3, 19], form);
        case.storages.iter_mut().for_each(|storage| storage.shape[0] = 1);
        case.check(&q, F32);
        if form == 1 {
            case.check(&q, (f16::from_f32, f16::from_f32));
            if has_f64(&q) {
                case.check(&q, (f64::from, f64::from));
            }
        }
    }
}

#[test]
fn transposes_blocks_and_batches_combine() {
    for q in [best(false), best(true), host()] {
        for size in [[19, 37, 21], [1, 5, 3], [5, 1, 3], [5, 3, 1]] {
            (0..32).for_each(|form| Case::new(size, form).check(&q, F32));
        }
    }
}

#[test]
fn halves_are_summed_in_f32_and_rounded_once() {
    for q in [best(false), best(true)] {
        for (form, size) in
            [[33, 17, 2001], [16, 24, 8], [3, 5, 7], [150, 260, 33]].into_iter().enumerate()
        {
            let case = Case::new(size, 5 * form);
            case.check(&q, (f16::from_f32, f16::from_f32));
            case.check(&q, (bf16::from_f32, f32::from));
        }
        let case = Case::new([9, 7, 3001], 1);
        case.check(&q, (bf16::from_f32, bf16::from_f32));
        case.check(&q, (f16::from_f32, f32::from));

        // A sum of `f16` values would stop growing at 2048.
        let ones = DeviceArray::from_slice(&q, &[f16::ONE; 8 * 5000]).unwrap();
        let (a, mut c) = (ones.grid([8, 5000]), DeviceArray::zeroed(&q, 64).unwrap());
        gemm(&q, 1.0, &a, &a.transposed(), 0.0, &mut c.grid_mut([8, 8])).unwrap();
        assert_holds(&c, &[f16::from_f32(5000.0); 64], "ones");
    }
}

#[test]
fn doubles_are_right() {
    for q in [best(false), best(true), host()].into_iter().filter(has_f64) {
        for (form, size) in [[33, 17, 41], [261, 197, 67], [3, 1, 2]].into_iter().enumerate() {
            Case::new(size, 3 * form).check(&q, (f64::from, f64::from));
        }
    }
}

/// The product with the identity has every digit, which TF32 or a narrower sum would not.
#[test]
fn no_digit_of_a_factor_is_lost() {
    fn check<T: Real>(q: &Queue) {
        const N: usize = 256;
        let odd = |i| T::ONE + T::EPSILON * T::cast(noise(0, i) % (1 << 20));
        let a = Vec::from_iter((0..N * N).map(odd));
        let one = Vec::from_iter((0..N * N).map(|i| T::cast(u8::from(i / N == i % N))));
        let [left, right, mut c] =
            [&a, &one, &one].map(|own| DeviceArray::from_slice(q, own).unwrap());
        gemm(q, T::ONE, &left.grid([N, N]), &right.grid([N, N]), T::ZERO, &mut c.grid_mut([N, N]))
            .unwrap();
        assert_holds(&c, &a, "the identity");
    }
    for q in [best(false), best(true)] {
        check::<f32>(&q);
        if has_f64(&q) {
            check::<f64>(&q);
        }
    }
}

#[test]
fn empty_matrices_and_an_alpha_of_zero_only_scale() {
    let q = best(true);
    for form in 0..16 {
        for size in [[0, 3, 2], [3, 0, 2], [3, 2, 0], [0, 0, 0]] {
            Case::new(size, form).check(&q, F32);
        }
        Case { alpha: 0.0, ..Case::new([3, 4, 5], form) }.check(&q, F32);
    }
    let mut none = Case::new([2, 2, 2], 0);
    none.storages.iter_mut().for_each(|storage| storage.shape[0] = 0);
    none.check(&q, F32);
}

#[test]
fn a_batch_may_have_more_matrices_than_a_launch_has_groups() {
    let mut case = Case::new([1, 2, 2], 0);
    case.storages
        .iter_mut()
        .for_each(|storage| (storage.shape[0], storage.margins) = (70_000, [0, 0]));
    case.check(&best(true), F32);
    case.check(&best(false), F32);
}
