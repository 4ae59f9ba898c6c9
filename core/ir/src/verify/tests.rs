use super::{Stage, verify};
use crate::{
    Binary, Bounds, Builder, Carried, Exit, Input, Op, Scalar, Space, Statement, Type, Value,
};

/// An argument `a: &[u32]`, an index, and whether that is inside it.
struct Slice {
    start: Value,
    index: Value,
    inside: Value,
}

fn problem(stage: Stage, write: impl FnOnce(&Builder, Slice)) -> String {
    let b = &Builder::default();
    let (body, ()) = b.capture(|| {
        let ty =
            Type::Pointer(b.region(Some(Space::Global), false), Type::from(Scalar::U32).into());
        let (start, index) =
            (b.input(Input::Array(0), ty, "a"), b.define(Scalar::U64, Op::GroupId(2), &[]));
        let inside = b.lt(index, b.input(Input::Len(0), Scalar::U64, "a_len"));
        write(b, Slice { start, index, inside });
    });
    verify(b, &body, stage).err().unwrap_or_else(|| "none".into())
}

#[track_caller]
fn finds(expected: &str, write: impl FnOnce(&Builder, Slice)) {
    let found = problem(Stage::Lowered, write);
    assert!(found.contains(expected), "{found}");
}

fn checked(b: &Builder, a: &Slice) -> Value {
    b.check(a.inside, "", &[]);
    b.offset(a.start, a.index, Bounds::Checked(a.inside))
}

#[test]
fn a_checked_access_passes() {
    finds("none", |b, a| b.store(checked(b, &a), b.constant(Scalar::U32, 1)));
}

#[test]
fn a_value_is_used_only_where_it_is_defined() {
    finds("not defined", |b, a| {
        let inner = b.when(a.inside, || b.add(a.index, a.index));
        b.add(inner, a.index);
    });
    finds("defined twice", |b, a| b.emit(Statement::Let(a.inside)));
    finds("outside what it leaves", |b, _| b.emit(Statement::leave(b.label())));
}

#[test]
fn every_way_to_a_join_gives_it_a_value_of_its_type() {
    let block = |b: &Builder, given: Option<Vec<Value>>| {
        let exit = Exit { label: b.label(), results: vec![b.define(Scalar::U64, Op::Join, &[])] };
        let body = Vec::from_iter(given.map(|given| Statement::Break(exit.label, given)));
        b.emit(Statement::Block(exit, body));
    };
    finds("none", |b, a| block(b, Some(vec![a.index])));
    finds("wrong results", |b, a| block(b, Some(vec![a.inside])));
    finds("wrong results", |b, _| block(b, Some(Vec::new())));
    finds("without its results", |b, _| block(b, None));

    let repeat = |b: &Builder, first, next| {
        let value = b.define(Scalar::U64, Op::Join, &[]);
        b.emit(Statement::Loop(b.label().into(), vec![Carried { value, first, next }], Vec::new()));
        value
    };
    finds("none", |b, a| _ = repeat(b, a.index, a.index));
    finds("changes its type", |b, a| _ = repeat(b, a.index, a.inside));
    finds("not defined", |b, a| _ = b.add(repeat(b, a.index, a.index), a.index));
}

#[test]
fn operands_have_to_agree() {
    finds("cannot be a u64 made of [\"u64\", \"i32\"]", |b, a| {
        b.define(Scalar::U64, Op::Binary(Binary::Add), &[a.index, b.constant(Scalar::I32, 1)]);
    });
    finds("cannot be", |b, a| _ = b.offset(a.start, b.constant(Scalar::I32, 1), Bounds::Launch));
    finds("a store's value", |b, a| b.store(checked(b, &a), a.index));
    finds("not a `bool`", |b, a| b.when(a.index, || ()));
}

#[test]
fn a_pointer_stays_in_its_address_space() {
    finds("cannot be", |b, a| {
        let private = b.variable("x", Scalar::U32);
        b.define(b.ty(private), Op::Select, &[a.inside, private, a.start]);
    });
    finds("constant memory", |b, a| {
        b.store(b.declare("table", Scalar::U64.into(), Space::Constant, vec![0]), a.index);
    });
}

#[test]
fn an_access_needs_the_check_of_its_own_index() {
    finds("no check and no proof", |b, a| _ = b.load(a.start));
    finds("no check and no proof", |b, a| _ = b.load(b.offset(a.start, a.index, Bounds::SubSlice)));
    finds("without its check", |b, a| _ = b.offset(a.start, a.index, Bounds::Checked(a.inside)));
    finds("without its check", |b, a| _ = checked(b, &Slice { index: b.size(3), ..a }));
    finds("without its check", |b, a| {
        b.when(b.eq(a.index, b.size(0)), || b.check(a.inside, "", &[]));
        b.offset(a.start, a.index, Bounds::Checked(a.inside));
    });
}

#[test]
fn a_finished_access_needs_a_branch_or_a_proof() {
    let load =
        |b: &Builder, a: &Slice| _ = b.load(b.offset(a.start, a.index, Bounds::Checked(a.inside)));
    let finished = |write: &dyn Fn(&Builder, Slice)| problem(Stage::Finished, write);
    assert_eq!(finished(&|b, a| b.when(a.inside, || load(b, &a))), "none");
    assert_eq!(finished(&|b, a| _ = b.load(b.offset(a.start, a.index, Bounds::Proved))), "none");
    assert!(finished(&|b, a| load(b, &a)).contains("though its check has failed"));
    assert!(finished(&|b, a| b.when(b.not(a.inside), || load(b, &a))).contains("has failed"));
    assert!(finished(&|b, a| _ = checked(b, &a)).contains("a check is left"));
}

#[test]
fn a_read_only_argument_is_not_written_even_through_a_variable() {
    finds("`a` (Input(Array(0))) is read-only", |b, a| {
        b.read_only.borrow_mut().push(a.start);
        let kept = b.variable("kept", b.ty(a.start));
        // The store that matters comes later in the loop than the load.
        b.repeat(|_| {
            b.store(b.load(kept), b.constant(Scalar::U32, 1));
            b.store(kept, checked(b, &a));
        });
    });
}
