//! The passes for a driver that only assembles, each by the PTX that it leads to.

use usm::prelude::*;

use crate::harness::{Launch, array};

fn ptx(call: Call<'_>) -> String {
    Launch::new([64], call).ptx()
}

/// The text from each loop's head to its jump back.
fn loops(text: &str) -> Vec<&str> {
    let heads = text
        .match_indices(":\n    .pragma")
        .map(|(at, _)| (text[..at].rsplit('\n').next().unwrap(), &text[at..]));
    heads.map(|(label, rest)| rest.split_once(&format!("bra {label};")).unwrap().0).collect()
}

fn count_in_loops(text: &str, word: &str) -> Vec<usize> {
    loops(text).iter().map(|body| body.matches(word).count()).collect()
}

#[test]
fn a_short_loop_is_written_out_and_neighbours_share_one_address() {
    #[kernel]
    fn smooth(item: Item, a: &[f32], out: &mut f32) {
        *out = (0..5).map(|k| a[item.id()[0] + k]).sum::<f32>() * (1.0 / 5.0);
    }
    let text = ptx(smooth(&array(68), &mut array(64)));
    assert!(loops(&text).is_empty() && text.contains("+16]") && !text.contains("rcp"), "{text}");
    assert_eq!(text.matches("mul.wide").count(), 2, "{text}");
}

#[test]
fn a_long_loop_does_many_rounds_at_a_time_and_then_fewer() {
    #[kernel]
    fn total(n: u32, a: &[f32], out: &mut f32) {
        for k in 0..n {
            *out += a[k as usize];
        }
    }
    let text = ptx(total(100, &array(100), &mut array(64)));
    assert_eq!(count_in_loops(&text, "ld.global"), [16, 4, 1], "{text}");
    assert_eq!(count_in_loops(&text, "st.global"), [0; 3], "the sum stays in a register:\n{text}");
}

#[test]
fn a_stride_that_is_an_argument_moves_a_pointer() {
    #[kernel]
    fn column(item: Item, n: usize, a: &[f32], out: &mut f32) {
        *out = (0..n).map(|k| a[k * n + item.id()[0]]).fold(0.0, f32::max);
    }
    let text = ptx(column(64, &array(4096), &mut array(64)));
    assert_eq!(count_in_loops(&text, "mul.lo"), [0; 3], "{text}");
}

#[test]
fn a_division_by_a_constant_is_a_product() {
    #[kernel]
    fn digits(x: &mut u64, y: &mut i32, z: &mut f32) {
        (*x, *y, *z) = (*x / 10 + *x % 7, *y / -3, *z / 4.0);
    }
    let text = ptx(digits(&mut array(64), &mut array(64), &mut array(64)));
    assert!(!text.contains("div.") && !text.contains("rem."), "{text}");
}

#[test]
fn a_short_match_has_no_branch_and_a_fault_keeps_its_own() {
    #[kernel]
    fn tally(table: &[u8], at: &usize, counts: &mut [u32; 2]) {
        let [mut a, mut b] = *counts;
        match table[*at] {
            b'a' => a += 1,
            b'b' => b += 1,
            _ => {}
        }
        *counts = [a, b];
    }
    let text = ptx(tally(&array(8), &array(64), &mut array(64)));
    let between = text.split_once("ld.global.nc.u8").unwrap().1.split_once("st.global").unwrap().0;
    assert!(between.contains("selp") && !between.contains("bra"), "{text}");
    assert_eq!(text.matches("pmevent").count(), 1, "{text}");
}

#[test]
fn branches_that_need_one_address_share_it() {
    #[kernel]
    fn picked(item: Item, mask: u32, a: &[f32], out: &mut f32) {
        *out = (0..4)
            .filter(|k| mask >> k & 1 == 1)
            .map(|k| a[4 * item.id()[0] + k])
            .fold(0.0, f32::max);
    }
    let text = ptx(picked(5, &array(256), &mut array(64)));
    assert_eq!(text.matches("mul.wide").count(), 2, "{text}");
}

#[test]
fn the_length_of_a_slice_in_an_option_is_known_where_it_is_some() {
    #[kernel]
    fn total(a: &[u32], at: &usize, out: &mut u32) {
        if let Some(four) = a.get(*at..).and_then(|rest| rest.get(..4)) {
            *out = four.iter().sum();
        }
    }
    let text = ptx(total(&array(8), &array(64), &mut array(64)));
    assert!(loops(&text).is_empty(), "{text}");
}

#[test]
fn a_function_of_data_that_a_loop_carries_is_not_hidden() {
    #[kernel]
    fn series(rounds: u32, first: &f64, sum: &mut f64) {
        let mut x = *first;
        for _ in 0..rounds {
            (*sum, x) = (*sum + x.exp(), x + 0.1);
        }
    }
    let text = ptx(series(9, &array(64), &mut array(64)));
    assert!(!text.contains("zero") && text.contains("ld.const.b64"), "{text}");
}
