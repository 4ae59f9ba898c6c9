//! Commands own what they use, whatever becomes of the handles and the stack that they came from.

use std::hint::black_box;
use std::mem::forget;
use std::thread;

use usm::Result;
use usm::kind::{HostVisible, Kind};
use usm::prelude::*;

use crate::support::{add, expect_error, increment};

cases! {
    arrays_behind_a_table_of_pointers_outlive_their_handles if Addresses,
    a_held_launch_outlives_the_locals_that_were_its_arguments,
    each_handle_may_be_forgotten_in_mid_operation<HostVisible>,
    reading_shares_no_commands_gate_failure_or_queue_order<Kind>,
    one_thread_alternates_devices_while_others_allocate_and_drop,
}

#[expect(unsafe_code, reason = "following a pointer is unsafe")]
fn arrays_behind_a_table_of_pointers_outlive_their_handles(q: &Queue) -> Result<()> {
    #[kernel]
    fn raise(target: &Ptr<u32>) {
        // SAFETY: the command declares that it writes each array, and has one work-item for each.
        unsafe { target.write(target.read() + 10) };
    }

    #[kernel]
    fn gather(source: &Ptr<u32>, out: &mut u32) {
        // SAFETY: the command declares each array.
        *out = unsafe { source.read() };
    }

    let (mut a, mut b) = (DeviceArray::from_slice(q, &[1])?, HostArray::from_slice(q, &[2])?);
    let (mut c, device) = (SharedArray::from_slice(q, &[3])?, q.device());
    let table = DeviceArray::from_slice(q, &[a.ptr(device)?, b.ptr(device)?, c.ptr(device)?])?;
    let (mut out, gate) = (DeviceArray::zeroed(q, 3)?, Gate::new());
    let held = q.command().after(&gate.event());
    held.writes(&mut a).writes(&mut b).writes(&mut c).launch(3, raise(&table))?;
    q.command().reads(&a).reads(&b).reads(&c).launch(3, gather(&table, &mut out))?;
    drop((a, b, c, table));

    // A block that was released early would now go to one of these, or back to the driver.
    let newcomers = [(); 4].map(|()| {
        let (a, b) = (DeviceArray::from_slice(q, &[99])?, HostArray::from_slice(q, &[99])?);
        Ok((a.to_vec().map(|_| a)?, b))
    });
    device.trim();
    gate.open();
    assert_eq!(out.to_vec()?, [11, 12, 13]);
    newcomers.into_iter().try_for_each(|arrays: Result<_>| {
        let (a, b) = arrays?;
        assert_eq!([a.to_vec()?, b.to_vec()?], [[99_u32]; 2]);
        Ok(())
    })
}

fn a_held_launch_outlives_the_locals_that_were_its_arguments(q: &Queue) -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Data)]
    #[repr(C)]
    struct Point {
        x: f32,
        y: f32,
        z: f32,
    }

    #[kernel]
    fn shift(by: Point, weights: [f32; 40], from: &Point, to: &mut Point) {
        *to = Point { x: from.x + by.x, y: from.y + by.y, z: from.z + by.z * weights[39] };
    }

    #[inline(never)]
    fn submit(q: &Queue, gate: &Gate, out: &mut DeviceArray<Point>) -> Result<Event> {
        let by = black_box(Point { x: 10.0, y: 20.0, z: 1.0 });
        let weights = black_box(std::array::from_fn(|i| i as f32));
        let points = [1.0, 4.0].map(|x| Point { x, y: x + 1.0, z: x + 2.0 });
        let from = DeviceArray::from_slice(q, &points)?;
        q.command().after(&gate.event()).launch(2, shift(by, weights, &from, out))
    }

    #[inline(never)]
    fn overwrite_the_stack() {
        black_box(&mut [0xee_u8; 64 << 10]);
    }

    let (mut out, gate) = (DeviceArray::zeroed(q, 2)?, Gate::new());
    submit(q, &gate, &mut out)?;
    overwrite_the_stack();
    gate.open();
    let expected = [Point { x: 11.0, y: 22.0, z: 42.0 }, Point { x: 14.0, y: 25.0, z: 45.0 }];
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

fn each_handle_may_be_forgotten_in_mid_operation<K: HostVisible>(q: &Queue) -> Result<()> {
    /// Forgets the handle if its turn has come, and otherwise gives it back.
    fn keep<T>(turn: &str, name: &str, handle: T) -> Option<T> {
        if turn == name {
            forget(handle);
            return None;
        }
        Some(handle)
    }

    for turn in ["write guard", "read guard", "event", "queue", "array", "gate"] {
        let (own, gate) = (Queue::new(q.device())?, Gate::new());
        let (mut a, mut out) = (Array::<u32, K>::zeroed(q, 2)?, Array::<u32, K>::zeroed(q, 2)?);
        own.launch(2, increment(&mut a))?;
        let mut guard = a.write()?;
        guard[1] = 40;
        drop(keep(turn, "write guard", guard));
        own.launch(2, increment(&mut a))?;
        drop(keep(turn, "read guard", a.read()?));
        own.launch(2, increment(&mut a))?;
        let event = own.command().after(&gate.event()).launch(2, add(&a, &mut out))?;
        if turn == "gate" {
            forget(gate);
            assert_eq!(a.to_vec()?, [3, 42]);
            assert!(!event.is_complete());
            // If these were dropped, the device would have pending memory for good.
            forget((a, out));
            continue;
        }
        drop((keep(turn, "event", event), keep(turn, "queue", own), keep(turn, "array", a)));
        gate.open();
        q.launch(2, increment(&mut out))?;
        assert_eq!(out.to_vec()?, [4, 43], "after forgetting the {turn}");
    }
    Ok(())
}

fn reading_shares_no_commands_gate_failure_or_queue_order<K: Kind>(q: &Queue) -> Result<()> {
    let q = Queue::builder(q.device()).in_order(true).build()?;
    let (blank, mut written) = (Array::<u32, K>::zeroed(&q, 8)?, Array::<u32, K>::zeroed(&q, 8)?);
    let (mut out, gate) = (DeviceArray::zeroed(&q, 8)?, Gate::new());
    q.launch(8, increment(&mut written))?;
    q.command().after(&gate.event()).launch(8, add(&blank, &mut out))?;
    q.launch(8, add(&written, &mut out))?;
    assert_eq!([blank.slice(..4).to_vec()?, written.slice(..4).to_vec()?], [[0; 4], [1; 4]]);
    drop(gate);
    assert_eq!([blank.to_vec()?, written.to_vec()?], [[0; 8], [1; 8]]);
    expect_error(q.wait(), ErrorKind::Cancelled, &[]);
    Ok(())
}

fn one_thread_alternates_devices_while_others_allocate_and_drop(q: &Queue) -> Result<()> {
    for device in Device::all() {
        let queues = [q.clone(), Queue::new(&device)?];
        let allocate = |q| thread::scope(|s| s.spawn(|| DeviceArray::zeroed(q, 8)).join().unwrap());
        for _ in 0..5 {
            let mut arrays = [allocate(&queues[0])?, allocate(&queues[1])?];
            for turn in 0..6 {
                queues[turn % 2].launch(8, increment(&mut arrays[turn % 2]))?;
            }
            if device != *q.device() {
                let (wrong, names) =
                    (increment(&mut arrays[1]), [device.name(), q.device().name()]);
                expect_error(q.launch(8, wrong), ErrorKind::InvalidArgument, &names);
            }
            for (q, mut array) in queues.iter().zip(arrays) {
                assert_eq!(array.to_vec()?, [3; 8]);
                q.launch(8, increment(&mut array))?;
                thread::spawn(move || drop(array)).join().unwrap();
            }
        }
        queues[1].wait()?;
    }
    Ok(())
}
