//! A barrier that only some work-items can reach is refused, and others are not.

use usm::Result;
use usm::prelude::*;

use crate::support::{expect_error, output_of};

cases! {
    a_barrier_that_some_may_miss_is_refused,
    a_barrier_under_uniform_conditions_runs,
    the_author_can_vouch_for_a_value,
    a_forgotten_await_is_refused,
}

/// Defines kernels, and a function that lists a call of each.
macro_rules! kernels {
    ($list:ident, |$item:ident, $i:ident, $table:ident, $cells:ident| $($kernel:ident $body:block)*) => {
        $(#[kernel]
        #[allow(unused_variables, unused_braces, reason = "one signature serves them all")]
        async fn $kernel($item: NdItem, $table: &[usize], $cells: &[Cell<usize>]) {
            let [$i] = $item.local_id();
            $body
        })*

        fn $list(table: &DeviceArray<usize>) -> Vec<Call<'_>> {
            vec![$($kernel(table, local(1))),*]
        }
    };
}

#[function]
async fn wait_if(item: NdItem, condition: bool) {
    if condition {
        item.barrier().await;
    }
}

kernels! { divergent, |item, i, table, cells|
    in_a_branch { if i < 2 { item.barrier().await } }
    on_the_global_id { if item.global_id()[0] >= 3 { return } item.barrier().await }
    after_a_return { if i == 0 { return } item.barrier().await }
    in_an_uneven_loop { for _ in 0..i { item.barrier().await } }
    before_a_break { for k in 0..9 { item.barrier().await; if k == i { break } } }
    after_a_continue { for k in 0..9 { if k == i { continue } item.barrier().await } }
    through_a_variable { let mut n = 0; if i == 0 { n = 1 }; if n == 0 { item.barrier().await } }
    through_a_later_round { let (mut a, mut b) = (0, 0); for _ in 0..3 { wait_if(item, a == 0).await; a = b; b = i } }
    through_an_array { let mut n = [0; 64]; n[i] = 1; if n[0] == 0 { item.barrier().await } }
    through_a_reference { let (a, b) = (0, 1); let n = if i == 0 { &a } else { &b }; wait_if(item, *n == 0).await }
    on_a_cell { if cells[0].get() == 0 { item.barrier().await } }
    on_a_divergent_read { if table[i] == 0 { item.barrier().await } }
    on_a_scan { if item.inclusive_scan(1, Combine::Add).await > 1 { item.barrier().await } }
    on_a_sub_group { if item.sub_group().group_id() == 0 { item.barrier().await } }
    in_a_condition { let _ = i == 0 && item.any(true).await; }
    within_a_sub_group { if i == 0 { item.sub_group().barrier().await } }
}

kernels! { uniform, |item, i, table, cells|
    on_ids_and_tables { for _ in 0..table[item.group_id()[0]] + table.len() { item.barrier().await } }
    on_a_vote { let mut n = i; while item.any(n > 0).await { n /= 2 } }
    after_the_branches_meet { for k in 0..i { if k == 3 { break } cells[0].set(k) } assert!(i < 64); wait_if(item, true).await }
}

fn a_barrier_that_some_may_miss_is_refused(q: &Queue) -> Result<()> {
    for call in divergent(&DeviceArray::zeroed(q, 64)?) {
        expect_error(
            q.launch(NdRange::new([64], [64]), call),
            ErrorKind::Unsupported,
            &["only some work-items", file!()],
        );
    }

    #[kernel]
    async fn on_own(item: NdItem, which: bool, element: &u32) {
        wait_if(item, which && *element == 0).await;
    }

    #[kernel]
    async fn on_padding(item: NdItem, element: Option<&u32>) {
        wait_if(item, element.is_some()).await;
    }

    #[kernel]
    async fn on_a_chunk(item: NdItem, chunk: &mut [u32]) {
        wait_if(item, chunk[0] == 0).await;
    }

    let (a, mut b) = (DeviceArray::zeroed(q, 8)?, DeviceArray::zeroed(q, 8)?);
    for call in [on_own(true, &a), on_padding(&a), on_a_chunk(&mut b.chunks_mut(1))] {
        expect_error(
            q.launch(NdRange::new([8], [8]), call),
            ErrorKind::Unsupported,
            &["only some work-items"],
        );
    }

    const LINE: u32 = line!() + 4;
    #[kernel]
    async fn lone(item: NdItem) {
        if item.local_id()[0] == 0 {
            item.barrier().await;
        }
    }
    expect_error(
        q.launch(NdRange::new([2], [2]), lone()),
        ErrorKind::Unsupported,
        &[&format!("{}:{LINE}", file!())],
    );
    Ok(())
}

fn a_barrier_under_uniform_conditions_runs(q: &Queue) -> Result<()> {
    let table = DeviceArray::from_slice(q, &[1, 3])?;
    uniform(&table)
        .into_iter()
        .try_for_each(|call| q.launch(NdRange::new([128], [64]), call)?.wait())
}

#[expect(unsafe_code, reason = "vouching is unsafe")]
fn the_author_can_vouch_for_a_value(q: &Queue) -> Result<()> {
    #[kernel]
    async fn rounds(item: NdItem, out: &mut u32) {
        let count = &local![u32; 1][0];
        count.set(3);
        item.barrier().await;
        // SAFETY: all work-items read it after the barrier, and none writes it again.
        for _ in 0..unsafe { item.assume_uniform(count.get()) } {
            item.barrier().await;
            *out += 1;
        }
    }

    assert_eq!(output_of!(q, NdRange::new([8], [8]), 8, |out| rounds(out)), [3; 8]);
    Ok(())
}

fn a_forgotten_await_is_refused(q: &Queue) -> Result<()> {
    #[kernel]
    #[expect(unused_must_use, reason = "that is the mistake")]
    async fn forgetful(item: NdItem) {
        item.barrier();
    }

    expect_error(
        q.launch(NdRange::new([2], [2]), forgetful()),
        ErrorKind::Unsupported,
        &["`.await`"],
    );
    Ok(())
}
