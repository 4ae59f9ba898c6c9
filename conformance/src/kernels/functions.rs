//! Functions, methods, operators, generics and structs, and what cannot be translated.

use std::ops::{Add, Deref, MulAssign, Neg};

use usm::prelude::*;

use crate::support::{expect_refusal, output_of, same_as_rust};

cases! {
    free_functions, a_generic_assignment_finds_its_place_first, methods_and_operators, vectors,
    one_function_serves_every_memory,
    structs_have_the_hosts_layout,
    recursion_is_refused,
    a_function_that_hides_a_marked_one_is_refused,
    a_field_behind_deref_is_refused,
    a_reference_into_two_memories_is_refused,
    a_renamed_variant_is_refused,
    variants_that_have_swapped_names_are_refused,
    a_bound_that_may_hide_into_is_refused,
    a_function_that_hides_some_is_refused,
    changing_a_table_is_refused,
}

mod geometry {
    use usm::prelude::*;

    #[function]
    pub(super) fn power<T: Number, const N: usize>(base: T) -> T {
        let mut result = T::ONE;
        for _ in 0..N {
            result *= base;
        }
        result
    }

    #[function]
    pub(super) fn larger<'a, T: Number>(a: &'a mut T, b: &'a mut T) -> &'a mut T {
        if *a > *b { a } else { b }
    }

    /// The name of a private field is not in sight outside this module.
    #[derive(Clone, Copy, Data)]
    #[repr(C)]
    pub(super) struct Wrapper {
        x: f32,
        pub(super) inner: Vec2<f32>,
    }
}

use geometry::{Wrapper, larger as greater};

#[function]
fn halved(x: u32) -> Option<u32> {
    x.is_multiple_of(2).then_some(x / 2)
}

#[function]
fn quartered(x: u32) -> Option<u32> {
    halved(halved(x)?)
}

#[function]
fn total(values: &[u32]) -> u32 {
    let mut sum = 0;
    for value in values {
        if *value == 13 {
            return 13;
        }
        sum += value;
    }
    sum
}

#[function]
fn add_and_move_on<T: Number>(value: T) -> [T; 3] {
    let (mut values, mut i) = ([T::ZERO; 3], 0);
    values[i] += {
        i = 2;
        value
    };
    values[i] += T::ONE;
    values
}

#[derive(Clone, Copy, Debug, Data)]
#[repr(C)]
struct Complex<T> {
    re: T,
    im: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[repr(transparent)]
struct Metres(i32);

#[function]
impl<T: Number> Complex<T> {
    const UNIT: Self = Self { re: T::ZERO, im: T::ONE };

    fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    /// Has the name of a built-in method.
    fn abs(&self) -> T {
        self.re.max(self.im)
    }

    fn part(&mut self, real: bool) -> &mut T {
        if real { &mut self.re } else { &mut self.im }
    }

    fn scaled<const BY: u8>(mut self) -> Self {
        self.re *= T::cast(BY);
        self
    }
}

#[function]
impl<T: Number> Add for Complex<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

#[function]
impl<T: Number> MulAssign for Complex<T> {
    fn mul_assign(&mut self, Self { re, im }: Self) {
        *self = Complex { re: self.re * re - self.im * im, im: self.re * im + self.im * re };
    }
}

#[function]
impl Neg for Metres {
    type Output = i32;

    fn neg(self) -> i32 {
        let Metres(length) = self;
        -length
    }
}

trait Area {
    fn area(&self) -> i32;
}

#[function]
impl Area for Metres {
    fn area(&self) -> i32 {
        self.0 * self.0
    }
}

same_as_rust! {
    fn free_functions(x: u32) -> [u32; 4] {
        let (mut a, mut b) = (x, 30);
        *greater(&mut a, &mut b) += 100;
        [a, geometry::power::<_, 3>(b) + geometry::power::<f32, 2>(1.5) as u32, quartered(x).unwrap_or(99), total(&[1, x, 2])]
    }

    fn a_generic_assignment_finds_its_place_first(x: u32) -> [u32; 3] {
        add_and_move_on(x)
    }

    fn methods_and_operators(x: u32) -> [i32; 6] {
        let mut z = Complex::new(x as i32, 3) + Complex { re: 1, ..Complex::UNIT };
        z *= z.scaled::<2>();
        *z.part(x < 20) -= 1;
        let (borrowed, length) = (&&z, Metres(x as i32));
        [z.re, z.im, borrowed.abs(), Complex::abs(&z), -length, length.area()]
    }

    fn vectors(x: u32) -> [f32; 12] {
        let a = Vec3::new(x as f32, 1.5, -2.0);
        let mut b = 2.0 * a.cross(Vec3::from_array([1.0, 2.0, 4.0])) - Vec3::splat(0.1) / 4.0;
        b *= -a;
        b += 1.0;
        let c = (Vec4::new(1, 2, 3, x) * Vec4::splat(2)).min(Vec4::splat(9)).max(Vec4::ZERO);
        let d = Vec2::new(3.0, 4.0);
        let ([i, j, k], same) = (b.to_array(), (a == a * 1.0) as u8 + 2 * (c != Vec4::new(2, 4, 6, 9)) as u8);
        [i, j, k, a.dot(b), c.x as f32, c.y as f32, c.z as f32, c.w as f32, d.length(), (d * 4.0).normalize().y.round(), same as f32, 0.0]
    }
}

fn one_function_serves_every_memory(q: &Queue) -> usm::Result<()> {
    #[function]
    fn bump(cells: &[Cell<u32>], at: usize) -> u32 {
        cells[at].set(cells[at].get() + 1);
        cells[at].get()
    }

    #[kernel]
    fn mix(item: NdItem, global: &[u32], first: &[Cell<u32>], second: &[Cell<u32>], out: &mut u32) {
        const TABLE: [u32; 10] = [1; 10];
        let [i] = item.local_id();
        first[i].set(10);
        second[i].set(20);
        *out =
            total(global) + total(&TABLE) + total(&[100, 200]) + bump(first, i) + bump(second, i);
    }

    let (global, mut cells) =
        (DeviceArray::from_slice(q, &[1000, 2000])?, DeviceArray::zeroed(q, 4)?);
    let range = NdRange::new([4], [4]);
    assert_eq!(output_of!(q, range, 4, |out| mix(&global, &mut cells, local(4), out)), [3342; 4]);
    assert_eq!(cells.to_vec()?, [11; 4]);
    assert_eq!(output_of!(q, range, 4, |out| mix(&global, local(4), &mut cells, out)), [3342; 4]);
    assert_eq!(cells.to_vec()?, [21; 4]);
    Ok(())
}

fn structs_have_the_hosts_layout(q: &Queue) -> usm::Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Data)]
    #[repr(C, align(16))]
    struct Aligned {
        point: [f32; 3],
        tag: [u8; 2],
        half: f16,
    }

    #[derive(Clone, Copy, Debug, PartialEq, Data)]
    #[repr(C)]
    struct Nested {
        id: u64,
        length: Metres,
        small: [i16; 2],
        inner: [Aligned; 2],
    }

    #[kernel]
    fn merge(by_value: Nested, element: &Nested, cells: &[Cell<Nested>], out: &mut Nested) {
        *out = Nested {
            id: element.id + by_value.id,
            inner: [by_value.inner[1], element.inner[0]],
            ..*element
        };
        out.inner[0].point[2] += 1.0;
        cells[element.id as usize].set(*out);
    }

    let aligned =
        |n: u8| Aligned { point: [n.into(), 0.5, -1.0], tag: [n, 255], half: f16::cast(n) };
    let nested = |n: u8| Nested {
        id: n.into(),
        length: Metres(-7),
        small: [-1, n.into()],
        inner: [aligned(n), aligned(n + 1)],
    };
    let (input, mut cells) =
        (DeviceArray::from_slice(q, &[0, 1, 2].map(nested))?, DeviceArray::zeroed(q, 3)?);
    let first = Aligned { point: [51.0, 0.5, 0.0], ..aligned(51) };
    let expected = [0, 1, 2].map(|n| Nested {
        id: 50 + u64::from(n),
        inner: [first, aligned(n)],
        ..nested(n)
    });
    assert_eq!(output_of!(q, 3, 3, |out| merge(nested(50), &input, &mut cells, out)), expected);
    assert_eq!(cells.to_vec()?, expected);
    Ok(())
}

fn recursion_is_refused(q: &Queue) -> usm::Result<()> {
    #[function]
    fn even(n: u32) -> bool {
        n == 0 || odd(n - 1)
    }

    #[function]
    fn odd(n: u32) -> bool {
        n != 0 && even(n - 1)
    }

    #[kernel]
    fn parity(n: u32) {
        assert!(even(n));
    }

    expect_refusal(q, parity(4), &["`even` calls itself"])
}

fn a_function_that_hides_a_marked_one_is_refused(q: &Queue) -> usm::Result<()> {
    fn halved(_: u32) -> Option<u32> {
        None
    }

    #[kernel]
    fn halve(n: u32) {
        assert!(halved(n).is_some());
    }

    expect_refusal(q, halve(4), &["`halved` here is not the function"])
}

impl Deref for Wrapper {
    type Target = Vec2<f32>;

    fn deref(&self) -> &Vec2<f32> {
        &self.inner
    }
}

fn a_field_behind_deref_is_refused(q: &Queue) -> usm::Result<()> {
    #[kernel]
    fn look(wrapper: &Wrapper) {
        assert!(wrapper.x == 0.0);
    }

    expect_refusal(q, look(&DeviceArray::zeroed(q, 1)?), &["`x`", "Deref"])
}

fn a_renamed_variant_is_refused(q: &Queue) -> usm::Result<()> {
    use Option::Some as Just;

    #[kernel]
    fn look(n: u32) {
        if let Just(half) = self::halved(n) {
            assert!(half > 0);
        }
    }

    expect_refusal(q, look(4), &["`Option` by their own names", "Just`"])
}

fn variants_that_have_swapped_names_are_refused(q: &Queue) -> usm::Result<()> {
    use std::ops::ControlFlow::{self, Break as Continue, Continue as Break};

    #[kernel]
    fn look(n: u32) {
        match ControlFlow::<u32, u32>::Break(n) {
            Continue(_) => {}
            Break(_) => panic!(),
        }
    }

    expect_refusal(q, look(4), &["by their own names"])
}

fn a_bound_that_may_hide_into_is_refused(q: &Queue) -> usm::Result<()> {
    trait Mine {
        fn into(self) -> Self;
    }

    impl Mine for u32 {
        fn into(self) -> Self {
            0
        }
    }

    #[kernel]
    fn convert<T: Number + Mine>(n: T) {
        let same: T = n.into();
        assert!(same == T::ZERO);
    }

    expect_refusal(q, convert(4), &["`into`", "U::from(x)"])
}

fn a_function_that_hides_some_is_refused(q: &Queue) -> usm::Result<()> {
    #[expect(non_snake_case, reason = "that is the mistake")]
    fn Some(_: u32) -> Option<u32> {
        None
    }

    #[kernel]
    fn wrap(n: u32) {
        assert!(Some(n).is_none());
    }

    expect_refusal(q, wrap(4), &["`Some` is not available"])
}

fn changing_a_table_is_refused(q: &Queue) -> usm::Result<()> {
    #[kernel]
    #[expect(const_item_mutation, reason = "that is the mistake")]
    fn change(i: usize) {
        const TABLE: [u32; 16] = [1; 16];
        let table = &mut TABLE;
        table[i] = 7;
    }

    expect_refusal(q, change(4), &["constant table"])
}

fn a_reference_into_two_memories_is_refused(q: &Queue) -> usm::Result<()> {
    #[kernel]
    fn choose(global: &mut u32) {
        let mut private = 0;
        *greater(global, &mut private) = 1;
    }

    expect_refusal(q, choose(&mut DeviceArray::zeroed(q, 1)?), &["private, local, global"])
}
