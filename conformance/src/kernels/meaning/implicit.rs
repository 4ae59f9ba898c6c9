//! Code that Rust calls though the body does not name it runs on the device too, or is refused.

use usm::prelude::*;

use crate::support::{expect_refusal, same_as_rust};

cases! {
    a_question_mark_widens_a_number, a_derived_clone_copies,
    a_question_mark_that_calls_from_is_refused, a_hand_written_clone_is_refused,
    a_coercion_through_deref_is_refused,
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
struct Error(u32);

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

fn a_question_mark_that_calls_from_is_refused(q: &Queue) -> usm::Result<()> {
    #[function]
    fn pass_on(result: Result<u32, parse::Error>) -> Result<u32, Error> {
        Ok(result? + 1)
    }

    #[kernel]
    fn fail(x: u32) {
        assert!(pass_on(Err(parse::Error(x))).is_err());
    }

    expect_refusal(q, fail(1), &["`?` calls a `From`"])
}

#[expect(clippy::clone_on_copy, clippy::cloned_instead_of_copied, reason = "these call `Clone`")]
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
