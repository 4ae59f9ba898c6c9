//! What panics in Rust is a `KernelFault`, and touches nothing outside the arguments.

use usm::Result;
use usm::prelude::*;

use crate::support::{expect_error, output_of, sized};

cases! {
    each_panic_is_a_fault,
    a_fault_names_its_line_and_work_item,
    a_bad_store_touches_nothing,
    a_faulted_item_still_meets_its_barriers if Addresses,
    a_fault_ends_the_loops_of_later_work_groups if Addresses,
    a_fault_that_all_have_after_a_barrier_is_reported,
    each_launch_has_its_own_fault,
    large_private_arrays_run_or_are_refused,
}

#[kernel]
fn misbehave(which: u32, zero: i32, values: &[i32], grid: Grid<'_, i32, 2>, out: &mut i32) {
    let (i, private) = (zero as usize + 4, [1, 2, 3]);
    *out = match which {
        0 => values[i],
        1 => private[i],
        2 => grid[[0, i - 2]],
        3 => values[1..i + 1].len() as i32,
        4 => values[i - 1..1].len() as i32,
        5 => 7 / zero,
        6 => 7 % zero,
        7 => (i32::MIN + zero) / (zero - 1),
        8 => (i32::MIN + zero) % (zero - 1),
        9 => *values.get(i).unwrap(),
        10 => zero.clamp(1, zero),
        11 => zero.ilog2() as i32,
        12 => {
            assert_eq!(zero, 1, "the reading is off");
            0
        }
        13 => panic!("no such sensor"),
        14 => {
            for _ in (0..3).step_by(zero as usize) {}
            0
        }
        _ => 1,
    };
}

fn each_panic_is_a_fault(q: &Queue) -> Result<()> {
    const MESSAGES: [&str; 15] = [
        "the len is 4 but the index is 4",
        "the len is 3 but the index is 4",
        "the extent is 2 but the index is 2",
        "range end index 5 out of range for slice of length 4",
        "slice index starts at 3 but ends at 1",
        "divide by zero",
        "divisor of zero",
        "divide with overflow",
        "remainder with overflow",
        "`None`",
        "min",
        "must be positive",
        "the reading is off",
        "no such sensor",
        "step != 0",
    ];
    let (values, mut out) = (DeviceArray::zeroed(q, 4)?, DeviceArray::zeroed(q, 1)?);
    for (which, message) in (0..).zip(MESSAGES) {
        let result =
            q.launch(1, misbehave(which, 0, &values, &values.grid([2, 2]), &mut out))?.wait();
        expect_error(result, ErrorKind::KernelFault, &["`misbehave`", q.device().name(), message]);
        q.fill(&mut out, 0)?;
    }
    assert_eq!(
        output_of!(q, 1, 1, |out| misbehave(99, 0, &values, &values.grid([2, 2]), out)),
        [1]
    );
    Ok(())
}

fn a_fault_names_its_line_and_work_item(q: &Queue) -> Result<()> {
    const LINE: u32 = line!() + 3;
    #[function]
    fn insist(id: [usize; 2]) {
        assert!(id != [3, 40], "not here");
    }

    #[kernel]
    fn visit(item: Item<2>) {
        insist(item.id());
    }

    // Where kernels run as Rust, the panic hook prints the line.
    let place = if matches!(q.device().backend(), "host" | "simulated") {
        String::new()
    } else {
        format!("{}:{LINE}, in work-item [3, 40]", file!())
    };
    expect_error(q.launch([9, 50], visit())?.wait(), ErrorKind::KernelFault, &["not here", &place]);
    Ok(())
}

fn a_bad_store_touches_nothing(q: &Queue) -> Result<()> {
    #[kernel]
    fn scatter(item: Item, cells: &[Cell<u32>]) {
        cells[item.id()[0].wrapping_sub(4)].set(1);
    }

    #[kernel]
    async fn scatter_and_wait(item: NdItem, cells: &[Cell<u32>]) {
        let i = item.global_id()[0].wrapping_sub(4);
        let mut chosen = &cells[i];
        item.barrier().await;
        if i == 6 {
            chosen = &cells[i..][1];
        }
        chosen.fetch_add(1);
        cells.get(i).unwrap().set(2);
    }

    for len in [0, 4] {
        for waits in [false, true] {
            let mut a = DeviceArray::<u32>::zeroed(q, 16)?;
            q.fill(&mut a, 0)?;
            let middle = &mut a.slice_mut(4..4 + len);
            let call = if waits { scatter_and_wait(middle) } else { scatter(middle) };
            expect_error(
                q.launch(NdRange::new([16], [16]), call)?.wait(),
                ErrorKind::KernelFault,
                &["out of bounds"],
            );
            assert!(
                [a.slice(..4), a.slice(4 + len..)].iter().all(|edge| edge
                    .to_vec()
                    .unwrap()
                    .iter()
                    .all(|&x| x == 0))
            );
        }
    }
    Ok(())
}

#[kernel]
#[expect(unsafe_code, reason = "an array that a faulted kernel wrote is never shown")]
fn peek(at: Ptr<u32>, out: &mut u32) {
    // SAFETY: the array is alive, and every command on it has retired.
    *out = unsafe { at.read() };
}

/// With a reduction, a work-group of the device runs several of the range's, one after another.
fn a_fault_ends_the_loops_of_later_work_groups(q: &Queue) -> Result<()> {
    #[kernel]
    async fn lapse(
        item: NdItem,
        len: u32,
        ones: &[u32],
        overruns: &[Cell<u32>],
        mut sum: Sum<'_, u32>,
    ) {
        let ([i], step) = (item.local_id(), local![u32; 1]);
        if i == 1 {
            let mut count = 0;
            for _ in 0..len {
                count += 1;
            }
            step[0].set(count);
        }
        item.barrier().await;
        let (mut distance, mut rounds) = (0, 0);
        while distance < 3 && rounds < 100 {
            (distance, rounds) = (distance + step[0].get(), rounds + 1);
        }
        if rounds == 100 {
            overruns[0].set(1);
        }
        sum.add(ones[i]);
    }

    let (ones, mut sum) = (DeviceArray::from_slice(q, &[1])?, DeviceArray::zeroed(q, 1)?);
    let mut overruns = DeviceArray::from_slice(q, &[0])?;
    let event =
        q.launch(NdRange::new([2 * 4096], [2]), lapse(1, &ones, &mut overruns, &mut sum))?;
    expect_error(event.wait(), ErrorKind::KernelFault, &["out of bounds"]);
    assert_eq!(output_of!(q, 1, 1, |out| peek(overruns.ptr(q.device())?, out)), [0]);
    Ok(())
}

/// Each loop would run for ever on the zeros that a skipped load leaves, but for its `limit`.
fn a_faulted_item_still_meets_its_barriers(q: &Queue) -> Result<()> {
    #[kernel]
    async fn stumble(item: NdItem, which: u32, limit: u32, ones: &[u32], overruns: &[Cell<u32>]) {
        let ([i], mut rounds) = (item.local_id(), 0);
        if which == 0 {
            let mut left = 1;
            while left > 0 && rounds < limit {
                (left, rounds) = (left - ones[i], rounds + 1);
            }
        }
        let mut uniform_rounds = 0;
        while which == 1 && ones[99] == 0 && uniform_rounds < limit {
            item.barrier().await;
            uniform_rounds += 1;
        }
        let step = if which == 2 { ones[i] } else { 1 };
        while item.any(step == 0).await && uniform_rounds < limit {
            uniform_rounds += 1;
        }
        // A healthy neighbour is left with a step of zero.
        let steps = local![u32; 64];
        steps[i].set(if which == 4 { ones[i] } else { 1 });
        item.barrier().await;
        let mut distance = 0;
        while distance < 9 && rounds < limit {
            (distance, rounds) = (distance + steps[63 - i].get(), rounds + 1);
        }
        // Only the fault ends these, and only for some.
        let mut plain_rounds = 0;
        for _ in 0..if which == 5 { limit } else { 0 } {
            plain_rounds += ones[i] + 1;
        }
        while which == 6 && uniform_rounds < limit {
            assert!(i != 9 || ones[uniform_rounds as usize] == 1);
            item.barrier().await;
            uniform_rounds += 1;
        }
        if which == 3 && i == 5 {
            panic!("one gives up");
        }
        item.barrier().await;
        if rounds == limit || plain_rounds == limit || uniform_rounds == limit {
            overruns[0].set(1);
        }
    }

    let ones = DeviceArray::from_slice(q, &[1; 4])?;
    for which in 0..7 {
        let mut overruns = DeviceArray::from_slice(q, &[0])?;
        let result = q
            .launch(NdRange::new([128], [64]), stumble(which, 100_000, &ones, &mut overruns))?
            .wait();
        expect_error(
            result,
            ErrorKind::KernelFault,
            &[if which == 3 { "one gives up" } else { "out of bounds" }],
        );
        assert_eq!(
            output_of!(q, 1, 1, |out| peek(overruns.ptr(q.device())?, out)),
            [0],
            "in loop {which}"
        );
    }
    Ok(())
}

/// The first to fault tells the others, while they are still looking whether anybody has.
fn a_fault_that_all_have_after_a_barrier_is_reported(q: &Queue) -> Result<()> {
    #[kernel]
    async fn alike(item: NdItem, divisor: u32, out: &mut u32) {
        let mut n = item.local_id()[0] as u32 + 1;
        item.barrier().await;
        while n != 1 {
            n = if n & 1 == 0 { n / 2 } else { 3 * n + 1 };
            *out += 1;
        }
        *out = 7 / divisor;
        item.barrier().await;
    }

    let mut out = DeviceArray::zeroed(q, 64)?;
    let result = q.launch(NdRange::new([64], [64]), alike(0, &mut out))?.wait();
    expect_error(result, ErrorKind::KernelFault, &["divide by zero"]);
    Ok(())
}

fn large_private_arrays_run_or_are_refused(q: &Queue) -> Result<()> {
    #[kernel]
    fn hoard<const N: usize>(step: usize, out: &mut usize) {
        let mut table = [0u32; N];
        for i in 0..N {
            table[i * step % N] += i as u32;
        }
        *out = table[step] as usize;
    }

    let items = sized(1024, 4);
    assert_eq!(output_of!(q, items, items, |out| hoard::<4096>(3, out)), vec![1; items]);
    let too_large = q.launch(1, hoard::<{ 1 << 24 }>(3, &mut DeviceArray::zeroed(q, 1)?));
    expect_error(too_large, ErrorKind::InvalidArgument, &["private memory"]);
    Ok(())
}

fn each_launch_has_its_own_fault(q: &Queue) -> Result<()> {
    #[kernel]
    fn look(values: &[u32], at: usize) {
        assert!(values[at] == 0);
    }

    // More launches than a stream has fault records.
    let values = DeviceArray::zeroed(q, 1)?;
    let index = |i: usize| if i % 100 == 1 { i } else { 0 };
    let events =
        (0..2500).map(|i| q.launch(1, look(&values, index(i)))).collect::<Result<Vec<_>>>()?;
    for (i, event) in events.into_iter().enumerate() {
        match index(i) {
            0 => event.wait()?,
            at => {
                expect_error(event.wait(), ErrorKind::KernelFault, &[&format!("the index is {at}")])
            }
        }
    }
    Ok(())
}
