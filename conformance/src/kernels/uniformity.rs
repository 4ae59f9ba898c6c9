//! A barrier or a group operation runs wherever all members reach it, be that proved or not. One that
//! only some reach is a fault.

use usm::Result;
use usm::prelude::*;

use crate::support::{expect_error, output_of, ramp};

cases! {
    a_barrier_that_some_miss_is_a_fault,
    a_sub_group_operation_that_some_miss_is_a_fault,
    a_barrier_that_depends_on_an_element_is_checked,
    a_missed_barrier_names_its_line,
    a_missed_barrier_ends_the_loops_that_wait_for_it,
    the_fault_that_keeps_a_member_away_is_the_one_reported,
    a_barrier_under_uniform_conditions_runs,
    a_flag_in_local_memory_steers_barriers,
    members_part_and_meet_again_between_barriers,
    a_reduction_has_barriers_under_a_flag,
    a_sub_group_returns_early,
    sub_groups_take_their_own_ways,
    the_author_can_vouch_for_a_value,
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
    on_a_cell { if i == 0 { cells[0].set(5) } item.barrier().await; wait_if(item, cells[0].get() == i).await }
    on_a_divergent_read { if table[i] == 0 { item.barrier().await } }
    on_a_scan { if item.inclusive_scan(1, Combine::Add).await > 1 { item.barrier().await } }
    on_a_sub_group { if item.sub_group().group_id() == 0 { item.barrier().await } }
    on_a_row { if item.global_id()[0] / 32 == 1 { item.barrier().await } }
    in_a_condition { let _ = i == 0 && item.any(true).await; }
    after_a_barrier_that_all_reach { if table[i] < 99 { item.barrier().await; if i == 7 { return } item.barrier().await } }
    in_an_endless_loop { if i > 0 { loop { item.barrier().await } } }
}

kernels! { divergent_in_sub_groups, |item, i, table, cells|
    within_a_sub_group { if i == 0 { item.sub_group().barrier().await } }
    in_the_last_sub_group { if i < 63 { item.sub_group().reduce(i, Combine::Add).await; } item.barrier().await }
    in_half_a_sub_group { if i / 16 == 2 { item.sub_group().ballot(true).await; } }
    up_to_a_bound { if i <= 32 { item.sub_group().shuffle(i, 0).await; } }
    across_two_sub_groups { if (i + 1) / 32 == 0 { item.sub_group().barrier().await } }
    around_zero { if (i as i32 + -32) / 32 == 0 { item.sub_group().barrier().await } }
    in_uneven_rounds { for _ in 0..table[i] { item.sub_group().any(true).await; } }
}

kernels! { uniform, |item, i, table, cells|
    on_ids_and_tables { for _ in 0..table[item.group_id()[0]] + table.len() { item.barrier().await } }
    on_a_vote { let mut n = i; while item.any(n > 0).await { n /= 2 } }
    after_the_branches_meet { for k in 0..i { if k == 3 { break } cells[0].set(k) } assert!(i < 64); wait_if(item, true).await }
    in_a_branch_that_none_takes { if i < 2 && table[0] == 9 { item.barrier().await } }
    in_an_uneven_loop_that_never_waits { for k in 0..i { wait_if(item, table[k % 2] == 9).await } item.barrier().await }
    after_a_return_that_none_takes { if i % 2 == 0 && table[i % 2] == 9 { return } item.barrier().await }
}

fn a_barrier_that_some_miss_is_a_fault(q: &Queue) -> Result<()> {
    for call in divergent(&DeviceArray::from_slice(q, &Vec::from_iter(0..64))?) {
        let result = q.launch(NdRange::new([64], [64]), call)?.wait();
        expect_error(
            result,
            ErrorKind::KernelFault,
            &["only some work-items of a work-group", file!()],
        );
    }
    Ok(())
}

fn a_sub_group_operation_that_some_miss_is_a_fault(q: &Queue) -> Result<()> {
    for call in divergent_in_sub_groups(&DeviceArray::from_slice(q, &Vec::from_iter(0..64))?) {
        let result = q.launch(NdRange::new([64], [64]), call)?.wait();
        expect_error(
            result,
            ErrorKind::KernelFault,
            &["only some work-items of a sub-group", file!()],
        );
    }
    Ok(())
}

fn a_barrier_that_depends_on_an_element_is_checked(q: &Queue) -> Result<()> {
    #[kernel]
    async fn on_own(item: NdItem, element: &u32) {
        wait_if(item, *element < 12).await;
    }

    #[kernel]
    async fn on_padding(item: NdItem, element: Option<&u32>) {
        wait_if(item, element.is_some()).await;
    }

    #[kernel]
    async fn on_a_chunk(item: NdItem, chunk: &mut [u32]) {
        wait_if(item, chunk[0] < 12).await;
    }

    // Work-groups of 4 are on one side of 12 or the other, and one of 8 is on both.
    for group in [4, 8] {
        let (a, mut b) =
            (DeviceArray::from_slice(q, &ramp(16))?, DeviceArray::from_slice(q, &ramp(16))?);
        for launched in [
            q.launch(NdRange::new([16], [group]), on_own(&a))?,
            q.launch(NdRange::covering([12], [group]), on_padding(&a.slice(..12)))?,
            q.launch(NdRange::new([16], [group]), on_a_chunk(&mut b.chunks_mut(1)))?,
        ] {
            match group {
                4 => launched.wait()?,
                _ => {
                    expect_error(launched.wait(), ErrorKind::KernelFault, &["only some work-items"])
                }
            }
        }
    }
    Ok(())
}

fn a_missed_barrier_names_its_line(q: &Queue) -> Result<()> {
    const LINE: u32 = line!() + 7;
    #[kernel]
    #[allow(clippy::if_same_then_else, reason = "that is the mistake")]
    async fn apart(item: NdItem, others_wait: bool) {
        let [i] = item.local_id();
        item.barrier().await;
        if i == 0 {
            item.barrier().await;
        } else if others_wait && i < 99 {
            item.barrier().await;
        }
    }

    let lines = [LINE, LINE + 2].map(|line| format!("{}:{line}", file!()));
    let range = NdRange::new([2], [2]);
    expect_error(q.launch(range, apart(false))?.wait(), ErrorKind::KernelFault, &[&lines[0]]);
    // Each waits at a barrier of its own, and either may be named.
    let error = q.launch(range, apart(true))?.wait().expect_err("a fault");
    assert_eq!(error.kind(), ErrorKind::KernelFault);
    assert!(lines.iter().any(|line| error.to_string().contains(line)), "{error}");
    Ok(())
}

fn a_missed_barrier_ends_the_loops_that_wait_for_it(q: &Queue) -> Result<()> {
    #[kernel]
    #[allow(clippy::while_immutable_condition, reason = "only the fault is to end them")]
    async fn stuck(item: NdItem, which: u32, forever: bool) {
        let ([i], team) = (item.local_id(), item.sub_group());
        if i == 40 {
            team.barrier().await;
        }
        while which == 0 && forever {
            item.barrier().await;
        }
        while which == 1 && item.any(forever).await && i < 99 {}
        item.barrier().await;
        while which == 2 && team.all(forever).await {}
    }

    for which in 0..3 {
        let result = q.launch(NdRange::new([64], [64]), stuck(which, true))?.wait();
        expect_error(result, ErrorKind::KernelFault, &["only some work-items of a sub-group"]);
    }
    Ok(())
}

fn the_fault_that_keeps_a_member_away_is_the_one_reported(q: &Queue) -> Result<()> {
    #[kernel]
    async fn overrun(item: NdItem, ones: &[u32]) {
        if ones[item.local_id()[0]] == 1 {
            item.barrier().await;
        }
    }

    let result =
        q.launch(NdRange::new([64], [64]), overrun(&DeviceArray::from_slice(q, &[1; 63])?))?.wait();
    expect_error(result, ErrorKind::KernelFault, &["the len is 63 but the index is 63"]);
    Ok(())
}

fn a_barrier_under_uniform_conditions_runs(q: &Queue) -> Result<()> {
    let table = DeviceArray::from_slice(q, &[1, 3])?;
    uniform(&table)
        .into_iter()
        .try_for_each(|call| q.launch(NdRange::new([128], [64]), call)?.wait())
}

fn a_flag_in_local_memory_steers_barriers(q: &Queue) -> Result<()> {
    /// Rotates a tile until its first element is the group's id. Every third group then adds it up.
    #[kernel]
    async fn rotate(item: NdItem, out: &mut u32) {
        let (tile, [i], [group]) = (local![u32; 8], item.local_id(), item.group_id());
        tile[i].set(i as u32);
        item.barrier().await;
        while tile[0].get() != group as u32 {
            let next = tile[(i + 1) % 8].get();
            item.barrier().await;
            tile[i].set(next);
            item.barrier().await;
        }
        *out = tile[i].get();
        match tile[0].get() % 3 {
            0 => *out = item.inclusive_scan(*out, Combine::Add).await,
            1 => return,
            _ => *out += item.broadcast(*out, tile[1].get() as usize).await,
        }
        *out += 100;
    }

    let expected = (0..8).flat_map(|group| {
        let own = move |i: u32| (group + i) % 8;
        (0..8).map(move |i| match group % 3 {
            0 => 100 + (0..=i).map(own).sum::<u32>(),
            1 => own(i),
            _ => 100 + own(i) + own(own(1)),
        })
    });
    assert_eq!(
        output_of!(q, NdRange::new([64], [8]), 64, |out| rotate(out)),
        Vec::from_iter(expected)
    );
    Ok(())
}

fn members_part_and_meet_again_between_barriers(q: &Queue) -> Result<()> {
    #[kernel]
    async fn wander(item: NdItem, rounds: &u32, out: &mut u32) {
        let [i] = item.local_id();
        'rounds: for round in 0..*rounds {
            for step in 0..i as u32 {
                if step == 3 {
                    break;
                }
                if *rounds == 99 {
                    item.barrier().await;
                    continue 'rounds;
                }
                *out += 1;
            }
            if round == 1 {
                continue;
            }
            *out += 10 * item.reduce(round + 1, Combine::Add).await;
            if *out > 300 {
                break;
            }
        }
    }

    let rounds = DeviceArray::from_slice(q, &[[0; 5], [2; 5], [9; 5]].concat())?;
    let steps = [0, 1, 2, 3, 3];
    let expected = [[0; 5], steps.map(|n| 50 + 2 * n), steps.map(|n| 50 + 150 + 200 + 4 * n)];
    assert_eq!(
        output_of!(q, NdRange::new([15], [5]), 15, |out| wander(&rounds, out)),
        expected.concat()
    );
    Ok(())
}

/// With a reduction, a work-group of the device runs several of the range's, one after another.
fn a_reduction_has_barriers_under_a_flag(q: &Queue) -> Result<()> {
    #[kernel]
    async fn odd_groups(item: NdItem, id: &u32, mut sum: Sum<'_, u32>) {
        if *id & 4 == 0 {
            return;
        }
        sum.add(item.reduce(*id % 4, Combine::Max).await);
    }

    let (len, ids) = (4 * 3000, DeviceArray::from_slice(q, &ramp(4 * 3000))?);
    assert_eq!(
        output_of!(q, NdRange::new([len], [4]), 1, |sum| odd_groups(&ids, sum)),
        [3 * 4 * 1500]
    );
    Ok(())
}

fn a_sub_group_returns_early(q: &Queue) -> Result<()> {
    #[kernel]
    async fn by_row(item: NdItem, rows: usize, out: &mut u32) {
        let team = item.sub_group();
        if team.group_id() >= rows {
            return;
        }
        for _ in 0..=team.group_id() {
            *out += team.reduce(1, Combine::Add).await;
        }
    }

    assert_eq!(
        output_of!(q, NdRange::new([96], [96]), 96, |out| by_row(2, out)),
        [[32; 32], [64; 32], [0; 32]].concat()
    );
    Ok(())
}

macro_rules! branching {
    ($($kernel:ident $width:literal),*) => {$(
        /// All members of a sub-group have one `way`, which no compiler can know.
        #[kernel(sub_group_size = $width)]
        async fn $kernel(item: NdItem, way: &u32, out: &mut u32) {
            let (team, tile, [i]) = (item.sub_group(), local![u32; 128], item.local_id());
            let mut own = team.local_id() as u32;
            for round in 0..*way {
                if round == 1 {
                    tile[i].set(own);
                    team.barrier().await;
                    own = tile[i - team.local_id()].get() + 1;
                } else {
                    own += team.shuffle_down(own, 1).await;
                }
            }
            *out = item.reduce(own, Combine::Max).await;
            if *way % 2 == 0 {
                return;
            }
            *out += team.broadcast(own, team.local_size() - 1).await;
        }
    )*};
}

branching!(by_8 8, by_32 32, by_64 64);

fn sub_groups_take_their_own_ways(q: &Queue) -> Result<()> {
    for (width, size) in [(8, 44), (32, 128), (32, 107), (64, 128)] {
        let ways = Vec::from_iter((0..size).map(|i| (3 + i / width) as u32 % 4));
        let teams = Vec::from_iter(ways.chunks(width).map(|team| {
            let step = |own: Vec<u32>, round| {
                let next = |i: usize| {
                    if round == 1 { own[0] + 1 } else { own[i] + own[(i + 1).min(own.len() - 1)] }
                };
                (0..own.len()).map(next).collect()
            };
            (team[0], (0..team[0]).fold(ramp(team.len()), step))
        }));
        let most = teams.iter().flat_map(|(_, own)| own).copied().fold(0, u32::max);
        let expected = teams
            .iter()
            .flat_map(|(way, own)| vec![most + way % 2 * own[own.len() - 1]; own.len()]);
        let ways = DeviceArray::from_slice(q, &ways)?;
        let got = output_of!(q, NdRange::new([size], [size]), size, |out| match width {
            8 => by_8(&ways, out),
            32 => by_32(&ways, out),
            _ => by_64(&ways, out),
        });
        assert_eq!(got, Vec::from_iter(expected), "in sub-groups of {width}, of {size}");
    }
    Ok(())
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
