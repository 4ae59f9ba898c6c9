//! What the runtime does when a device is short of memory, slow to free, or failing. The device is
//! a stand-in, whose driver the tests watch and interfere with.

mod support;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use support::{Call, discrete};
use usm::Result;
use usm::prelude::*;
use usm_runtime::Because;
use usm_runtime::driver::{Operation, Space};

/// The elements and the bytes of one block.
const N: usize = 1 << 16;
const BLOCK: usize = 4 * N;

#[kernel]
fn increment(y: &mut u32) {
    *y += 1;
}

#[kernel]
fn add(x: &u32, y: &mut u32) {
    *y += *x;
}

fn with_room_for(blocks: usize) -> Result<Queue> {
    Queue::new(&discrete(blocks * BLOCK, |_| Ok(())))
}

/// A queue whose driver fails the calls that `picks` picks, while the flag is set.
fn failing(kind: ErrorKind, picks: fn(Call<'_>) -> bool) -> Result<(Queue, Arc<AtomicBool>)> {
    let armed = Arc::new(AtomicBool::new(false));
    let flag = armed.clone();
    let intercept = move |call: Call<'_>| {
        if flag.load(SeqCst) && picks(call) { Err(kind.because("injected")) } else { Ok(()) }
    };
    Ok((Queue::new(&discrete(1 << 30, intercept))?, armed))
}

#[test]
fn only_stale_bytes_move_and_zeros_are_written_only_if_read() -> Result<()> {
    #[kernel]
    fn store(y: &mut u32) {
        *y = 5;
    }

    let log = Arc::new(Mutex::new(Vec::new()));
    let seen = log.clone();
    let q = Queue::new(&discrete(1 << 20, move |call| {
        seen.lock().unwrap().extend(match call {
            Call::Enqueue(Operation::Copy { to, bytes, .. }) => {
                Some((if to.space == Space::Host { "down" } else { "up" }, bytes / 4))
            }
            Call::Enqueue(Operation::Fill { bytes, .. }) => Some(("zero", bytes / 4)),
            _ => None,
        });
        Ok(())
    }))?;
    let mut a = SharedArray::<u32>::zeroed(&q, 100)?;
    q.launch(30, store(&mut a.slice_mut(..30)))?;
    q.launch(100, increment(&mut a))?;
    a.slice_mut(10..17).write()?.fill(0);
    q.launch(100, increment(&mut a))?;
    q.launch(100, increment(&mut a))?;
    assert_eq!(*a.slice(9..11).read()?, [8, 2]);
    assert_eq!(a.to_vec()?[29..31], [8, 3]);
    assert_eq!(
        *log.lock().unwrap(),
        [("zero", 70), ("down", 7), ("up", 7), ("down", 2), ("down", 9), ("down", 89)]
    );
    Ok(())
}

#[test]
fn temporaries_on_many_queues_stay_within_the_memory() -> Result<()> {
    let first = with_room_for(4)?;
    let mut total = DeviceArray::zeroed(&first, N)?;
    for _ in 0..300 {
        let q = Queue::new(first.device())?;
        let mut step = DeviceArray::zeroed(&q, N)?;
        q.launch(N, increment(&mut step))?;
        q.launch(N, add(&step, &mut total))?;
        let memory = q.device().memory();
        assert!(memory.live + memory.pending + memory.pooled <= 4 * BLOCK);
    }
    assert_eq!(total.to_vec()?, vec![300; N]);
    Ok(())
}

#[test]
fn pooled_blocks_make_way_for_another_size() -> Result<()> {
    let q = with_room_for(8)?;
    drop(DeviceArray::<u32>::zeroed(&q, N)?);
    assert_eq!(q.device().memory().pooled, BLOCK);
    let _whole = DeviceArray::<u32>::zeroed(&q, 8 * N)?;
    assert_eq!(q.device().memory().pooled, 0);
    Ok(())
}

#[test]
fn memory_behind_a_closed_gate_is_not_waited_for() -> Result<()> {
    let (q, gate) = (with_room_for(2)?, Gate::new());
    let (mut a, b) = (DeviceArray::zeroed(&q, N)?, DeviceArray::<u32>::zeroed(&q, N)?);
    q.command().after(&gate.event()).launch(N, increment(&mut a))?;
    // An empty use holds nothing.
    q.command().after(&gate.event()).prefetch(&b.slice(..0))?;
    drop((a, b));
    let error = DeviceArray::<u32>::zeroed(&q, 2 * N).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert!(
        error.to_string().contains(&format!("{BLOCK} more")) && error.to_string().contains("gate"),
        "{error}"
    );
    gate.open();
    DeviceArray::<u32>::zeroed(&q, 2 * N).map(drop)
}

#[test]
fn shared_arrays_take_turns_in_room_for_two() -> Result<()> {
    let q = with_room_for(2)?;
    let mut arrays =
        (0..5).map(|i| SharedArray::from_slice(&q, &vec![i; N])).collect::<Result<Vec<_>>>()?;
    let mut model = [0, 1, 2, 3, 4];
    for step in 0..60 {
        let (from, to) = (step % 5, (step % 5 + 1 + step % 3) % 5);
        let [x, y] = arrays.get_disjoint_mut([from, to]).unwrap();
        q.launch(N, add(&*x, y))?;
        model[to] += model[from];
    }
    arrays
        .iter()
        .zip(model)
        .try_for_each(|(array, value)| array.to_vec().map(|got| assert_eq!(got, vec![value; N])))
}

#[test]
fn a_command_whose_mirrors_cannot_fit_fails_alone() -> Result<()> {
    let q = with_room_for(1)?;
    let (mut a, mut b) = (SharedArray::zeroed(&q, N)?, SharedArray::zeroed(&q, N)?);
    q.launch(N, increment(&mut a))?;
    assert_eq!(q.launch(N, add(&a, &mut b))?.wait().unwrap_err().kind(), ErrorKind::OutOfMemory);
    // A device array pushes the mirror out.
    drop(DeviceArray::<u32>::zeroed(&q, N)?);
    assert_eq!(a.to_vec()?, vec![1; N]);
    a.ptr(q.device())?;
    assert_eq!(DeviceArray::<u32>::zeroed(&q, N).unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}

#[test]
fn a_free_that_blocks_delays_neither_drop_nor_retirement() -> Result<()> {
    let door = Arc::new(Mutex::new(()));
    let (closed, inside) = (door.lock().unwrap(), door.clone());
    let q = Queue::new(&discrete(4 * BLOCK, move |call| {
        if let Call::Free = call {
            drop(inside.lock());
        }
        Ok(())
    }))?;
    // More than a quarter of the memory is not kept idle.
    drop(DeviceArray::<u32>::zeroed(&q, 2 * N)?);
    let mut a = DeviceArray::zeroed(&q, N)?;
    q.launch(N, increment(&mut a))?;
    assert_eq!(a.to_vec()?, vec![1; N]);
    assert_eq!(q.device().memory().pooled, 2 * BLOCK);
    drop(closed);
    DeviceArray::<u32>::zeroed(&q, 3 * N).map(drop)
}

#[test]
fn a_refused_transfer_fails_its_reader_and_is_tried_again() -> Result<()> {
    let (q, armed) =
        failing(ErrorKind::Driver, |call| matches!(call, Call::Enqueue(Operation::Copy { .. })))?;
    let (a, mut b) = (SharedArray::from_slice(&q, &[4])?, DeviceArray::zeroed(&q, 1)?);
    armed.store(true, SeqCst);
    assert_eq!(q.launch(1, add(&a, &mut b))?.wait().unwrap_err().kind(), ErrorKind::Driver);
    armed.store(false, SeqCst);
    q.fill(&mut b, 1)?;
    q.launch(1, add(&a, &mut b))?;
    assert_eq!(b.to_vec()?, [5]);
    Ok(())
}

#[test]
fn an_upload_that_fails_halfway_is_never_shown() -> Result<()> {
    let granted = AtomicUsize::new(0);
    let q = Queue::new(&discrete(1 << 30, move |call| match call {
        Call::Allocate(Space::Host) if granted.fetch_add(1, SeqCst) == 2 => {
            Err(ErrorKind::Driver.because("injected"))
        }
        _ => Ok(()),
    }))?;
    let (mut a, gate) = (DeviceArray::<u32>::zeroed(&q, 4 * N)?, Gate::new());
    q.command().after(&gate.event()).upload(&vec![1; 4 * N], &mut a).unwrap_err();
    gate.open();
    assert!(a.slice(..1).to_vec().unwrap_err().to_string().contains("injected"));
    q.wait()
}

#[test]
fn a_lost_device_fails_its_waits_and_leaves_others_alone() -> Result<()> {
    let (q, armed) = failing(ErrorKind::Driver, |call| matches!(call, Call::Progress))?;
    let (mut input, mut a) = (HostArray::from_slice(&q, &vec![3; N])?, DeviceArray::zeroed(&q, N)?);
    // Once the device is lost, a kernel that is not yet compiled is refused at its launch.
    q.launch(N, add(&input, &mut a))?;
    q.launch(N, increment(&mut a))?.wait()?;
    armed.store(true, SeqCst);
    let events = [q.launch(N, add(&input, &mut a))?, q.launch(N, increment(&mut a))?];
    let errors = events.map(|event| event.wait().unwrap_err());
    let later =
        [Queue::new(q.device()).unwrap_err(), a.to_vec().unwrap_err(), input.write().unwrap_err()];
    assert!(errors.iter().chain(&later).all(|error| error.kind() == ErrorKind::DeviceLost));
    assert_eq!(*input.read()?, vec![3; N]);
    drop(a);
    assert_eq!(q.device().memory().pooled, 0);

    let other = with_room_for(1)?;
    assert_eq!(DeviceArray::from_slice(&other, &[1])?.to_vec()?, [1]);
    Ok(())
}

#[test]
fn a_million_held_commands_end_on_a_small_stack() -> Result<()> {
    let q = with_room_for(1)?;
    let (mut a, gate) = (DeviceArray::<u8>::zeroed(&q, 1)?, Gate::new());
    let mut last = q.command().after(&gate.event()).fill(&mut a, 0)?;
    for _ in 0..1_000_000 {
        last = q.command().after(&last).fill(&mut a, 1)?;
    }
    let cancel = move || {
        drop((a, gate));
        last.wait().unwrap_err().kind()
    };
    assert_eq!(
        std::thread::Builder::new().stack_size(128 << 10).spawn(cancel).unwrap().join().unwrap(),
        ErrorKind::Cancelled
    );
    assert_eq!(q.device().memory().pending, 0);
    q.wait()
}
