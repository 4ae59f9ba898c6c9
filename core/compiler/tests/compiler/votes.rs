//! Where members vote on whether all reach a barrier, and where nothing is added.

use usm::prelude::*;

use crate::harness::{Launch, array, snapshot};

/// How many barriers and ballots a call has, and whether it can fault.
fn cost(call: Call<'_>) -> (usize, usize, bool) {
    let kernel = Launch::new([256], call).translate().translation.kernel;
    let text = kernel.to_string();
    (text.matches("barrier Group").count(), text.matches("Ballot").count(), kernel.can_fault)
}

#[test]
fn the_proof_follows_values_and_not_variables() {
    #[kernel]
    async fn reused(item: NdItem, rounds: usize, out: &mut usize) {
        let [mut n] = item.local_id();
        *out = n;
        n = rounds;
        for _ in 0..n {
            item.barrier().await;
        }
    }
    assert_eq!(cost(reused(3, &mut array(256))), (1, 0, false));
}

#[test]
fn the_proof_ignores_a_branch_that_a_constant_rules_out() {
    #[kernel]
    async fn leaving<const EARLY: bool>(item: NdItem) {
        if EARLY && item.local_id()[0] < 4 {
            return;
        }
        item.barrier().await;
    }
    assert_eq!(cost(leaving::<false>()), (1, 0, false));
    assert!(matches!(cost(leaving::<true>()), (2.., 0, true)));
}

#[test]
fn an_id_is_the_same_in_a_sub_group_once_its_lane_is_dropped() {
    #[kernel]
    async fn by_row<const WIDTH: usize>(item: NdItem, rows: usize, x: &mut u32) {
        if item.global_id()[0] / WIDTH < rows {
            *x = item.sub_group().reduce(*x, Combine::Add).await;
        }
    }

    #[kernel]
    async fn first<const COUNT: u32>(item: NdItem, x: &mut u32) {
        let own = item.local_id()[0] as u32;
        if own < COUNT || own >> 5 == 1 {
            *x = item.sub_group().shuffle_down(*x, 1).await;
        }
    }
    let x = &mut array(256);
    assert_eq!(cost(by_row::<32>(5, x)), (0, 0, false));
    assert_eq!(cost(by_row::<16>(5, x)), (0, 1, true));
    assert_eq!(cost(first::<32>(x)), (0, 0, false));
    assert_eq!(cost(first::<31>(x)), (0, 1, true));
}

#[test]
fn one_vote_serves_a_round_and_all_its_barriers() {
    #[kernel]
    async fn until(item: NdItem, left: &mut u32) {
        while *left > 0 {
            item.barrier().await;
            *left -= 1;
            item.barrier().await;
        }
    }
    let steps = Launch::new([256], until(&mut array(256))).translate();
    assert!(steps.checks().contains("so they vote"), "{}", steps.checks());
    assert_eq!(steps.checks().lines().count(), 1);
    let [before, after] = steps.across("converge").expect("the pass changes something");
    snapshot("converge.ir", &format!("# after\n{after}"));
    let in_loop = |text: &str| text.split_once("loop").unwrap().1.matches("barrier").count();
    assert!(before.contains("Attendance") && !after.contains("Attendance"));
    assert_eq!(in_loop(after), 3);
}
