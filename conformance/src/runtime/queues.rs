//! The options of queues, and what events and devices say.

use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use usm::Result;
use usm::kind::Kind;
use usm::prelude::*;

use crate::support::{add, expect_error, fail, increment, sized};

cases! {
    an_in_order_queue_orders_what_shares_nothing<Kind>,
    an_in_order_queue_passes_no_failure_on,
    an_event_is_a_future,
    a_prepared_launch_is_checked_and_not_run,
    commands_are_timed_only_on_request,
    a_pending_block_names_its_holders,
    trimming_empties_the_pool,
    advice_changes_no_result,
}

fn an_in_order_queue_orders_what_shares_nothing<K: Kind>(q: &Queue) -> Result<()> {
    for staging in [true, false] {
        let q = &Queue::builder(q.device()).in_order(true).staging(staging).build()?;
        let [mut a, mut b, mut c] = [(); 3].map(|()| Array::<u32, K>::zeroed(q, 2).unwrap());
        let (earlier, gate) = (Array::<u32, K>::from_slice(q, &[8])?, Gate::new());
        q.command().after(&gate.event()).launch(2, increment(&mut a))?;
        let later = [q.upload(&[1, 2], &mut b)?, q.fill(&mut c, 3)?, q.host_task((), |()| ())?];
        // Reading back does not wait for the queue's earlier commands.
        assert_eq!(earlier.to_vec()?, [8]);
        assert!(later.iter().all(|event| !event.is_complete()));
        gate.open();
        later[2].wait()?;
        assert!(later.iter().all(Event::is_complete));
        assert_eq!([a.to_vec()?, b.to_vec()?, c.to_vec()?], [[1, 1], [1, 2], [3, 3]]);
    }
    Ok(())
}

fn an_in_order_queue_passes_no_failure_on(q: &Queue) -> Result<()> {
    let q = &Queue::builder(q.device()).in_order(true).build()?;
    let (mut a, mut b) = (DeviceArray::zeroed(q, 2)?, DeviceArray::zeroed(q, 2)?);
    q.launch(2, fail(&mut a))?;
    q.launch(2, increment(&mut b))?.wait()?;
    expect_error(q.wait(), ErrorKind::KernelFault, &["on purpose"]);
    Ok(())
}

fn an_event_is_a_future(q: &Queue) -> Result<()> {
    struct Bell(mpsc::Sender<()>);
    impl Wake for Bell {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
        }
    }

    let (mut a, gate) = (DeviceArray::zeroed(q, 2)?, Gate::new());
    let good = q.command().after(&gate.event()).launch(2, increment(&mut a))?;
    let mut waiting = Vec::new();
    for mut event in [good.clone(), good, q.launch(2, fail(&mut a))?] {
        let (bell, rung) = mpsc::channel();
        let waker = Waker::from(Arc::new(Bell(bell)));
        assert!(Pin::new(&mut event).poll(&mut Context::from_waker(&waker)).is_pending());
        waiting.push((event, rung));
    }
    gate.open();
    let outcomes = waiting.into_iter().map(|(mut event, rung)| {
        rung.recv().unwrap();
        let polled = Pin::new(&mut event).poll(&mut Context::from_waker(Waker::noop()));
        polled.map_err(|error| error.kind())
    });
    let expected = [Ok(()), Ok(()), Err(ErrorKind::KernelFault)].map(Poll::Ready);
    assert_eq!(outcomes.collect::<Vec<_>>(), expected);
    Ok(())
}

fn a_prepared_launch_is_checked_and_not_run(q: &Queue) -> Result<()> {
    let mut a = DeviceArray::zeroed(q, 2)?;
    q.prepare(2, &increment(&mut a))?;
    assert_eq!(a.to_vec()?, [0, 0]);
    let call = increment(&mut a);
    expect_error(q.prepare(3, &call), ErrorKind::InvalidArgument, &["`increment`"]);
    q.launch(2, call)?;
    assert_eq!(a.to_vec()?, [1, 1]);
    Ok(())
}

/// This checks no speed: only that each time is positive, and within what the host saw pass.
fn commands_are_timed_only_on_request(q: &Queue) -> Result<()> {
    // Even the small size has to outlast a tick of the device's clock: Oclgrind's is 1 µs.
    let n = sized(1 << 20, 1 << 16);
    let timed = Queue::builder(q.device()).profiling(true).build()?;
    let (mut a, mut b) = (DeviceArray::zeroed(q, n)?, DeviceArray::zeroed(q, n)?);
    let mut far = DeviceArray::zeroed(&Queue::new(&Device::select("host")?)?, n)?;
    let step = timed.record(|g| g.launch(n, add(&a, &mut b)))?;
    let began = Instant::now();
    let mut events = vec![timed.upload(&vec![1; n], &mut a)?, timed.fill(&mut b, 2)?];
    // Queues share streams, so one of these is on the stream of the timed queue.
    for _ in 0..4 {
        events.extend([timed.launch(n, add(&a, &mut b))?, step.replay()?]);
        Queue::new(q.device())?.launch(n, increment(&mut b))?;
    }
    events.push(timed.copy(&b, &mut far)?);
    events.push(timed.host_task((), |()| std::thread::sleep(Duration::from_millis(1)))?);
    for event in events {
        let duration = event.duration()?;
        assert!(!duration.is_zero() && duration <= began.elapsed(), "{event:?}: {duration:?}");
    }
    assert_eq!(far.to_vec()?, vec![14; n]);
    expect_error(q.fill(&mut a, 0)?.duration(), ErrorKind::InvalidArgument, &["profiling"]);
    expect_error(timed.launch(n, fail(&mut a))?.duration(), ErrorKind::KernelFault, &[]);
    Ok(())
}

fn a_pending_block_names_its_holders(q: &Queue) -> Result<()> {
    let (a, gate) = (DeviceArray::<u32>::zeroed(q, 1024)?, Gate::new());
    let [mut b, mut c] = [(); 2].map(|()| DeviceArray::zeroed(q, 1024).unwrap());
    q.command().after(&gate.event()).label("first reader").copy(&a, &mut b)?;
    q.command().after(&gate.event()).launch(1024, add(&a, &mut c))?;
    drop(a);
    let [block] = &q.device().pending_blocks()[..] else { panic!("one block is pending") };
    assert_eq!(block.bytes, 4096);
    assert_eq!(Vec::from_iter(block.holders.iter().map(Event::name)), ["first reader", "add"]);
    gate.open();
    block.holders.iter().try_for_each(Event::wait)?;
    assert!(q.device().pending_blocks().is_empty());
    Ok(())
}

fn trimming_empties_the_pool(q: &Queue) -> Result<()> {
    let churn = || DeviceArray::<u8>::zeroed(q, 12_345).map(drop).map(|()| q.device().statistics());
    let (first, second) = (churn()?, churn()?);
    assert_eq!(second.reused_pooled, first.reused_pooled + 1);
    assert!(q.device().memory().pooled > 0);
    q.device().trim();
    assert_eq!(q.device().memory().pooled, 0);
    assert_eq!(churn()?.allocations, first.allocations + 1);
    Ok(())
}

fn advice_changes_no_result(q: &Queue) -> Result<()> {
    let (mut a, mut total) = (SharedArray::zeroed(q, 4)?, DeviceArray::zeroed(q, 4)?);
    let step = q.record(|g| g.launch(4, increment(&mut a)))?;
    for advice in [Advice::ReadMostly, Advice::PreferHost, Advice::PreferDevice, Advice::Default] {
        a.advise(advice);
        step.replay()?;
        q.launch(4, increment(&mut a))?;
        a.write()?[0] += 1;
        q.fill(&mut a.slice_mut(3..), 1)?;
        q.launch(4, add(&a, &mut total))?;
    }
    assert_eq!((a.to_vec()?, total.to_vec()?), (vec![12, 8, 8, 1], vec![30, 20, 20, 4]));
    Ok(())
}
