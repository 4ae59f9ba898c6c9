//! The names of the built-in methods, so that any other is refused when the kernel is compiled.

/// Stands for a name in a type.
pub struct Name<const HASH: u64>;

/// The FNV-1a hash of a name.
pub const fn hash(name: &str) -> u64 {
    let (mut hash, mut rest) = (0xcbf2_9ce4_8422_2325_u64, name.as_bytes());
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        rest = tail;
    }
    hash
}

/// The name of a built-in method.
pub trait Known {}

macro_rules! known {
    ($($name:ident)*) => {$(
        impl Known for Name<{ hash(stringify!($name)) }> {}
    )*};
}

// Numbers.
known!(min max clamp abs signum div_euclid rem_euclid clone into from cast then_some __rank __join);
// Integers.
known! {
    count_ones count_zeros leading_zeros trailing_zeros leading_ones trailing_ones
    rotate_left rotate_right swap_bytes reverse_bits pow mul_hi abs_diff unsigned_abs
    wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_neg wrapping_abs
    wrapping_shl wrapping_shr wrapping_pow wrapping_add_signed
    saturating_add saturating_sub saturating_mul saturating_div saturating_neg saturating_abs saturating_pow
    checked_add checked_sub checked_mul checked_div checked_rem
    overflowing_add overflowing_sub overflowing_mul
    is_positive is_negative is_power_of_two next_power_of_two ilog2
    div_ceil next_multiple_of is_multiple_of cast_signed cast_unsigned
}
// Floats.
known! {
    floor ceil round round_ties_even trunc fract recip copysign mul_add to_degrees to_radians
    sqrt rsqrt cbrt hypot powi powf exp exp2 exp_m1 ln log log2 log10 ln_1p erf erfc
    sin cos tan sin_cos asin acos atan atan2 sinh cosh tanh asinh acosh atanh
    is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative
    to_bits from_bits to_f32 to_f64 from_f32
}
// Slices and arrays, and what `for` goes over.
known! {
    len is_empty get get_mut first last swap fill copy_from_slice split_at split_at_mut contains
    iter iter_mut into_iter rev step_by enumerate zip take skip copied cloned
}
// `Option` and `Result`.
known!(is_some is_none is_ok is_err unwrap unwrap_or as_ref as_mut);
// Cells and pointers.
known! {
    set atomic load store compare_exchange as_cell read write addr is_null
    fetch_add fetch_sub fetch_min fetch_max fetch_and fetch_or fetch_xor fetch_nand
}
// Positions, groups, grids and reductions.
known! {
    id size global_id global_size local_id local_size group_id group_count sub_group
    barrier fence assume_uniform reduce inclusive_scan exclusive_scan broadcast any all
    shuffle shuffle_xor shuffle_up shuffle_down shape add update
}
