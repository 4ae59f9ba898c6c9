//! A kernel means what rustc says it means. Each file is one way in which the two could differ.
//! What is refused before it compiles is in `usm/tests/compile_fail`.

mod calls;
mod implicit;
mod inference;
mod names;
mod order;
mod spelling;

pub(super) fn cases(list: &mut Vec<crate::Case>) {
    calls::cases(list);
    implicit::cases(list);
    inference::cases(list);
    spelling::cases(list);
    order::cases(list);
    names::cases(list);
}
