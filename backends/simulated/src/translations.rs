//! The translations that all simulated devices share. A test may make thousands of devices, and would
//! otherwise spend most of its time on translating the same few kernels.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use usm_runtime::audit::Store;

pub(crate) struct Translations;

fn entries() -> MutexGuard<'static, BTreeMap<Vec<u8>, Vec<u8>>> {
    static ENTRIES: Mutex<BTreeMap<Vec<u8>, Vec<u8>>> = Mutex::new(BTreeMap::new());
    ENTRIES.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store for Translations {
    fn load(&self, key: &[u8]) -> Option<Vec<u8>> {
        entries().get(key).cloned()
    }

    fn save(&self, key: &[u8], bytes: &[u8]) {
        entries().insert(key.into(), bytes.into());
    }
}
