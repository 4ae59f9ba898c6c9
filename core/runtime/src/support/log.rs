//! Messages that no call returns.
//!
//! They arise under locks and inside drops. A `tracing` subscriber is the user's code, which may
//! block, panic or call back into the library. So a thread of its own delivers them, in order.

use std::io::Write;

use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, dispatcher};

use super::{ErrorKind, Workers, catching, exiting};
use crate::support::sync::global;

/// Logs a formatted message through `tracing`, at that level.
macro_rules! log {
    ($level:ident, $($format:tt)*) => {{
        let message = format!($($format)*);
        $crate::support::log::deliver(move |_| tracing::$level!("{message}"))
    }};
}

pub(crate) use log;

/// Tells the user that something of theirs is lost: through their subscriber, or else on stderr.
pub(crate) fn loss(kind: ErrorKind, message: String) {
    deliver(move |subscriber| match subscriber.is::<NoSubscriber>() {
        true => to_stderr(&message),
        false => tracing::error!(?kind, "{message}"),
    });
}

/// Writes one line, and does not panic if nobody reads it.
pub(crate) fn to_stderr(message: &str) {
    let line = format!("usm: {}\n", message.replace('\n', " "));
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Has `event` run with the subscriber that this thread has now. The exit waits for that.
pub(crate) fn deliver(event: impl FnOnce(&Dispatch) + Send + 'static) {
    global!(WORKER: Workers = Workers::new("usm-log", 1));
    let (subscriber, awaited) = (dispatcher::get_default(Dispatch::clone), exiting::Awaited::new());
    WORKER.run(move || {
        let _ = catching(move || {
            awaited.run(|| dispatcher::with_default(&subscriber, || event(&subscriber)))
        });
    });
}
