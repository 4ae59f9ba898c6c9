//! Notices two threads in one object at once.

use std::sync::Mutex;

use crate::report::require;
use crate::state::Id;

static CLAIMED: Mutex<Vec<Id>> = Mutex::new(Vec::new());

/// Held for a whole call, and so also while that waits for the driver's state.
pub(crate) struct Claim(Id);

impl Claim {
    pub(crate) fn new(object: Id, kind: &str) -> Self {
        let mut claimed = CLAIMED.lock().unwrap();
        require!(!claimed.contains(&object), "two threads are in {kind} {object} at once");
        claimed.push(object);
        Self(object)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMED.lock().unwrap().retain(|&object| object != self.0);
    }
}
