//! A kernel that is cut into loops does what its own function does.

use std::iter::{self, successors};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use usm::__private::unwrap_call;
use usm::prelude::*;
use usm::{Call, Scope, SubGroup};
use usm_language::host::Strategy;

use crate::{again_with, dumped, queue};

/// Two sub-groups and a half.
const GROUP: usize = 80;
const LEN: usize = 3 * GROUP;

const ROUNDS: usize = 40;

#[function]
async fn rotate(item: NdItem, value: u64, by: usize) -> u64 {
    let (tile, [own]) = (local![u64; GROUP], item.local_id());
    tile[own].set(value);
    item.barrier().await;
    let other = tile[(own + by) % GROUP].get();
    item.barrier().await;
    other
}

#[function]
async fn total(lanes: SubGroup, mut value: u64, limit: usize) -> u64 {
    for level in 0..5 {
        if 1 << level > limit {
            return value + 1;
        }
        value += lanes.shuffle_xor(value, 1 << level).await;
    }
    value
}

#[function]
async fn apply(item: NdItem, change: impl Fn(u64) -> u64, value: u64) -> u64 {
    change(rotate(item, change(value), 3).await)
}

/// Returns what the last call left, once it has been called before.
#[function]
async fn exchange(item: NdItem, value: u64, is_first: bool) -> u64 {
    let cell = &local![u64; GROUP][item.local_id()[0]];
    let old = if is_first { 0 } else { cell.get() };
    cell.set(value);
    item.barrier().await;
    old
}

/// It is not cut, since it has a `?`.
#[function]
async fn exchange_uncut(item: NdItem, value: u64) -> Option<u64> {
    exchange(item, value, false).await.checked_add(1)?.checked_add(1)
}

#[function]
async fn add_into(item: NdItem, totals: &mut [u64; 2]) {
    totals[1] += item.reduce(totals[0], Combine::Add).await;
}

#[function]
fn count_calls(item: NdItem, first: bool) -> u64 {
    let cell = &local![u64; GROUP][item.local_id()[0]];
    cell.set(if first { 0 } else { cell.get() + 1 });
    cell.get()
}

#[function]
async fn tree(item: NdItem, len: usize, cells: &[Cell<u64>]) {
    let [own] = item.local_id();
    for step in (1..=len.ilog2()).map(|level| 1 << level) {
        if (own + 1).is_multiple_of(step) && own < len {
            cells[own].update(|sum| sum + cells[own - step / 2].get());
        }
        item.barrier().await;
    }
    for seen in (0..2).map(|by| cells[(own + by) % len].get()) {
        item.barrier().await;
        cells[own].set(seen + 1);
        item.barrier().await;
    }
}

type Case =
    (&'static str, bool, for<'a> fn(&'a DeviceArray<u64>, &'a mut DeviceArray<u64>) -> Call<'a>);

/// Each case says whether it has to be cut.
macro_rules! cases {
    ($($is_cut:literal $name:ident($item:ident, $n:ident, $input:ident, $out:ident) $body:block)*) => {
        $(
            #[kernel]
            #[allow(unused_variables, clippy::all)]
            async fn $name($item: NdItem, $n: usize, $input: &[u64], $out: &mut u64) $body
        )*
        const CASES: &[Case] = &[$((stringify!($name), $is_cut, |input, out| $name(5, input, out))),*];
    };
}

cases! {
    true names_hide_each_other_across_cuts(item, n, input, out) {
        let [x] = item.global_id();
        let (x, y) = (input[x], x + 1);
        let n = n as u64 + x;
        item.barrier().await;
        let (y, x) = (x, y as u64);
        let x = x * 3;
        item.barrier().await;
        *out = x + 1000 * y + n;
    }
    true only_the_first_members_pass_a_guard(item, n, input, out) {
        let (tile, [own]) = (local![u64; GROUP], item.local_id());
        let (signed, mut sum, mut limit) = (own as i32, 1, 70);
        tile[own].set(input[own]);
        for level in 0..8 {
            item.barrier().await;
            let half = 40 >> level;
            if own < half && own % 7 != 3 { tile[own].set(tile[own].get() + tile[own + half].get()); }
            item.barrier().await;
            if half as i32 - 2 >= signed { sum += tile[own].get(); }
            item.barrier().await;
            if item.local_id()[0] == 0 { sum *= 3; }
            item.barrier().await;
            if own <= limit { limit -= own % 3; sum += limit as u64; }
        }
        *out = sum + tile[own].get();
    }
    true later_members_may_have_work_beside_a_guard(item, n, input, out) {
        let [own] = item.local_id();
        let (back, mut sum, [mut moved]) = (GROUP - own, 0, item.local_id());
        moved ^= 9;
        item.barrier().await;
        if own < n { sum += 1; } else { sum += 2; }
        item.barrier().await;
        if own < n || own > 70 { sum += 4; }
        item.barrier().await;
        if own < n { sum += 8; }
        sum += 16;
        item.barrier().await;
        if back < n { sum += 32; }
        item.barrier().await;
        if moved < n { sum += 64; }
        item.barrier().await;
        if own == 7 { sum += 128; }
        item.barrier().await;
        if own < own % 4 * 20 { sum += 256; }
        item.barrier().await;
        let fixed = n * 2 / 3;
        if own < fixed - 3 { sum += 512; }
        item.barrier().await;
        if own >= 32 && own < 64 {
            item.sub_group().barrier().await;
            if own < 40 { sum += 1024; }
        }
        *out = sum + fixed as u64;
    }
    true a_repeated_literal_keeps_its_type(item, n, input, out) {
        let (one, most) = (1, 200);
        let _: u8 = most;
        item.barrier().await;
        *out = (one << 40) + (!most) as u64;
    }
    true uniform_variables_change_once(item, n, input, out) {
        let (mut step, mut sum) = (n * 13, input[item.global_id()[0]]);
        while step > 0 {
            sum += rotate(item, sum, step).await % 1000;
            if step % 2 == 0 { step /= 2 } else { step -= 1 }
            if step == 1 { break; }
        }
        *out = sum + step as u64;
    }
    true a_variable_that_starts_uniform_may_not_stay_so(item, n, input, out) {
        let (mut first, mut second) = (0, 0);
        for _ in 0..n {
            second += first;
            item.barrier().await;
            if item.local_id()[0] % 3 == 0 { first += 1; }
        }
        *out = second;
    }
    true sub_groups_go_their_own_ways(item, n, input, out) {
        let (lanes, mut sum) = (item.sub_group(), input[item.global_id()[0]]);
        let mut rounds = 0;
        'outer: for round in 0..n {
            for inner in 0..lanes.group_id() + 2 {
                rounds += 1;
                match (inner + round + lanes.group_id()) % 4 {
                    0 => continue 'outer,
                    1 if round == 3 => break 'outer,
                    other => sum += total(lanes, sum, other * 4).await % 97 + lanes.ballot(sum % 2 == 0).await % 5,
                }
            }
        }
        *out = rotate(item, sum, 1).await + 1000 * rounds;
    }
    true members_part_where_nothing_is_awaited(item, n, input, out) {
        let [own] = item.local_id();
        for round in 0..own % 7 {
            if n > 100 { item.barrier().await; }
            if round == 4 { continue; }
            *out += round as u64;
        }
        item.barrier().await;
        if own > 50 { return; }
        if n > 100 { item.barrier().await; }
        *out += 100;
    }
    true blocks_and_loops_give_values(item, n, input, out) {
        let mut own = input[item.global_id()[0]];
        let found = loop {
            own = rotate(item, own, 1).await / 2;
            if item.all(own < 9).await { break own + 1; }
        };
        let chosen: u64 = if let Some(&first) = input.get(n) && first > 0 { item.reduce(found, Combine::Max).await } else { 7 };
        let early = 'block: {
            if item.any(found == 3).await || item.all(n == 4).await { break 'block 1; }
            2
        };
        *out = chosen * 100 + early + 10 * item.exclusive_scan(found, Combine::Add).await;
    }
    true operands_keep_their_order(item, n, input, out) {
        let (tile, [own]) = (local![u64; GROUP], item.local_id());
        tile[own].set(1);
        let sum = tile[own].get() + { tile[own].set(10); item.barrier().await; tile[own].get() };
        *out = sum + 100 * item.broadcast(own as u64, own % 4).await + item.sub_group().match_any(own % 3).await;
    }
    true arrays_and_iterators_last(item, n, input, out) {
        let (mut table, [own]) = ([0u64; 9], item.local_id());
        let mut steps = (own..own + 40).step_by(3);
        for round in [2, 5, 7] {
            table[(own + round) % 9] += steps.next().unwrap() as u64;
            item.barrier().await;
            table.rotate_left(1);
        }
        *out = table[own % 9] + steps.sum::<usize>() as u64;
    }
    true closures_last_and_are_passed_on(item, n, input, out) {
        let [own] = item.global_id();
        let near = |by: usize| input[(own + by) % LEN];
        item.barrier().await;
        *out = apply(item, |value| value + input[own] + n as u64, near(2)).await;
    }
    true a_function_has_one_array_whether_or_not_its_caller_is_cut(item, n, input, out) {
        exchange(item, input[item.global_id()[0]], true).await;
        *out = exchange_uncut(item, 4).await.unwrap() + exchange(item, 0, false).await;
    }
    true loops_without_barriers_go_in_lockstep(item, n, input, out) {
        let ([own], mut sum) = (item.local_id(), 0u64);
        if own % 5 != 0 {
            for round in 0..ROUNDS {
                if (own + round) % 3 == 0 { continue; }
                for k in 0..n { sum = sum * 3 % 1009 + input[round + k]; }
            }
        }
        for at in (own..input.len() - 7).step_by(n * 10) { sum = sum * 5 % 1009 + input[at]; }
        for at in item.strided(input.len() - 100) { sum += input[at]; }
        for at in (-(own as i32)..20).step_by(7) { sum += at.unsigned_abs() as u64; }
        *out = sum;
    }
    true a_function_loops_over_a_chain(item, n, input, out) {
        let (tile, [own]) = (local![u64; GROUP], item.local_id());
        tile[own].set(input[own]);
        item.barrier().await;
        tree(item, 64, tile).await;
        *out = tile[own].get();
    }
    true chains_with_closures_last(item, n, input, out) {
        let ([own], levels, mut sum, mut bias) = (item.local_id(), n.ilog2() as usize + 2, 1u64, 1);
        for (at, step) in (0..levels).map(|level| 1 << (levels - level)).filter(|step| *step != n.pow(2)).enumerate() {
            sum = rotate(item, sum + own as u64, step).await + at as u64;
        }
        bias += own;
        for (a, b) in input.iter().skip(levels).step_by(2).map(|sum| sum + bias as u64).zip((0..n).rev().map(|k| { let k = k + own; input[k] })) {
            item.barrier().await;
            sum = sum * 3 % 1009 + a + b;
        }
        for step in successors(Some(n.next_power_of_two()), |&step| (step > 1).then_some(step / 2)).take_while(|&step| step > n.min(1)) {
            sum += rotate(item, sum, step).await % 7;
        }
        for cell in (0..2).flat_map(|k| input[k..].iter().take(2)).chain(iter::once(&input[own])) {
            item.barrier().await;
            sum = sum * 5 % 1009 + cell;
        }
        *out = sum;
    }
    true chains_and_their_closures_may_be_variables(item, n, input, out) {
        let ([own], mut state) = (item.local_id(), 1);
        let shifted = |k: usize| k + own;
        let steps = (0..n).map(shifted);
        for step in steps.rev() { *out = rotate(item, *out + step as u64, 1).await; }
        let mut powers = iter::from_fn(move || { state *= 3; (state < 100).then_some(state + own) });
        while let Some(power) = powers.next() { *out += rotate(item, power as u64, 2).await; }
        for value in [own, n].into_iter().scan(0, |sum, k| { *sum += k; Some(*sum) }) {
            item.barrier().await;
            *out += (value + state) as u64;
        }
    }
    true chains_give_cells_and_differ_between_members(item, n, input, out) {
        let (tile, [own], table) = (local![u64; GROUP], item.local_id(), [3, 1, 2]);
        for cell in (0..2).map(|_| &tile[own]) { cell.set(input[own]); item.barrier().await; }
        for at in item.strided(input.len()).map(|at| at + table[at % 3]).filter_map(|at| at.checked_sub(n)) {
            if n > 100 { item.barrier().await; }
            *out += at as u64;
        }
        let mut halves = successors(Some(n * 4), |half| Some(half / 2)).map_while(|half| half.checked_sub(1));
        while let Some(half) = halves.next() { *out += rotate(item, tile[own].get(), half).await; }
        for (chunk, k) in input.chunks(n.pow(2)).zip(1..).take(n.isqrt()) {
            item.barrier().await;
            *out += chunk[own % 3] * k;
        }
    }
    false a_chain_is_given_a_block_or_a_borrowed_closure(item, n, input, out) {
        let double = |k: usize| 2 * k;
        for k in (0..n).map({ let by = n + 1; move |k: usize| k.pow(2) + by }).map(&double) {
            item.barrier().await;
            *out += k as u64;
        }
    }
    false a_chain_borrows_an_array(item, n, input, out) {
        let pair = [input[item.global_id()[0]], 3];
        for value in pair.iter().map(|value| value + 1) { item.barrier().await; *out += value; }
    }
    false a_chain_captures_a_borrow(item, n, input, out) {
        let pair = [input[item.global_id()[0]], 3];
        let first = pair.first().unwrap();
        for value in (0..3).map(move |k| k + *first) { item.barrier().await; *out += value; }
    }
    false a_chain_lends_what_it_captures(item, n, input, out) {
        let pair = [input[item.global_id()[0]], 3];
        for value in (0..2).map(|k| &pair[k]) { item.barrier().await; *out += value; }
        for value in (0..2).flat_map(|_| pair.iter()) { item.barrier().await; *out += value; }
    }
    false a_chain_changes_what_it_captures(item, n, input, out) {
        let mut count = 0;
        for value in (0..3).map(|k| { count += 1; k }) { item.barrier().await; *out += value; }
        *out += count;
    }
    false a_borrow_lasts_across_a_barrier(item, n, input, out) {
        let pair = [input[item.global_id()[0]], 3];
        let (first, mut rest) = (&pair[0], pair.iter());
        item.barrier().await;
        *out = first + rest.next().unwrap();
    }
    false a_function_changes_its_callers_array(item, n, input, out) {
        let mut totals = [input[item.global_id()[0]], 1];
        add_into(item, &mut totals).await;
        *out = totals[1];
    }
    true a_cell_of_core_is_each_members_own(item, n, input, out) {
        let count = std::cell::Cell::new(0u64);
        count.set(count.get() + 1);
        let seen = count.get();
        item.barrier().await;
        *out = seen;
    }
    true a_function_with_local_memory_is_called_each_time(item, n, input, out) {
        count_calls(item, true);
        let first = count_calls(item, false);
        item.barrier().await;
        *out = first + 10 * count_calls(item, false);
    }
    true a_lock_is_not_held_across_a_cut(item, n, input, out) {
        let (state, mut turns) = (local![u32; 2], 0);
        if item.local_id()[0] == 0 { state[0].set(0); state[1].set(0); }
        item.barrier().await;
        let mut tries = 0;
        while state[0].atomic(Acquire, Scope::WorkGroup).swap(1) == 1 && tries < 1000 { tries += 1; }
        turns += 1;
        state[1].set(state[1].get() + 1);
        state[0].atomic(Release, Scope::WorkGroup).store(0);
        item.barrier().await;
        *out = (state[1].atomic(Relaxed, Scope::WorkGroup).load() + turns + tries) as u64;
    }
    true only_some_reach_a_barrier(item, n, input, out) {
        for _ in 0..item.local_id()[0].min(n) { item.barrier().await; }
    }
    true only_some_of_a_sub_group_call_a_function(item, n, input, out) {
        if item.local_id()[0] < 40 { *out = total(item.sub_group(), 1, 64).await; }
    }
}

#[test]
fn what_can_be_cut_is() {
    let q = queue();
    let (input, mut out) =
        (DeviceArray::zeroed(&q, 1).unwrap(), DeviceArray::zeroed(&q, 1).unwrap());
    for (name, is_cut, call) in CASES {
        assert_eq!(
            (unwrap_call(call(&input, &mut out)).entry.has)(Strategy::Loops),
            *is_cut,
            "{name}"
        );
    }
}

#[kernel]
async fn asks(item: NdItem, out: &mut u64) {
    *out = awaits_uncut(item).await.unwrap_or(0);
}

#[kernel]
async fn defers(item: NdItem, out: &mut u64) {
    let late;
    (late, *out) = (1, 2);
    item.barrier().await;
    *out += late;
}

#[function]
async fn awaits_uncut(item: NdItem) -> Option<u64> {
    exchange(item, 1, true).await;
    exchange_uncut(item, 4).await
}

#[test]
fn the_dump_names_the_strategies_and_what_runs_as_futures() {
    let folder = tempfile::tempdir().unwrap();
    let variables = [("USM_DUMP", folder.path().to_str().unwrap()), ("USM_HOST_STRATEGY", "loops")];
    if again_with(&variables).is_none() {
        let (q, range) = (queue(), NdRange::new([GROUP], [GROUP]));
        let [input, mut out] = [(); 2].map(|()| DeviceArray::zeroed(&q, GROUP).unwrap());
        q.launch(range, a_function_loops_over_a_chain(5, &input, &mut out)).unwrap();
        q.launch(range, a_chain_borrows_an_array(5, &input, &mut out)).unwrap();
        q.launch(range, a_cell_of_core_is_each_members_own(5, &input, &mut out)).unwrap();
        q.launch(range, asks(&mut out)).unwrap();
        q.launch(range, defers(&mut out)).unwrap();
        return q.wait().unwrap();
    }
    let expect = |kernel: &str, strategies: &str, reason: &str| {
        let text = dumped(&folder, kernel, "strategies");
        assert!(text.starts_with(&format!("Strategies: {strategies}.\n")), "{kernel}: {text}");
        let (text, lines) = (dumped(&folder, kernel, "futures"), usize::from(!reason.is_empty()));
        assert!(text.contains(reason) && text.lines().count() == lines, "{kernel}: {text}");
    };
    expect("a_function_loops", "loops", "");
    expect(
        "a_chain_borrows",
        "direct",
        "`a_chain_borrows_an_array` runs as futures, because it keeps a value",
    );
    expect("a_cell_of_core", "direct", "because it uses a `std::cell::Cell`");
    expect("asks", "loops", "`host::cuts::exchange_uncut` runs as futures, because it has a `?`");
    expect("defers", "direct", "`defers` runs as futures, because it declares a variable without");
}

#[kernel]
fn product(item: NdItem<2>, n: usize, a: &[u64], out: &mut u64) {
    let ([y, x], [row, column], [_, across]) = (item.global_id(), item.local_id(), item.group_id());
    for k in 0..n {
        *out += a[y * n + k] * a[k * n + x];
    }
    *out += (1000 * row + 100 * column + across) as u64;
}

#[test]
fn each_strategy_gives_what_the_function_itself_does() {
    let results = |strategy| {
        let text = again_with(&[("USM_HOST_STRATEGY", strategy)])?;
        Some(Vec::from_iter(
            text.lines().filter_map(|line| Some(line.split_once("case ")?.1.to_owned())),
        ))
    };
    if let Some(direct) = results("direct") {
        assert_eq!(direct.len(), CASES.len() + 20);
        assert_eq!(direct.iter().filter(|line| line.contains("only some work-items")).count(), 2);
        for strategy in ["loops", "lockstep", ""] {
            direct
                .iter()
                .zip(results(strategy).unwrap())
                .for_each(|(a, b)| assert_eq!(*a, b, "by `{strategy}`"));
        }
        return;
    }
    let q = queue();
    let input =
        DeviceArray::from_slice(&q, &Vec::from_iter((0..LEN as u64).map(|i| i * i % 251))).unwrap();
    for (name, _, call) in CASES {
        let mut out = DeviceArray::zeroed(&q, LEN).unwrap();
        q.launch(NdRange::new([LEN], [GROUP]), call(&input, &mut out)).unwrap();
        println!("case {name}: {:?}", out.to_vec().map_err(|error| error.to_string()));
    }
    // Each strategy has its trial in one of these.
    for _ in 0..20 {
        let mut out = DeviceArray::zeroed(&q, 13 * 15).unwrap();
        q.launch(NdRange::covering([13, 15], [4, 6]), product(15, &input, &mut out)).unwrap();
        println!("case product: {:?}", out.to_vec().unwrap());
    }
}
