//! What `expand_maths` makes of the functions of floats.

use usm::prelude::*;
use usm_ir::{Kernel, Math, Op, Space, Statement, walk};

use crate::harness::{Launch, array, snapshot};

/// For a device that has estimates, and no library.
fn translated(call: Call<'_>, change: impl Fn(&mut Launch<'_>)) -> Kernel {
    let mut launch = Launch::new([1 << 20], call);
    launch.features.estimates = true;
    change(&mut launch);
    launch.translate().translation.kernel
}

fn count(kernel: &Kernel, is_counted: impl Fn(Op) -> bool) -> usize {
    let mut count = 0;
    walk(&kernel.body, &mut |statement| {
        count += usize::from(matches!(*statement, Statement::Let(x) if is_counted(kernel[x].op)));
    });
    count
}

/// How many functions are left that a GPU has no instruction for.
fn calls(kernel: &Kernel) -> usize {
    use Math::{Copysign, Fabs, Fma, Fmax, Fmin, MulHi, Trunc};
    count(kernel, |op| match op {
        Op::Math(math) => !matches!(math, Copysign | Fabs | Fma | Fmax | Fmin | MulHi | Trunc),
        _ => false,
    })
}

macro_rules! kernels {
    (|$x:ident, $y:ident| $($name:ident: $body:expr,)*) => {
        $(
            #[kernel]
            fn $name<T: Float>(both: &mut [T; 2]) {
                let ($x, $y) = (both[0], both[1]);
                *both = [$body, $y];
            }
        )*

        fn each<T: Float>(change: impl Fn(&mut Launch<'_>)) -> Vec<Kernel> {
            let mut both = array::<[T; 2]>(1 << 20);
            vec![$(translated($name(&mut both), &change)),*]
        }
    };
}

kernels! { |x, y|
    acos: x.acos(), acosh: x.acosh(), asin: x.asin(), asinh: x.asinh(), atan: x.atan(),
    atan2: x.atan2(y), atanh: x.atanh(), cbrt: x.cbrt(), cos: x.cos(), cosh: x.cosh(), erf: x.erf(),
    erfc: x.erfc(), exp: x.exp(), exp2: x.exp2(), exp_m1: x.exp_m1(), hypot: x.hypot(y), ln: x.ln(),
    ln_1p: x.ln_1p(), log10: x.log10(), log2: x.log2(), powf: x.powf(y), remainder: x % y,
    round: x.round(), rsqrt: x.rsqrt(), sin: x.sin(), sinh: x.sinh(), tan: x.tan(), tanh: x.tanh(),
}

#[test]
fn every_function_becomes_arithmetic_that_cannot_fault() {
    for optimises in [true, false] {
        let change = |launch: &mut Launch<'_>| launch.optimises = optimises;
        let (singles, doubles) = (each::<f32>(change), each::<f64>(change));
        assert!(singles.iter().all(|kernel| !kernel.needs.f64));
        for kernel in singles.iter().chain(&doubles) {
            assert_eq!((calls(kernel), kernel.can_fault), (0, false), "{kernel}");
            assert_eq!(kernel.loops, kernel.name == "remainder", "{kernel}");
            let mut variables = kernel.used_variables.iter().map(|&variable| &kernel[variable]);
            let has_array = variables.any(|own| own.space == Space::Private && own.ty.parts() > 2);
            assert!(!has_array, "{kernel}");
        }
    }
}

/// The snapshot shows what a change to the library costs.
#[test]
fn each_function_takes_the_operations_and_the_branches_that_are_on_record() {
    let cost = |kernel: &Kernel| {
        let is_arithmetic =
            |op| matches!(op, Op::Math(_) | Op::Binary(_) | Op::Select | Op::Estimate(_));
        let mut branches = 0;
        walk(&kernel.body, &mut |each| branches += usize::from(matches!(each, Statement::If(..))));
        // One of them tests the range.
        format!("{:4} {}", count(kernel, is_arithmetic), branches - 1)
    };
    let both = each::<f32>(|_| ()).into_iter().zip(each::<f64>(|_| ()));
    let rows = both
        .map(|(single, double)| format!("{:10}{}{}\n", single.name, cost(&single), cost(&double)));
    snapshot("maths.txt", &format!("           f32   f64\n{}", String::from_iter(rows)));
}

#[test]
fn a_sine_and_a_cosine_of_one_angle_share_their_reduction() {
    #[kernel]
    fn wave(x: &mut f32) {
        let (sin, cos) = x.sin_cos();
        *x = sin - cos;
    }

    for optimises in [true, false] {
        let kernel = translated(wave(&mut array(1 << 20)), |launch| launch.optimises = optimises);
        assert_eq!(count(&kernel, |op| op == Op::Math(Math::MulHi)), 1, "{kernel}");
    }
}

#[test]
fn a_short_kernel_is_bundled_however_long_its_functions_are() {
    #[kernel]
    fn long(x: &mut f32) {
        *x = x.sin().powf(x.tan());
    }

    assert_eq!(translated(long(&mut array(1 << 20)), |launch| launch.may_bundle = true).bundle, 4);
}

#[kernel(fast_math)]
fn hasty(x: &mut f32) {
    *x = x.exp().exp2().ln().log2().log10().sin().cos().tan().rsqrt().tanh().powf(*x);
}

#[test]
fn fast_math_takes_the_bare_estimates() {
    let kernel = translated(hasty(&mut array(1 << 20)), |_| ());
    assert_eq!(count(&kernel, |op| matches!(op, Op::Estimate(_))), 15, "{kernel}");
    assert_eq!((calls(&kernel), count(&kernel, |op| op == Op::Select)), (0, 0), "{kernel}");
}

#[test]
fn a_driver_keeps_its_own_functions_only_for_fast_math_or_inexact_arithmetic() {
    let with_library = |exact_f32| {
        move |launch: &mut Launch<'_>| {
            let features = &mut launch.features;
            (features.estimates, features.loose_maths) = (false, true);
            features.exact_f32 = exact_f32;
        }
    };
    let (mut singles, mut doubles) = (array::<[f32; 2]>(1 << 20), array::<[f64; 2]>(1 << 20));
    assert_eq!(calls(&translated(exp(&mut singles), with_library(true))), 0);
    assert_eq!(calls(&translated(exp(&mut singles), with_library(false))), 1);
    assert_eq!(calls(&translated(exp(&mut doubles), with_library(false))), 0);
    assert_eq!(calls(&translated(hasty(&mut array(1 << 20)), with_library(true))), 11);
}
