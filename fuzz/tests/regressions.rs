//! What random kernels have found, reduced.

use std::ops::Range;

use usm::prelude::*;

fn queues() -> impl Iterator<Item = Queue> {
    Device::all().into_iter().map(|device| Queue::new(&device).expect("a queue"))
}

#[test]
fn tables_hold_infinities_and_nans() -> usm::Result<()> {
    const SINGLES: [f32; 9] = [1.5, f32::INFINITY, f32::NAN, -0.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    const PAIRS: [Vec2<f64>; 3] =
        [Vec2::new(0.0, f64::NEG_INFINITY), Vec2::new(f64::NAN, 2.5), Vec2::new(1.0, f64::NAN)];

    #[kernel]
    fn look_up(item: Item, single: &mut f32, double: &mut f64) {
        let [index] = item.id();
        (*single, *double) = (SINGLES[index], PAIRS[index].y);
    }

    for q in queues() {
        let (mut singles, mut doubles) = (DeviceArray::zeroed(&q, 3)?, DeviceArray::zeroed(&q, 3)?);
        q.launch(3, look_up(&mut singles, &mut doubles))?;
        let found = format!("{:?} {:?}", singles.to_vec()?, doubles.to_vec()?);
        assert_eq!(found, "[1.5, inf, NaN] [-inf, 2.5, NaN]", "on {}", q.device().name());
    }
    Ok(())
}

#[test]
fn a_receiver_is_read_before_the_arguments_change_it() -> usm::Result<()> {
    #[kernel]
    fn first_or_second(value: &mut i32) {
        let mut first = Some(*value);
        *value = first.unwrap_or({
            first = None;
            2
        });
        assert!(first.is_none());
    }

    for q in queues() {
        let mut value = DeviceArray::from_slice(&q, &[1])?;
        q.launch(1, first_or_second(&mut value))?;
        assert_eq!(value.to_vec()?, [1], "on {}", q.device().name());
    }
    Ok(())
}

#[test]
fn a_compound_assignment_that_is_a_call_finds_its_place_first() -> usm::Result<()> {
    #[function]
    fn next(counter: &mut usize) -> usize {
        *counter += 1;
        *counter - 1
    }

    #[kernel]
    fn add_one(plain: &mut [i32; 2], borrowed: &mut [i32; 2], halves: &mut [f16; 2]) {
        let mut counters = [0; 3];
        plain[next(&mut counters[0])] += [1, 1][next(&mut counters[0])];
        borrowed[next(&mut counters[1])] += &[1, 1][next(&mut counters[1])];
        halves[next(&mut counters[2])] += [f16::ONE; 2][next(&mut counters[2])];
    }

    for q in queues() {
        let (mut plain, mut borrowed) = (DeviceArray::zeroed(&q, 1)?, DeviceArray::zeroed(&q, 1)?);
        let mut halves = DeviceArray::zeroed(&q, 1)?;
        q.launch(1, add_one(&mut plain, &mut borrowed, &mut halves))?;
        let found = (plain.to_vec()?[0], borrowed.to_vec()?[0], halves.to_vec()?[0]);
        assert_eq!(found, ([0, 1], [1, 0], [f16::ONE, f16::ZERO]), "on {}", q.device().name());
    }
    Ok(())
}

#[test]
fn work_items_branch_apart_after_a_conditional_barrier() -> usm::Result<()> {
    #[kernel]
    async fn falling_out(item: NdItem, marks: &mut [u32; 2]) {
        if item.group_id()[0] == 1 {
            item.barrier().await;
            if item.local_id()[0] % 2 == 1 {
                marks[0] += 1;
            }
        }
        marks[1] += 1;
    }

    #[kernel]
    async fn matching(item: NdItem, marks: &mut [u32; 2]) {
        match item.group_id() {
            [1] => {
                item.barrier().await;
                if item.local_id()[0] % 2 == 1 {
                    marks[0] += 1;
                }
            }
            [9] => item.barrier().await,
            _ => {}
        }
        marks[1] += 1;
    }

    #[kernel]
    async fn returning(item: NdItem, marks: &mut [u32; 2]) {
        if item.group_id()[0] > 0 {
            item.barrier().await;
            if let [1] = item.group_id() {
                item.barrier().await;
                if item.local_id()[0] % 2 == 1 {
                    marks[0] += 1;
                    return;
                }
            }
        }
        marks[1] += 1;
    }

    #[kernel]
    async fn continuing(item: NdItem, marks: &mut [u32; 2]) {
        for round in 0..3 {
            if round + 1 == item.group_id()[0] {
                item.barrier().await;
                if item.local_id()[0] % 2 == 1 {
                    marks[0] += 1;
                    continue;
                }
            }
            marks[1] += 1;
        }
    }

    #[kernel]
    async fn beside(item: NdItem, marks: &mut [u32; 2]) {
        if item.group_id()[0] < 9 {
            if item.group_id()[0] == 0 {
                item.barrier().await;
            } else if item.local_id()[0] % 2 == 1 {
                marks[0] += 1;
                return;
            }
        }
        marks[1] += 1;
    }

    for q in queues() {
        // Only the odd work-items of the second group take the inner branch.
        macro_rules! check {
            ($kernel:ident, $taken:expr, $others:expr) => {
                let mut marks = DeviceArray::zeroed(&q, 8)?;
                q.launch(NdRange::new([8], [4]), $kernel(&mut marks))?;
                let expected = Vec::from_iter((0..8).map(|i| [$others, $taken][i / 4 * (i % 2)]));
                assert_eq!(
                    marks.to_vec()?,
                    expected,
                    "{} on {}",
                    stringify!($kernel),
                    q.device().name()
                );
            };
        }
        check!(falling_out, [1, 1], [0, 1]);
        check!(matching, [1, 1], [0, 1]);
        check!(returning, [1, 0], [0, 1]);
        check!(beside, [1, 0], [0, 1]);
        check!(continuing, [1, 2], [0, 3]);
    }
    Ok(())
}

#[test]
fn a_check_stays_in_its_work_item_in_a_kernel_with_a_reduction() -> usm::Result<()> {
    #[kernel]
    fn total(at: &u32, a: &[u32], mut sum: Sum<'_, u32>) {
        sum.add(a[*at as usize]);
    }

    for q in queues() {
        let [at, a] = [[2, 0, 2], [5, 6, 7]].map(|values| DeviceArray::from_slice(&q, &values));
        let mut sum = DeviceArray::zeroed(&q, 1)?;
        q.launch(3, total(&at?, &a?, &mut sum))?;
        assert_eq!(sum.to_vec()?, [19], "on {}", q.device().name());
    }
    Ok(())
}

#[test]
fn an_empty_array_may_be_indexed_where_no_work_item_gets() -> usm::Result<()> {
    #[kernel]
    fn skim(item: Item, a: &[u32], out: &mut u32, n: i64, first: i64, back: i64) {
        let mut j = first;
        while j < first + n {
            j += 1;
            let k = 2 * item.id()[0] as i64 + (j - back);
            if k + 1 < a.len() as i64 {
                *out += a[(k + 1) as usize];
            }
        }
    }

    for q in queues() {
        let mut out = DeviceArray::zeroed(&q, 8)?;
        q.launch(
            [Range { start: 1, end: 9 }],
            skim(&DeviceArray::zeroed(&q, 0)?, &mut out, 8, (1 << 32) - 10, 5),
        )?;
        assert_eq!(out.to_vec()?, [0; 8], "on {}", q.device().name());
    }
    Ok(())
}
