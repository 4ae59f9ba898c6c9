//! A recording owns its arrays, and borrows none of them.

use usm::Result;
use usm::kind::{HostVisible, Kind};
use usm::prelude::*;

use crate::support::{add, expect_error, increment};

cases! {
    a_recording_keeps_its_temporaries_until_its_last_replay<Kind>,
    a_replay_is_refused_only_under_a_conflicting_guard<HostVisible>,
    a_borrow_frees_replays_from_a_forgotten_guard<HostVisible>,
    a_replay_never_writes_under_another_threads_guard<HostVisible>,
}

const N: usize = 4096;

fn a_recording_keeps_its_temporaries_until_its_last_replay<K: Kind>(q: &Queue) -> Result<()> {
    // Fusion would leave `step` nothing to keep.
    let q = &Queue::builder(q.device()).fusion(false).build()?;
    let mut total = DeviceArray::zeroed(q, N)?;
    let before = q.device().memory().live;
    let recording = q.record(|g| {
        let (two, mut step) =
            (Array::<u32, K>::from_slice(q, &[2; N])?, DeviceArray::zeroed(q, N)?);
        g.copy(&two, &mut step)?;
        g.launch(N, increment(&mut step))?;
        g.launch(N, add(&step, &mut total))
    })?;
    let churn = || {
        q.fill(&mut Array::<u32, K>::from_slice(q, &[50; N])?, 60)?;
        q.fill(&mut DeviceArray::zeroed(q, N)?, 70_u32)?.wait()
    };
    for round in 1..100 {
        churn()?;
        recording.replay()?;
        assert_eq!(total.to_vec()?, [3 * round; N]);
    }

    // One replay is with the driver, and one has yet to start.
    let gate = Gate::new();
    recording.replay()?;
    q.command().after(&gate.event()).replay(&recording)?;
    drop(recording);
    churn()?;
    q.device().trim();
    let memory = q.device().memory();
    assert!(memory.live + memory.pending >= before + 4 * N, "{memory:?}");
    gate.open();
    q.wait()?;
    assert_eq!((q.device().memory().live, q.device().memory().pending), (before, 0));
    assert_eq!(total.to_vec()?, [303; N]);
    Ok(())
}

#[track_caller]
fn expect_refusal(recording: &Recording) {
    expect_error(recording.replay(), ErrorKind::InvalidArgument, &["guard"]);
}

fn a_replay_is_refused_only_under_a_conflicting_guard<K: HostVisible>(q: &Queue) -> Result<()> {
    let (mut x, mut y) = (Array::<u32, K>::from_slice(q, &[1, 2])?, Array::<u32, K>::zeroed(q, 3)?);
    let recording = q.record(|g| g.launch(2, add(&x, &mut y.slice_mut(..2))))?;

    // The first guard covers all that the recording writes, and the second only a part.
    for start in [0, 1] {
        let reading = y.slice(start..).read()?;
        expect_refusal(&recording);
        assert_eq!(*reading, [0; 3][start..]);
    }
    let writing = x.write()?;
    expect_refusal(&recording);
    drop(writing);

    let harmless = (x.read()?, y.slice_mut(2..).write()?);
    recording.replay()?.wait()?;
    drop(harmless);
    assert_eq!(y.to_vec()?, [1, 2, 0]);

    std::mem::forget(x.write()?);
    expect_refusal(&recording);
    // A borrow shows that the guard is gone.
    assert_eq!(x.to_vec()?, [1, 2]);
    recording.replay()?;
    assert_eq!(y.to_vec()?, [2, 4, 0]);
    // So does a drop.
    std::mem::forget(y.read()?);
    drop(y);
    recording.replay()?.wait()
}

fn a_borrow_frees_replays_from_a_forgotten_guard<K: HostVisible>(q: &Queue) -> Result<()> {
    let mut a = Array::<u32, K>::zeroed(q, 1)?;
    let recording = q.record(|g| g.launch(1, increment(&mut a)))?;
    let mut guard = a.write()?;
    guard[0] = 10;
    std::mem::forget(guard);
    expect_refusal(&recording);
    q.launch(1, increment(&mut a))?;
    recording.replay()?;
    assert_eq!(a.to_vec()?, [12]);
    Ok(())
}

fn a_replay_never_writes_under_another_threads_guard<K: HostVisible>(q: &Queue) -> Result<()> {
    let mut a = Array::<u32, K>::zeroed(q, N)?;
    let recording = q.record(|g| g.launch(N, increment(&mut a)))?;
    let replay = || {
        let mut accepted = 0;
        while accepted < 200 {
            match recording.replay() {
                Ok(event) => accepted += event.wait().map(|()| 1)?,
                Err(error) => assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}"),
            }
            std::thread::yield_now();
        }
        Ok(())
    };
    std::thread::scope(|scope| -> Result<()> {
        let replayer = scope.spawn(replay);
        while !replayer.is_finished() {
            let guard = a.read()?;
            let first = guard[0];
            std::thread::yield_now();
            assert!(std::hint::black_box(&*guard).iter().all(|&value| value == first));
            drop(guard);
            std::thread::yield_now();
        }
        replayer.join().unwrap()
    })?;
    assert_eq!(a.to_vec()?, [200; N]);
    Ok(())
}
