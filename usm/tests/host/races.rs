//! What `USM_CHECK_RACES` reports, and what it lets pass.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};

use usm::prelude::*;
use usm::raw::{self, Kind};
use usm::{Call, Scope};

use crate::kernels_with_races::{CASES, GROUP, LEN};
use crate::{again_with, queue};

/// Runs a test with the detector on.
fn checking(test: impl FnOnce(Queue)) {
    if again_with(&[("USM_CHECK_RACES", "1")]).is_none() {
        test(queue());
    }
}

/// The fault of a launch on some zeros, from its first word about the work-items.
fn fault(
    q: &Queue,
    [len, group]: [usize; 2],
    call: impl FnOnce(&mut DeviceArray<u32>) -> Call<'_>,
) -> Option<String> {
    let mut cells = DeviceArray::zeroed(q, len).unwrap();
    let error = q.launch(NdRange::new([len], [group]), call(&mut cells)).unwrap().wait().err()?;
    assert_eq!(error.kind(), ErrorKind::KernelFault);
    Some(error.to_string().split_once(": ").unwrap().1.into())
}

#[test]
fn each_race_is_found_and_is_the_same_each_time() {
    checking(|q| {
        for (name, call) in CASES {
            assert_eq!(fault(&q, [LEN, GROUP], |cells| call(true, cells)), None, "{name}");
            let found = || fault(&q, [LEN * 64, GROUP], |cells| call(false, cells));
            let first = found().unwrap_or_else(|| panic!("{name} has no fault"));
            assert!(first.starts_with("a race on index "), "{name}: {first}");
            (0..5).for_each(|_| assert_eq!(found().as_ref(), Some(&first), "{name}"));
        }
    });
}

/// `scripts/test-opencl` runs it, on Oclgrind.
#[test]
#[ignore = "it needs Oclgrind"]
fn oclgrind_finds_the_same_races() {
    for (name, call) in CASES {
        for safe in [true, false] {
            let (log, case) = (tempfile::NamedTempFile::new().unwrap(), format!("{name} {safe}"));
            let variables = [
                ("CASE", &*case),
                ("OCLGRIND_DATA_RACES", "1"),
                ("OCLGRIND_LOG", log.path().to_str().unwrap()),
            ];
            if again_with(&variables).is_some() {
                let text = std::fs::read_to_string(log.path()).unwrap();
                assert_eq!(text.contains("data race"), !safe, "{case}: {text}");
            } else if std::env::var("CASE") == Ok(case) {
                let q = Queue::new(&Device::select("opencl").unwrap()).unwrap();
                assert_eq!(fault(&q, [LEN, GROUP], |cells| call(safe, cells)), None);
            }
        }
    }
}

const LINE: u32 = line!();

#[kernel]
async fn transpose(item: NdItem<2>, out: &mut u32) {
    let (tile, [y, x]) = (local![[u32; 4]; 4], item.local_id());
    tile[y][x].set(1);
    *out = tile[x.min(y)][x].get();
}

#[kernel]
fn to_halves(item: Item, halves: &[Cell<u32>]) {
    halves[item.id()[0] / 2].set(1);
}

#[kernel]
async fn half_written(item: NdItem, tile: &[Cell<u32>], out: &mut u32) {
    if item.global_id()[0] != 13 {
        tile[item.local_id()[0]].set(1);
    }
    item.barrier().await;
    *out = tile[5].get();
}

#[test]
fn a_report_has_the_lines_the_work_items_and_the_index() {
    checking(|q| {
        let (mut out, at) =
            (DeviceArray::zeroed(&q, 64).unwrap(), |line| format!("{}:{}", file!(), LINE + line));
        let expect = |event: usm::Result<Event>, text: String| {
            let error = event.unwrap().wait().unwrap_err().to_string();
            assert!(error.ends_with(&text), "{error}");
        };
        expect(
            q.launch(NdRange::new([8, 8], [4, 4]), transpose(&mut out)),
            format!(
                ": a race on index [0][0] of the local memory `tile`: work-item [0, 0] writes it at {}, and work-item [1, 0] reads it at {}, with no barrier between",
                at(5),
                at(6)
            ),
        );
        let ids = 6..9;
        expect(
            q.launch([ids], to_halves(&mut DeviceArray::zeroed(&q, 9).unwrap())),
            format!(
                ": a race on index 3 of `halves`: work-item [6] writes it at {0}, and work-item [7] writes it at {0}, and nothing orders the two",
                at(11)
            ),
        );
        // The work-group before it on the same thread has written that cell.
        expect(
            q.launch(
                NdRange::new([64], [8]),
                half_written(local(8), &mut DeviceArray::zeroed(&q, 64).unwrap()),
            ),
            format!(
                ": work-item [8] reads index 5 of the local memory `tile` at {}, and nothing has written that",
                at(20)
            ),
        );
    });
}

#[kernel]
async fn among_lanes(item: NdItem, how: u32, distance: usize, cells: &[Cell<u32>]) {
    let ([id], lanes) = (item.global_id(), item.sub_group());
    cells[id].set(1);
    match how {
        0 => lanes.barrier().await,
        1 => _ = lanes.shuffle_xor(1, 1).await,
        2 => _ = item.any(true).await,
        _ => {
            lanes.barrier().await;
            item.any(true).await;
        }
    }
    assert!(cells[id ^ distance].get() < 2);
}

#[test]
fn a_sub_groups_barrier_orders_its_members_and_other_operations_order_nothing() {
    checking(|q| {
        let races = |how, distance| {
            fault(&q, [128, 64], |cells| among_lanes(how, distance, cells)).is_some()
        };
        assert_eq!(
            [races(0, 31), races(0, 32), races(1, 1), races(2, 1), races(3, 31), races(3, 32)],
            [false, true, true, true, false, true]
        );
    });
}

/// The last work-group to finish reads what all members of all have written.
#[kernel]
async fn last_reads_all(
    item: NdItem,
    [orders, fences, narrow, waits]: [u8; 4],
    cells: &[Cell<u32>],
) {
    let ([id], mut is_last) = (item.global_id(), false);
    if id > 0 {
        cells[id].set(1);
    }
    if waits == 1 {
        item.barrier().await;
    }
    if item.local_id()[0] == 0 {
        let scope = if narrow == 1 { Scope::WorkGroup } else { Scope::Device };
        let order: Ordering = if orders == 1 { AcqRel } else { Relaxed };
        if fences & 1 != 0 {
            item.fence(scope);
        }
        is_last = cells[0].atomic(order, scope).fetch_add(1) as usize + 1 == item.group_count()[0];
        if fences & 2 != 0 {
            item.fence(scope);
        }
    }
    let is_last = item.any(is_last).await;
    item.barrier().await;
    if is_last {
        assert!(cells[1..].iter().all(|cell| cell.get() == 1));
    }
}

/// Each work-item adds to a total under a lock. Unless it `releases`, its unlocking orders nothing.
#[kernel]
fn in_turn(item: NdItem, releases: bool, cells: &[Cell<u32>]) {
    let ([id], lock) = (item.global_id(), cells[0].atomic(Acquire, Scope::Device));
    if (0..1000).any(|_| lock.compare_exchange(0, 1).is_ok()) {
        cells[1].set(cells[1].get() + id as u32 % 2);
        cells[0].atomic(if releases { Release } else { Relaxed }, Scope::Device).store(0);
    }
}

/// Each work-group hears only from the one before it, and reads what the first wrote.
#[kernel]
fn relay(item: NdItem, gap: usize, cells: &[Cell<u32>]) {
    let [id] = item.global_id();
    if id == 0 {
        cells[0].set(1);
    } else if id > 1 && cells[id - 1].atomic(Acquire, Scope::Device).load() == 1 {
        assert!(cells[0].get() == 1);
    } else {
        return;
    }
    cells[id.max(1)].atomic(if id == gap { Relaxed } else { Release }, Scope::Device).store(1);
}

#[test]
fn releases_and_fences_order_what_they_should_and_no_more() {
    checking(|q| {
        let races = |how| fault(&q, [4096, 8], |cells| last_reads_all(how, cells)).is_some();
        assert_eq!([[1, 0, 0, 1], [0, 3, 0, 1]].map(races), [false; 2]);
        assert_eq!(
            [[0, 0, 0, 1], [0, 1, 0, 1], [0, 2, 0, 1], [1, 0, 1, 1], [0, 3, 1, 1], [1, 0, 0, 0]]
                .map(races),
            [true; 6]
        );
        assert_eq!([true, false].map(|releases| fault(&q, [20_000, 50], |cells| in_turn(releases, cells)).is_some()), [false, true]);
        assert_eq!(
            [999, 70].map(|gap| fault(&q, [200, 1], |cells| relay(gap, cells)).is_some()),
            [false, true]
        );
    });
}

#[kernel]
fn through(item: Item, start: Ptr<u32>, step: usize, writes: bool) {
    let own = start.add(item.id()[0] * step);
    // SAFETY: the detector stops a work-item before it follows a pointer that is wrong.
    unsafe { if writes { own.write(1) } else { _ = own.read() } }
}

#[test]
fn a_pointer_stays_within_what_is_declared() {
    checking(|q| {
        let mut array = DeviceArray::<u32>::zeroed(&q, 10).unwrap();
        let start = array.ptr(q.device()).unwrap();
        let outcome = |event: usm::Result<Event>| {
            event.unwrap().wait().map_or_else(|error| error.to_string(), |()| "fine".into())
        };
        let has = |text: String, part: &str| assert!(text.contains(part), "{text}");
        has(outcome(q.command().writes(&mut array).launch(10, through(start, 1, true))), "fine");
        has(outcome(q.command().reads(&array).launch(99, through(start, 0, false))), "fine");
        has(
            outcome(q.command().reads(&array).launch(11, through(start, 1, false))),
            "work-item [10] follows a `Ptr` to index 10 of an array of 10, at ",
        );
        has(
            outcome(q.command().reads(&array.slice(2..)).launch(1, through(start, 1, false))),
            "to index -2 of an array of 8",
        );
        has(
            outcome(q.launch(1, through(start, 1, false))),
            "outside the arrays that its command declares",
        );
        has(outcome(q.launch(1, through(Ptr::NULL, 1, false))), "that is null");
        has(
            outcome(q.command().reads(&array).launch(1, through(start, 1, true))),
            "to an array that its command only reads",
        );
        has(
            outcome(q.command().writes(&mut array).launch(2, through(start, 0, true))),
            "a race on index 0 of an array that a `Ptr` leads to",
        );

        let block = raw::allocate::<u32>(q.device(), Kind::Device, 3).unwrap();
        has(outcome(q.launch(3, through(block, 1, true))), "fine");
        has(outcome(q.launch(4, through(block, 1, true))), "to index 3 of an array of 3");
        // SAFETY: nothing uses it any more.
        unsafe { raw::free_blocking(&q, block) }.unwrap();
    });
}

/// The last work-item writes half of the first one's cell. Nothing reads, so several threads watch.
#[kernel]
fn scatter(item: Item, wraps: bool, pairs: &[Cell<[u16; 2]>]) {
    let ([id], len) = (item.id(), pairs.len());
    if wraps && id == len - 1 {
        pairs[0][1].set(7);
    } else {
        pairs[id * 4099 % len].set([1, 2]);
    }
}

#[test]
fn a_race_between_the_ends_of_a_launch_is_found_in_part_of_a_cell() {
    checking(|q| {
        let mut pairs = DeviceArray::zeroed(&q, 1 << 15).unwrap();
        q.launch(1 << 15, scatter(false, &mut pairs)).unwrap().wait().unwrap();
        assert_eq!(pairs.to_vec().unwrap(), [[1, 2]; 1 << 15]);
        let error =
            q.launch(1 << 15, scatter(true, &mut pairs)).unwrap().wait().unwrap_err().to_string();
        assert!(
            error.contains("a race on index [0][1] of `pairs`: work-item [0] writes it"),
            "{error}"
        );
        assert!(error.contains("and work-item [32767] writes it"), "{error}");
    });
}

#[kernel]
async fn unwritten_part(item: NdItem, which: u32, out: &[Cell<u32>]) {
    let (tile, points) = (local![[u32; 16]; 4], local![[Vec2<u32>; 3]; 2]);
    tile[2][0].set(1);
    points[1][2].x.set(1);
    item.barrier().await;
    out[0].set(match which {
        0 => tile[2][5].get(),
        1 => tile[3].get()[0],
        2 => points[1][2].y.get(),
        _ => points[1][1].get().x,
    });
}

#[test]
fn a_part_of_a_cell_is_named_by_its_path() {
    checking(|q| {
        for (which, index) in (0..).zip(["[2][5]", "3", "[1][2].y", "[1][1]"]) {
            let found = fault(&q, [1, 1], |out| unwritten_part(which, out)).unwrap();
            assert!(found.contains(&format!("reads index {index} of the local")), "{found}");
        }
    });
}
