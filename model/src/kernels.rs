//! The kernels that programs launch.

use usm::prelude::*;

/// A failure's message holds this plus the number of the step that planned it.
pub(crate) const TAG: usize = 770_000;

/// Depends on both values and on their order, so that no two commands commute.
#[function]
pub(crate) fn mix(a: u32, b: u32) -> u32 {
    (a ^ (a >> 15)).wrapping_mul(0x2c1b_3c6d).wrapping_add(b).wrapping_add(1)
}

#[kernel]
pub(crate) fn bump(salt: u32, y: &mut u32) {
    *y = mix(*y, salt);
}

#[kernel]
pub(crate) fn store(item: Item, salt: u32, y: &mut u32) {
    *y = mix(item.id()[0] as u32, salt);
}

#[kernel]
pub(crate) fn blend(x: &u32, y: &mut u32) {
    *y = mix(*y, *x);
}

#[kernel]
pub(crate) fn gather(item: Item, salt: u32, x: &[u32], y: &mut u32) {
    let any = if x.is_empty() { 0 } else { x[item.id()[0] * 7 % x.len()] };
    *y = mix(any, salt);
}

#[kernel]
pub(crate) fn sum(x: &u32, mut total: Sum<'_, u32>) {
    total.add(*x >> 8);
}

#[kernel]
pub(crate) fn fault(item: Item, tag: u32, y: &mut u32) {
    let table = [1u32, 2];
    let last = item.id()[0] + 1 == item.size()[0];
    *y = mix(*y, table[if last { tag as usize } else { 0 }]);
}

#[kernel]
pub(crate) fn follow(item: Item, table: &[Ptr<u32>]) {
    let (x, y) = (table[0].add(item.id()[0]), table[1].add(item.id()[0]));
    // SAFETY: the command declares both ranges, which are as long as the launch and disjoint.
    unsafe { y.write(mix(y.read(), x.read())) }
}
