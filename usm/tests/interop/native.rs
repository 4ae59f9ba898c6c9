//! Native commands.

use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
use std::time::Duration;

use usm::Result;
use usm::interop::handles;
use usm::prelude::*;

use crate::{count_from, double, driver, fails, on_each};

const LEN: usize = 1 << 20;

#[test]
fn its_work_is_ordered_and_timed_and_keeps_its_arrays() -> Result<()> {
    on_each(|q| {
        let timed = Queue::builder(q.device()).profiling(true).build()?;
        let (handles, gate) = (handles(q.device())?, Gate::new());
        let (mut from, mut to) = (DeviceArray::zeroed(q, LEN)?, SharedArray::zeroed(q, LEN + 1)?);
        q.command().after(&gate.event()).launch(LEN, count_from(1, &mut from))?;
        let (captured, watch) = mpsc::channel::<()>();
        let mut part = to.slice_mut(1..);
        // SAFETY: the body only enqueues a copy, as it declares.
        let event = unsafe {
            timed.command().reads(&from).writes(&mut part).native(move |queue, [from, to]| {
                let _ = &captured;
                driver::copy(handles, queue, from, to);
                Ok(())
            })
        }?;
        drop(from);
        q.launch(LEN + 1, double(&mut to))?;
        assert_eq!(watch.try_recv(), Err(TryRecvError::Empty));
        gate.open();
        assert!(to.read()?.iter().copied().eq((0..=LEN as u32).map(|i| 2 * i)));
        event.duration()?;
        assert_eq!(
            watch.recv_timeout(Duration::from_secs(60)),
            Err(RecvTimeoutError::Disconnected)
        );
        Ok(())
    })
}

#[test]
fn an_error_or_a_panic_fails_what_it_wrote_and_nothing_else() -> Result<()> {
    on_each(|q| {
        let [mut a, mut b, mut c] = [(); 3].map(|()| DeviceArray::<u32>::zeroed(q, 4).unwrap());
        // SAFETY: the bodies enqueue nothing.
        unsafe {
            q.command().label("solve").writes(&mut a).native(|_, [_]| Err("status 7".into()))?;
            q.command().writes(&mut b).native(|_, []| std::panic::resume_unwind(Box::new("oh")))?;
            q.command().reads(&a).native(|_, []| unreachable!("it is skipped"))?;
            fails(q.command().native(|_, [_]| Ok(())), ErrorKind::InvalidArgument, "declares 0");
        }
        fails(a.to_vec(), ErrorKind::Driver, "`solve` failed");
        fails(a.to_vec(), ErrorKind::Driver, "status 7");
        fails(b.to_vec(), ErrorKind::Driver, "panicked");
        q.launch(4, count_from(0, &mut c))?;
        assert_eq!(c.to_vec()?, [0, 1, 2, 3]);
        Ok(())
    })
}

#[test]
fn an_empty_array_has_no_place() -> Result<()> {
    on_each(|q| {
        let (empty, one) = (DeviceArray::<u8>::zeroed(q, 0)?, DeviceArray::<u16>::zeroed(q, 1)?);
        // SAFETY: the body enqueues nothing.
        let event = unsafe {
            q.command().reads(&empty).reads(&one).native(|_, [empty, one]| {
                assert!(
                    empty.pointer().is_null() && empty.buffer().is_none() && empty.bytes() == 0
                );
                assert!((!one.pointer().is_null() || one.buffer().is_some()) && one.bytes() == 2);
                Ok(())
            })
        };
        event?.wait()
    })
}
