//! Each pass on a small kernel: what it has to change, and the IR before and after as a snapshot.

use usm::prelude::*;

use crate::harness::{Launch, Steps, array, snapshot};

/// Compares a pass with its snapshot, and says how often `word` occurs before and after it.
#[track_caller]
fn counts(steps: &Steps, pass: &str, word: &str) -> [usize; 2] {
    let [before, after] = steps.across(pass).expect("the pass changes something");
    snapshot(&format!("{pass}.ir"), &format!("# before\n{before}\n# after\n{after}"));
    [before, after].map(|text| text.matches(word).count())
}

#[kernel]
fn row_sum(item: Item, n: usize, a: &[f32], out: &mut f32) {
    let mut sum = 0.0;
    for k in 0..n {
        sum += a[item.id()[0] * n + k];
    }
    *out = sum;
}

fn row_sums() -> Steps {
    Launch::new([8], row_sum(5, &array(40), &mut array(8))).translate()
}

#[test]
fn variables_become_joins_and_then_variables_again() {
    assert!(matches!(counts(&row_sums(), "promote", "$"), [(1..), 0]));
    assert_eq!(counts(&row_sums(), "demote", "next "), [1, 0]);
}

#[test]
fn a_check_that_the_launch_decides_goes() {
    assert_eq!(counts(&row_sums(), "prove", "check true"), [0, 1]);
}

#[test]
fn what_every_round_computes_alike_moves_before_the_loop() {
    let steps = row_sums();
    assert_eq!(counts(&steps, "hoist", "// counts"), [1, 1]);
    let products = |text: &str| text.split_once("loop").unwrap().1.matches("Mul").count();
    assert_eq!(steps.across("hoist").unwrap().map(products), [1, 0]);
}

#[test]
fn indices_become_32_bits_that_never_wrap() {
    let steps = row_sums();
    assert!(matches!(counts(&steps, "narrow", "Exact"), [0, (1..)]));
    let finished = steps.translation.kernel.to_string();
    assert!(!finished.contains("u64 = Add") && !finished.contains("u64 = Mul"), "{finished}");
}

#[test]
fn a_steady_argument_becomes_a_constant() {
    let (a, mut out) = (array(40), array(8));
    let launch = Launch::new([8], row_sum(5, &a, &mut out));
    let steps = launch.translate_with(&launch.translate().translation.worth_knowing);
    assert_eq!(counts(&steps, "specialise", "below 5 "), [0, 1]);
    let suits = |launch: Launch<'_>| steps.translation.conditions.hold_for(&|x| launch.read(x));
    assert!(suits(launch) && !suits(Launch::new([8], row_sum(4, &a, &mut out))));
}

#[test]
fn equal_values_and_equal_checks_become_one() {
    #[kernel]
    fn square(a: &[u32], at: &mut usize) {
        let mut four = 2;
        four += 2;
        *at = if four == 4 { (a[*at + 1] * a[1 + *at]) as usize } else { 0 };
    }
    let steps = Launch::new([8], square(&array(8), &mut array(8))).translate();
    assert_eq!(counts(&steps, "simplify", "check"), [2, 1]);
}

#[test]
fn a_window_has_the_length_that_was_added_to_its_start() {
    #[kernel]
    fn width(item: Item, a: &[u32], n: usize, len: &mut usize) {
        let [i] = item.id();
        *len = a[i..i + n].len() * a[i..n + i].len();
    }
    let steps = Launch::new([8], width(&array(16), 3, &mut array(8))).translate();
    assert_eq!(steps.across("simplify").unwrap().map(|ir| ir.matches("= Sub ").count()), [2, 0]);
}

#[test]
fn unused_values_and_overwritten_stores_go() {
    #[kernel]
    fn waste(x: &u32, out: &mut u32) {
        let _unused = x.count_ones();
        *out = 1;
        *out = 2;
    }
    let steps = Launch::new([8], waste(&array(8), &mut array(8))).translate();
    assert_eq!(counts(&steps, "dead_code", "store"), [2, 1]);
    assert!(!steps.translation.kernel.to_string().contains("Popcount"));
}

#[test]
fn a_loop_over_a_private_array_is_written_out_and_the_array_goes() {
    #[kernel]
    fn powers(x: &mut u32) {
        let mut powers = [1; 3];
        for i in 1..3 {
            powers[i] = powers[i - 1] * *x;
        }
        *x = powers[2];
    }
    let steps = Launch::new([8], powers(&mut array(8))).translate();
    assert_eq!(counts(&steps, "unroll", "loop"), [1, 0]);
    assert_eq!(steps.translation.kernel.private_bytes(), 0);
}

#[test]
fn a_private_array_that_is_constant_becomes_a_table() {
    #[kernel]
    fn substitute(x: &mut u8) {
        *x = [3, 0, 2, 1][usize::from(*x & 3)];
    }
    let steps = Launch::new([8], substitute(&mut array(8))).translate();
    assert_eq!(counts(&steps, "make_tables", "*constant"), [0, 2]);
}

#[kernel]
fn gather_row(start: &u32, end: &u32, columns: &[u32], x: &[f32], out: &mut f32) {
    for j in *start..*end {
        *out += x[columns[j as usize] as usize];
    }
}

#[test]
fn a_loop_between_loaded_bounds_gets_an_unchecked_copy_with_no_exits() {
    let [starts, ends, columns] = [8, 8, 99].map(array);
    let steps = Launch::new([8], gather_row(&starts, &ends, &columns, &array(9), &mut array(8)))
        .translate();
    assert_eq!(counts(&steps, "version", "loop"), [1, 2]);
    assert!(matches!(counts(&steps, "defer", "culprit"), [0, (1..)]));
    let lines = Vec::from_iter(steps.checks().lines().map(|line| line.split_once(": ").unwrap().1));
    let indirect =
        "`columns[j] < x_len` is not proved: it depends on what is loaded from `columns`";
    assert_eq!(lines, [indirect, "`j < columns_len` is tested once, before its loop"]);
}

#[test]
fn a_loop_keeps_its_exits_where_a_value_that_sticks_would_crash_the_driver() {
    let ([starts, ends, columns], x, mut out) = ([8, 8, 99].map(array), array(9), array(8));
    let mut launch = Launch::new([8], gather_row(&starts, &ends, &columns, &x, &mut out));
    launch.features.crashes_on_sticky_values = true;
    assert!(launch.translate().across("defer").is_none());
}

#[test]
fn a_barrier_leaves_its_condition_for_a_driver_that_needs_that() {
    #[kernel]
    async fn sometimes(item: NdItem, wanted: u32, x: &mut u32) {
        if wanted != 0 {
            item.barrier().await;
            *x += 1;
        }
    }
    let is_conditional = |needs_flat_barriers| {
        let mut x = array(64);
        let mut launch = Launch::new([64], sometimes(1, &mut x));
        launch.features.needs_flat_barriers = needs_flat_barriers;
        let body = launch.translate().translation.kernel.body;
        !body.iter().any(|statement| matches!(statement, usm_ir::Statement::Barrier { .. }))
    };
    assert_eq!([false, true].map(is_conditional), [true, false]);
}

#[test]
fn a_loop_that_only_a_fault_would_end_keeps_its_exit() {
    #[kernel]
    fn chase(rounds: usize, next: &[u32], at: &mut u32) {
        for _ in 0..rounds {
            *at = next[*at as usize];
        }
    }
    let defers = |rounds| {
        Launch::new([8], chase(rounds, &array(8), &mut array(8)))
            .translate()
            .across("defer")
            .is_some()
    };
    assert_eq!([1 << 16, usize::MAX].map(defers), [true, false]);
}

#[test]
fn neighbouring_checks_come_together() {
    #[kernel]
    fn pair(a: &[u32], at: &mut u32) {
        let i = *at as usize;
        *at = a[i] + a[2 * i];
    }
    let steps = Launch::new([8], pair(&array(8), &mut array(8))).translate();
    assert_eq!(counts(&steps, "gather", "check"), [2, 2]);
    let between = |text: &str| text.split("check").nth(1).unwrap().contains("Load");
    assert_eq!(steps.across("gather").unwrap().map(between), [true, false]);
}

#[test]
fn the_fields_of_a_vector_move_in_one_access_if_its_array_is_aligned() {
    #[kernel]
    fn swap(v: &mut Vec4<f32>) {
        *v = Vec4::new(v.y, v.x, v.w, v.z);
    }
    let mut vectors = array(8);
    let mut launch = Launch::new([8], swap(&mut vectors));
    let steps = launch.translate();
    assert_eq!(counts(&steps, "split", "store"), [1, 4]);
    assert_eq!(counts(&steps, "widen", "Load"), [4, 1]);
    launch.is_aligned = false;
    assert!(!steps.translation.conditions.hold_for(&|reading| launch.read(reading)));
    assert!(launch.translate().across("widen").is_none());
}

#[test]
fn a_store_keeps_the_loads_round_it_apart() {
    #[kernel]
    fn spread(item: Item, cells: &[Cell<u32>], other: usize) {
        let at = 2 * item.id()[0];
        cells[other].set(cells[at].get());
        cells[other].set(cells[at + 1].get());
    }
    assert!(Launch::new([8], spread(&mut array(16), 1)).translate().across("widen").is_none());
}

#[test]
fn a_product_is_fused_only_on_request_and_only_into_sums() {
    #[kernel(fp_contract)]
    fn fused(a: f32, x: &mut f32) {
        *x = (a * *x - 1.0) * (a * a).fract();
    }
    assert_eq!(
        counts(&Launch::new([8], fused(2.0, &mut array(8))).translate(), "contract", "Fma"),
        [0, 1]
    );
    assert!(row_sums().across("contract").is_none());
}

#[test]
fn a_driver_never_learns_the_argument_of_an_inexact_function() {
    #[kernel]
    fn decay(n: u32, x: &f32, out: &mut f32) {
        *out = x.exp() * (n as f32).ln() * 2f32.sin();
    }
    let steps = Launch::new([8], decay(3, &array(8), &mut array(8))).translate();
    assert_eq!(counts(&steps, "hide_inexact", " Or "), [0, 1]);
}

#[test]
fn a_cell_is_read_once_if_it_is_an_index() {
    #[kernel]
    fn follow(cells: &[Cell<u32>], out: &mut u32) {
        *out = cells[cells[0].get() as usize].get();
    }
    let steps = Launch::new([8], follow(&mut array(8), &mut array(8))).translate();
    assert_eq!(counts(&steps, "pin_racing_loads", "VolatileLoad"), [0, 1]);
}

#[test]
fn a_halving_loop_needs_no_vote_though_the_kernel_may_fault() {
    #[kernel]
    async fn halve(item: NdItem, at: &[u32], cells: &[Cell<u32>]) {
        let mut stride = item.local_size()[0] / 2;
        while stride > 0 {
            cells[at[stride] as usize].set(1);
            item.barrier().await;
            stride /= 2;
        }
    }
    let kernel = Launch::new([64], halve(&array(64), &mut array(8))).translate().translation.kernel;
    assert_eq!((kernel.can_fault, kernel.to_string().matches("barrier").count()), (true, 1));
}

#[test]
fn on_a_cpu_the_rounds_that_a_work_group_shares_get_a_loop_of_their_own() {
    #[kernel]
    fn total(item: NdItem, a: &[u32], out: &mut u32) {
        for i in (item.local_id()[0]..a.len()).step_by(64) {
            *out ^= a[i];
        }
    }
    let (a, mut out) = (array(999), array(64));
    let mut launch = Launch::new([64], total(&a, &mut out));
    assert!(launch.translate().across("lockstep").is_none());
    launch.features.is_serial = true;
    assert_eq!(counts(&launch.translate(), "lockstep", "loop"), [1, 2]);
}

#[test]
fn on_a_gpu_a_short_loop_over_local_memory_is_to_be_unrolled() {
    #[kernel]
    fn fold(item: NdItem, tile: &[Cell<f32>], out: &mut f32) {
        let mut sum = 0.0;
        for k in 0..tile.len() / 64 {
            sum += tile[k * 64 + item.local_id()[0]].get();
        }
        *out = sum;
    }
    let mut out = array(64);
    let long = Launch::new([64], fold(local(17 * 64), &mut out)).translate();
    assert!(long.across("tile_loops").is_none());
    let global = Launch::new([64], fold(&mut array(16 * 64), &mut out)).translate();
    assert!(global.across("tile_loops").is_none());

    let mut launch = Launch::new([64], fold(local(16 * 64), &mut out));
    assert_eq!(counts(&launch.translate(), "tile_loops", "unroll"), [0, 1]);
    launch.features.is_serial = true;
    assert!(launch.translate().across("tile_loops").is_none());
}

#[test]
fn a_loop_that_runs_at_most_once_is_a_branch() {
    #[kernel]
    fn clear(item: NdItem, cells: &[Cell<u32>]) {
        for i in (item.local_id()[0]..cells.len()).step_by(64) {
            cells[i].set(0);
        }
    }
    let loops = |len| Launch::new([64], clear(local(len))).translate().translation.kernel.loops;
    assert_eq!([64, 65].map(loops), [false, true]);
}

#[test]
fn a_loop_that_fills_local_memory_is_written_out_for_a_gpu_only() {
    #[kernel]
    async fn staging(item: NdItem, a: &[u32], out: &mut u32) {
        let (tile, [i]) = (local![u32; 256], item.local_id());
        for step in 0..4 {
            tile[step * 64 + i].set(a[step * 64 + i]);
        }
        item.barrier().await;
        *out = tile[255 - i].get();
    }
    let (a, mut out) = (array(256), array(64));
    let mut launch = Launch::new([64], staging(&a, &mut out));
    assert!(!launch.translate().translation.kernel.loops);
    launch.features.is_serial = true;
    assert!(launch.translate().translation.kernel.loops);
}
