//! Code that Rust calls though the body does not name it runs on the device too, or is refused.

use usm::prelude::*;

use crate::support::{expect_refusal, same_as_rust};

cases! {
    a_question_mark_widens_a_number, a_derived_clone_copies,
    a_question_mark_calls_from, a_hand_written_clone_is_refused,
    a_coercion_through_deref_is_refused,
    a_coercion_to_the_type_of_another_value_is_refused, a_tuple_and_a_slice_are_coerced,
    a_private_field_is_refused_beside_a_deref,
}

mod parse {
    #[derive(Clone, Copy, usm::Data)]
    #[repr(C)]
    pub(super) struct Error(pub(super) u32);
}

/// It has the name and the shape of [`parse::Error`].
#[derive(Clone)]
// The attributes may be apart.
#[derive(Copy, Data)]
#[repr(C)]
struct Error(pub u32);

#[function]
impl From<parse::Error> for Error {
    fn from(error: parse::Error) -> Self {
        Self(error.0 + 100)
    }
}

impl std::ops::Deref for Error {
    type Target = parse::Error;

    fn deref(&self) -> &parse::Error {
        &parse::Error(100)
    }
}

/* Not this:
#[derive(Clone)]
*/
#[derive(Copy, Data)]
#[repr(C)]
struct Counted(u32);

#[expect(clippy::non_canonical_clone_impl, reason = "that is the trap")]
impl Clone for Counted {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

#[function]
fn widened(x: u32) -> Result<u32, i64> {
    let narrow: Result<u32, i8> = if x < 30 { Ok(x) } else { Err(-(x as i8)) };
    Ok(narrow? + 1)
}

same_as_rust! {
    fn a_question_mark_widens_a_number(x: u32) -> i64 {
        match widened(x) {
            Ok(value) => value.into(),
            Err(error) => error,
        }
    }

    fn a_derived_clone_copies(x: u32) -> u32 {
        let mut errors = [Error(0); 3];
        errors.fill(Error(x));
        errors.first().cloned().unwrap().0 + errors[2].0
    }
}

#[function]
fn pass_on(result: Result<u32, parse::Error>) -> Result<u32, Error> {
    Ok(result? + 1)
}

same_as_rust! {
    fn a_question_mark_calls_from(x: u32) -> u32 {
        pass_on(if x < 30 { Ok(x) } else { Err(parse::Error(x)) }).unwrap_or_else(|error| error.0)
    }
}

fn a_hand_written_clone_is_refused(q: &Queue) -> usm::Result<()> {
    #[kernel]
    fn fill(value: Counted) {
        [value; 2].fill(value);
    }

    #[kernel]
    fn first(values: [Counted; 2]) {
        assert!(values.first().cloned().is_some());
    }

    #[kernel]
    fn each(values: [Counted; 2]) {
        for value in values.iter().cloned().rev() {
            assert!(value.0 > 0);
        }
    }

    #[kernel]
    fn inside(value: Counted) {
        assert!(Some(value).clone().is_some());
    }

    let calls =
        [fill(Counted(1)), first([Counted(1); 2]), each([Counted(1); 2]), inside(Counted(1))];
    calls.into_iter().try_for_each(|call| expect_refusal(q, call, &["`Clone` of `Counted`"]))
}

fn a_coercion_through_deref_is_refused(q: &Queue) -> usm::Result<()> {
    #[kernel]
    fn look(error: Error) {
        let inner: &parse::Error = &error;
        assert!(inner.0 == 100);
    }

    expect_refusal(q, look(Error(1)), &["coercion"])
}

fn a_coercion_to_the_type_of_another_value_is_refused(q: &Queue) -> usm::Result<()> {
    #[function]
    fn missing<'a>() -> &'a parse::Error {
        panic!("there is none")
    }

    #[kernel]
    fn branch(error: Error) {
        let inner = if error.0 == 0 { missing() } else { &error };
        assert!(inner.0 == 100);
    }

    #[kernel]
    fn looped(error: Error) {
        let inner = loop {
            if error.0 == 0 {
                break missing();
            } else if error.0 > 0 {
                break &error;
            }
        };
        assert!(inner.0 == 100);
    }

    #[kernel]
    fn later(error: Error) {
        let (inner, expected): (&parse::Error, u32);
        (inner, expected) = (&error, 100);
        assert!(inner.0 == expected);
    }

    let calls = [branch(Error(1)), looped(Error(1)), later(Error(1))];
    calls.into_iter().try_for_each(|call| expect_refusal(q, call, &["coercion"]))
}

macro_rules! passed_on {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        struct $name(u32);
    };
}

passed_on!(
    #[derive(Clone, Copy, Data)]
    #[repr(C)]
    Made
);

#[function]
fn total<const N: usize>(values: Option<&[u32; N]>, into: Option<&mut u32>) -> u32 {
    let mut sum = 0;
    if let Some(values) = values {
        for value in values {
            sum += value;
        }
    }
    if let Some(into) = into {
        *into = sum;
    }
    sum
}

same_as_rust! {
    fn a_tuple_and_a_slice_are_coerced(x: u32) -> u32 {
        let mut made = [Made(0); 2];
        made.fill(Made(x));
        let (values, mut sum): (&[u32], u32) = (&[x, 2, 3], total::<0>(None, None));
        #[allow(clippy::into_iter_on_ref)]
        for value in values[1..].into_iter() {
            sum += value;
        }
        sum + made[1].0 + total(Some(&[x, x]), None)
    }
}

mod twice {
    #[derive(Clone, Copy, usm::Data)]
    #[repr(C)]
    pub(super) struct Outer(u32);

    impl std::ops::Deref for Outer {
        type Target = super::parse::Error;

        fn deref(&self) -> &Self::Target {
            &super::parse::Error(100)
        }
    }
}

fn a_private_field_is_refused_beside_a_deref(q: &Queue) -> usm::Result<()> {
    // It has the same path as the module above, and sees none of its private fields.
    mod twice {
        #[usm::kernel]
        pub(super) fn look(outer: &super::twice::Outer) {
            assert!(outer.0 == 100);
        }
    }

    expect_refusal(q, twice::look(&DeviceArray::zeroed(q, 1)?), &["`0`", "Deref"])
}
