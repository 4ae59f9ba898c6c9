//! A struct of arguments is `Copy` if its fields are.

use usm::prelude::*;

use crate::queue;

#[derive(Args)]
struct Table<'a, T: Number> {
    values: &'a [T],
    own: &'a T,
    offset: T,
}

#[derive(Args)]
struct Nested<'a> {
    table: Table<'a, u32>,
    grid: Grid<'a, u32, 2>,
}

#[derive(Args)]
struct Target<'a> {
    out: &'a mut u32,
}

#[derive(Args)]
struct Written<'a, T>
where
    T: Number,
{
    chunk: &'a mut [T],
    cells: &'a [Cell<T>],
    sum: Sum<'a, u32>,
}

#[derive(Args)]
struct Both<'a> {
    from: Table<'a, u32>,
    to: Target<'a>,
}

#[kernel]
fn add(from: Nested<'_>, out: &mut u32) {
    let Nested { table, grid } = from;
    *out += table.values[1] + table.own + table.offset + grid[[0, 1]];
}

#[kernel]
fn scale(both: Both<'_>) {
    *both.to.out *= both.from.offset;
}

#[test]
fn arguments_that_only_read_serve_many_launches() {
    let q = queue();
    let values = DeviceArray::from_slice(&q, &[1, 2]).unwrap();
    let mut out = DeviceArray::zeroed(&q, 2).unwrap();
    let table = TableArgs { values: &values, own: &values, offset: 10 };
    let from = NestedArgs { table, grid: &values.grid([1, 2]) };
    for _ in 0..2 {
        q.launch(2, add(from, &mut out)).unwrap();
        q.launch(2, scale(BothArgs { from: table, to: TargetArgs { out: &mut out } })).unwrap();
    }
    assert_eq!(out.to_vec().unwrap(), [1650, 1760]);
}

#[test]
fn arguments_that_write_are_not_clone() {
    struct Ask<T>(Option<T>);
    impl<T: Clone> Ask<T> {
        const IS_CLONE: bool = true;
    }
    trait Otherwise {
        const IS_CLONE: bool = false;
    }
    impl<T> Otherwise for Ask<T> {}
    let answers = [
        Ask::<NestedArgs<'_>>::IS_CLONE,
        Ask::<WrittenArgs<'_, u32>>::IS_CLONE,
        Ask::<TargetArgs<'_>>::IS_CLONE,
        Ask::<BothArgs<'_>>::IS_CLONE,
    ];
    assert_eq!(answers, [true, false, false, false]);
}
