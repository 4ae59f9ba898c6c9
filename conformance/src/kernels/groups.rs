//! Barriers, local memory, and the operations of work-groups and sub-groups.

use usm::Result;
use usm::prelude::*;

use crate::support::{output_of, ramp};

cases! {
    a_tile_is_transposed_through_local_memory,
    a_function_waits_in_a_loop,
    a_tree_waits_at_either_end_of_its_rounds,
    work_items_branch_apart_before_a_conditional_barrier,
    cells_are_updated_and_replaced,
    a_leader_rewrites_everyones_slot,
    a_value_outlasts_the_memory_that_it_was_read_from,
    a_leader_is_steered_by_one_of_two_shared_rows,
    work_groups_combine,
    sub_groups_combine,
    every_type_goes_through_a_group,
    sub_groups_have_the_required_size,
}

fn a_tile_is_transposed_through_local_memory(q: &Queue) -> Result<()> {
    #[kernel]
    async fn transpose(item: NdItem<3>, value: &mut u32) {
        let (tile, [z, y, x]) = (local![[[u32; 4]; 4]; 2], item.local_id());
        tile[z][y][x].set(*value);
        item.barrier().await;
        *value = tile[1 - z][x][y].get();
    }

    let mut values = DeviceArray::from_slice(q, &ramp(64))?;
    q.launch(NdRange::new([4, 4, 4], [2, 4, 4]), transpose(&mut values))?;
    assert_eq!(
        values.to_vec()?,
        (0..64).map(|i| ((i / 16) ^ 1) * 16 + i % 4 * 4 + i / 4 % 4).collect::<Vec<_>>()
    );
    Ok(())
}

fn a_function_waits_in_a_loop(q: &Queue) -> Result<()> {
    #[function]
    async fn tree_sum<T: Number>(item: NdItem, tile: &[Cell<T>], own: T) -> T {
        let ([i], mut stride) = (item.local_id(), tile.len() / 2);
        tile[i].set(own);
        while stride > 0 {
            item.barrier().await;
            if i < stride {
                tile[i].set(tile[i].get() + tile[i + stride].get());
            }
            stride /= 2;
        }
        item.barrier().await;
        tile[0].get()
    }

    #[kernel]
    async fn sums(item: NdItem, tile: &[Cell<u32>], out: &mut u32) {
        *out = tree_sum(item, tile, item.global_id()[0] as u32).await;
    }

    assert_eq!(
        output_of!(q, NdRange::new([128], [64]), 128, |out| sums(local(64), out)),
        [[2016; 64], [6112; 64]].concat()
    );
    Ok(())
}

fn a_tree_waits_at_either_end_of_its_rounds(q: &Queue) -> Result<()> {
    #[function]
    fn fold(tile: &[Cell<u32>], i: usize, stride: usize) {
        if i < stride {
            tile[i].set(tile[i].get() + tile[i + stride].get());
        }
    }

    #[kernel]
    async fn waits_first(item: NdItem, sum: &mut u32) {
        let (tile, [i], mut stride) = (local![u32; 64], item.local_id(), 64);
        tile[i].set(i as u32);
        loop {
            item.barrier().await;
            stride /= 2;
            if stride == 0 {
                break;
            }
            fold(tile, i, stride);
        }
        *sum = tile[0].get();
    }

    #[kernel]
    async fn waits_last(item: NdItem, sum: &mut u32) {
        let (tile, [i], mut stride) = (local![u32; 64], item.local_id(), 64);
        tile[i].set(i as u32);
        item.barrier().await;
        while stride > 1 {
            stride /= 2;
            fold(tile, i, stride);
            item.barrier().await;
        }
        *sum = tile[0].get();
    }

    let range = NdRange::new([64], [64]);
    assert_eq!(output_of!(q, range, 64, |out| waits_first(out)), [2016; 64]);
    assert_eq!(output_of!(q, range, 64, |out| waits_last(out)), [2016; 64]);
    Ok(())
}

fn work_items_branch_apart_before_a_conditional_barrier(q: &Queue) -> Result<()> {
    #[kernel]
    async fn count(item: NdItem, waits: u32, out: &mut u32) {
        let (tile, [i]) = (local![u32; 8], item.local_id());
        tile[i].set(0);
        item.barrier().await;
        for round in 0..2 {
            if i <= round {
                tile[i].set(tile[i].get() * 3 + 2);
            }
            if waits != 0 {
                if i <= round {
                    tile[i].set(tile[i].get() * 3 + 2);
                }
                item.barrier().await;
            }
        }
        item.barrier().await;
        *out = tile[7 - i].get();
    }

    let range = NdRange::new([8], [8]);
    assert_eq!(output_of!(q, range, 8, |out| count(0, out)), [0, 0, 0, 0, 0, 0, 2, 8]);
    assert_eq!(output_of!(q, range, 8, |out| count(1, out)), [0, 0, 0, 0, 0, 0, 8, 80]);
    Ok(())
}

fn a_value_outlasts_the_memory_that_it_was_read_from(q: &Queue) -> Result<()> {
    #[kernel]
    async fn keep(item: NdItem, cells: &[Cell<u32>], out: &mut [u32; 4]) {
        let (tile, [i]) = (local![u32; 8], item.local_id());
        let mut table = [out[0]; 8];
        tile[i].set(cells[i].get());
        item.barrier().await;
        let seen = [tile[7 - i].get(), cells[7 - i].get(), table[i], out[1]];
        item.barrier().await;
        tile[i].set(100);
        table[cells[i].get() as usize % 8] = 200;
        cells[i].set(300);
        out[1] = 400;
        item.barrier().await;
        *out = [seen[0] + tile[0].get(), seen[1], seen[2] + table[i], seen[3]];
    }

    let mut cells = DeviceArray::from_slice(q, &ramp(8))?;
    let kept = output_of!(q, NdRange::new([8], [8]), 8, |out| keep(&mut cells, out));
    assert_eq!(kept, Vec::from_iter((0..8).map(|i| [107 - i, 7 - i, 200, 0])));
    Ok(())
}

fn cells_are_updated_and_replaced(q: &Queue) -> Result<()> {
    #[kernel]
    async fn change(item: NdItem, cells: &[Cell<u32>], out: &mut [u32; 2]) {
        let (tile, [i]) = (local![u32; 4], item.local_id());
        tile[i].set(cells[i].replace(10));
        item.barrier().await;
        tile[3 - i].update(|old| 2 * old + i as u32);
        cells[3 - i].update(|old| old + i as u32);
        item.barrier().await;
        *out = [tile[i].replace(7), tile[i].get()];
    }

    let mut cells = DeviceArray::from_slice(q, &ramp(4))?;
    let changed = output_of!(q, NdRange::new([4], [4]), 4, |out| change(&mut cells, out));
    assert_eq!(changed, [[3, 7], [4, 7], [5, 7], [6, 7]]);
    assert_eq!(cells.to_vec()?, [13, 12, 11, 10]);
    Ok(())
}

fn a_leader_rewrites_everyones_slot(q: &Queue) -> Result<()> {
    #[kernel]
    async fn scan(item: NdItem, out: &mut u32) {
        let (tile, [i]) = (local![u32; 7], item.local_id());
        tile[i].set(*out + 1);
        item.barrier().await;
        if i == 0 {
            for k in 1..7 {
                tile[k].set(tile[k - 1].get() + tile[k].get());
            }
        }
        item.barrier().await;
        *out = tile[i].get();
    }

    assert_eq!(output_of!(q, NdRange::new([7], [7]), 7, |out| scan(out)), [1, 2, 3, 4, 5, 6, 7]);
    Ok(())
}

fn value(id: usize) -> i32 {
    (id * 37 % 23) as i32 - 9
}

/// What the member `i` of `team` gets from the operations that both levels have.
fn combined(team: &[i32], i: usize) -> [i32; 8] {
    let (before, through) = (team[..i].iter().copied(), team[..=i].iter().copied());
    [
        team.iter().sum(),
        team.iter().copied().fold(i32::MAX, i32::min),
        through.clone().sum(),
        through.fold(1, |product, x| product.wrapping_mul(x | 1)),
        before.fold(i32::MIN, i32::max),
        team[team.len() - 1],
        team.contains(&13).into(),
        team.iter().all(|&x| x > -9).into(),
    ]
}

macro_rules! combining {
    ($kernel:ident, |$item:ident| $team:expr, $size:expr) => {
        #[kernel]
        async fn $kernel($item: NdItem<2>, x: &i32, out: &mut [i32; 8]) {
            let team = $team;
            *out = [
                team.reduce(*x, Combine::Add).await,
                team.reduce(*x, Combine::Min).await,
                team.inclusive_scan(*x, Combine::Add).await,
                team.inclusive_scan(*x | 1, Combine::Mul).await,
                team.exclusive_scan(*x, Combine::Max).await,
                team.broadcast(*x, $size - 1).await,
                team.any(*x == 13).await.into(),
                team.all(*x > -9).await.into(),
            ];
        }
    };
}

combining!(in_work_groups, |item| item, item.local_size()[0] * item.local_size()[1]);
combining!(in_sub_groups, |item| item.sub_group(), item.sub_group().local_size());

/// Checks two work-groups of each shape, whose teams have `width` members or as many as are left.
fn check_teams(q: &Queue, shapes: &[[usize; 2]], width: usize) -> Result<()> {
    for &[rows, columns] in shapes {
        let (size, range) = (rows * columns, NdRange::new([2 * rows, columns], [rows, columns]));
        let values: Vec<_> = (0..2 * size).map(value).collect();
        let input = DeviceArray::from_slice(q, &values)?;
        let got = output_of!(q, range, 2 * size, |out| if width == 32 {
            in_sub_groups(&input, out)
        } else {
            in_work_groups(&input, out)
        });
        let teams = values.chunks(size).flat_map(|group| group.chunks(width));
        let expected: Vec<_> =
            teams.flat_map(|team| (0..team.len()).map(|i| combined(team, i))).collect();
        assert_eq!(got, expected, "in groups of {rows} by {columns}");
    }
    Ok(())
}

fn a_leader_is_steered_by_one_of_two_shared_rows(q: &Queue) -> Result<()> {
    type Row = [u64; 10];

    #[kernel]
    async fn follow(item: NdItem, rows: &[Cell<Row>], takes_second: bool, out: &mut Row) {
        let [id] = item.local_id();
        rows[id].set([id as u64 + 1; 10]);
        item.barrier().await;
        if id == 0 {
            let mut kept = rows[1].get();
            if takes_second {
                kept = rows[2].get();
            }
            if kept[0] == 3 && kept[1] < 8 {
                *out = rows[kept[1] as usize].get();
            }
        }
    }

    let (range, mut global) = (NdRange::new([8], [8]), DeviceArray::zeroed(q, 8)?);
    assert_eq!(output_of!(q, range, 8, |out| follow(local(8), true, out))[0], [4; 10]);
    assert_eq!(output_of!(q, range, 8, |out| follow(&mut global, true, out))[0], [4; 10]);
    assert_eq!(output_of!(q, range, 8, |out| follow(local(8), false, out))[0], [0; 10]);
    Ok(())
}

fn work_groups_combine(q: &Queue) -> Result<()> {
    check_teams(q, &[[1, 1], [1, 7], [7, 11], [4, 32]], usize::MAX)
}

fn sub_groups_combine(q: &Queue) -> Result<()> {
    check_teams(q, &[[7, 11], [4, 16], [2, 64]], 32)
}

fn every_type_goes_through_a_group(q: &Queue) -> Result<()> {
    #[kernel]
    async fn total<T: Number>(item: NdItem, out: &mut [T; 2]) {
        let own = T::cast(item.local_id()[0] as i32 % 4 - 1);
        *out = [item.reduce(own, Combine::Add).await, item.sub_group().shuffle_xor(own, 3).await];
    }

    fn check<T: Number>(q: &Queue) -> Result<()> {
        let expected: Vec<_> = (0..40).map(|i| [T::cast(20), T::cast(2 - i % 4)]).collect();
        assert_eq!(output_of!(q, NdRange::new([40], [40]), 40, |out| total::<T>(out)), expected);
        Ok(())
    }

    [check::<i8>, check::<u16>, check::<f16>, check::<f32>, check::<i64>]
        .into_iter()
        .try_for_each(|check| check(q))
}

macro_rules! shuffling {
    ($($kernel:ident $width:literal),*) => {$(
        #[kernel(sub_group_size = $width)]
        async fn $kernel(item: NdItem, tile: &[Cell<usize>], out: &mut [usize; 9]) {
            let (team, [i]) = (item.sub_group(), item.local_id());
            tile[i].set(i);
            team.barrier().await;
            *out = [
                team.group_id(),
                team.group_count(),
                team.local_id(),
                team.local_size(),
                team.shuffle(i, 2 * team.local_id()).await,
                team.shuffle_xor(i, 5).await,
                team.shuffle_up(i, 3).await,
                team.shuffle_down(i, 3).await,
                tile[i - team.local_id()].get(),
            ];
        }
    )*};
}

shuffling!(by_8 8, by_64 64);

fn sub_groups_have_the_required_size(q: &Queue) -> Result<()> {
    const SIZE: usize = 75;
    for width in [8, 64] {
        let call = |out| if width == 8 { by_8(local(SIZE), out) } else { by_64(local(SIZE), out) };
        let expected = (0..SIZE).map(|i| {
            let (lane, first) = (i % width, i - i % width);
            let len = width.min(SIZE - first);
            let from = |source: usize| if source < len { first + source } else { i };
            [
                i / width,
                SIZE.div_ceil(width),
                lane,
                len,
                from(2 * lane),
                from(lane ^ 5),
                from(lane.wrapping_sub(3)),
                from(lane + 3),
                first,
            ]
        });
        assert_eq!(
            output_of!(q, NdRange::new([SIZE], [SIZE]), SIZE, |out| call(out)),
            expected.collect::<Vec<_>>()
        );
    }
    Ok(())
}
