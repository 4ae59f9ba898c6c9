//! Catching a panic of the oracle, with its message and its place.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};
use std::sync::Once;

pub(super) struct Panic {
    pub(super) message: String,
    /// The line and the column of the check.
    pub(super) site: (u32, u32),
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

/// Runs `work`, and prints nothing if it panics.
pub(super) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = take_hook();
        set_hook(Box::new(move |panic| {
            if !IS_CATCHING.get() {
                return print(panic);
            }
            let message = panic.payload_as_str().unwrap_or_default().into();
            let site = panic.location().map_or((0, 0), |at| (at.line(), at.column()));
            CAUGHT.set(Some(Panic { message, site }));
        }));
    });
    IS_CATCHING.set(true);
    let result = catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(false);
    result.map_err(|_| CAUGHT.take().expect("no later hook has taken the panic"))
}

impl Panic {
    /// The length and the index, if it is about an index out of bounds.
    pub(super) fn bounds(&self) -> Option<(u64, u64)> {
        let (_, numbers) = self.message.split_once("index out of bounds")?;
        let mut numbers = numbers.split(' ').filter_map(|word| word.parse().ok());
        numbers.next().zip(numbers.next())
    }
}
