//! Failures that no call returns: on stderr, or through a subscriber.

use std::fmt::Debug;
use std::sync::{Arc, Mutex, mpsc};

use tracing::field::Field;
use tracing::{Metadata, Subscriber, span};
use usm::Result;
use usm::prelude::*;

use crate::children::start;

/// Prints each event, and then uses the array and the queue whose failure that is.
struct Meddler(Queue, Arc<Mutex<SharedArray<u32>>>, mpsc::Sender<()>);

impl Subscriber for Meddler {
    fn event(&self, event: &tracing::Event<'_>) {
        event.record(&mut |field: &Field, value: &dyn Debug| println!("{field}: {value:?}"));
        let Self(q, array, done) = self;
        q.fill(&mut *array.lock().unwrap(), 7).and_then(|event| event.wait()).unwrap();
        done.send(()).unwrap();
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

pub(crate) fn child(how: &str) -> Result<()> {
    let q = Queue::new(&Device::select("host")?)?;
    let mut a = SharedArray::<u32>::zeroed(&q, 4)?;
    let own = Queue::new(q.device())?;
    let failed =
        own.command().label("parse").try_host_task(&mut a, |_| Err("two\nlines".into()))?;
    while !failed.is_complete() {
        std::thread::yield_now();
    }
    match how {
        "dropped" => {}
        "forgotten" => std::mem::forget((a, failed)),
        "read" => assert!(a.to_vec().is_err()),
        "cancelled" => {
            let gate = Gate::new();
            assert!(failed.wait().is_err());
            q.command().label("save").after(&gate.event()).host_task((), |()| ())?;
            std::mem::forget(gate);
        }
        _ => {
            let (a, (done, logged)) = (Arc::new(Mutex::new(a)), mpsc::channel());
            tracing::subscriber::set_global_default(Meddler(q.clone(), a.clone(), done)).unwrap();
            drop((own, failed));
            // This clears the mark of failure, and with it the cause's last owner.
            q.fill(&mut *a.lock().unwrap(), 1)?;
            logged.recv().unwrap();
            assert_eq!(a.lock().unwrap().to_vec()?, [7; 4]);
        }
    }
    Ok(())
}

pub(crate) fn what_no_call_returns_is_told_once(_: &str) {
    let outputs = |how| start(&format!("losses {how}"), &[]).outputs();
    let unnoticed = "a command failed unnoticed: the host task `parse` failed: two";
    for how in ["dropped", "forgotten"] {
        assert_eq!(outputs(how), ["".into(), format!("usm: {unnoticed} lines\n")], "{how}");
    }
    assert_eq!(outputs("read"), ["", ""]);
    let [_, cancelled] = outputs("cancelled");
    assert!(cancelled.starts_with("usm: the exit cancelled a host task (`save`)"), "{cancelled}");
    assert_eq!(cancelled.lines().count(), 1);
    let logged = format!("message: {unnoticed}\nlines\nkind: HostTask\n");
    assert_eq!(outputs("subscribed"), [logged, "".into()]);
}
