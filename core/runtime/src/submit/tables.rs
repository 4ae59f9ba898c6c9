//! Data that a kernel reads from arrays of the runtime's own, since it is too large to be among the
//! driver's arguments or constants.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use usm_ir::Contents;

use super::Command;
use crate::execute::{Buffer, Kind, Program};
use crate::support::Result;
use crate::support::sync::Mutex;

/// The constant tables that one queue has uploaded, by the address of their bytes in a kernel.
#[derive(Default)]
pub(crate) struct Tables(Mutex<FxHashMap<usize, Buffer>>);

impl Command<'_> {
    /// An array for each of a kernel's tables, in a launch with these by-value arguments.
    pub(super) fn tables(&self, program: &Arc<Program>, values: &[u8]) -> Result<Vec<Buffer>> {
        let (queue, mut arrays) = (self.queue, Vec::new());
        for table in program.kernel.tables.iter().filter(|_| !queue.device.info().runs_rust) {
            let upload = |bytes: &[u8]| {
                let array = Buffer::new(queue, Kind::Device, bytes.len(), table.alignment)?;
                let staged = Buffer::snapshot(&queue.device, bytes)?;
                // SAFETY: the array is new, and as long.
                unsafe { self.aside().copy(staged.view(), array.view()) }.map(|_| array)
            };
            arrays.push(match &table.contents {
                Contents::Argument(range) => upload(&values[range.clone()])?,
                Contents::Constant(bytes) => {
                    let key = bytes.as_ptr().addr();
                    let known = queue.tables.0.lock().get(&key).map(|array| array.view().share());
                    // One whose upload has failed is made again.
                    match known.filter(|array| !array.view().has_failed()) {
                        Some(array) => array,
                        None => {
                            let array = upload(bytes)?;
                            queue.tables.0.lock().insert(key, array.view().share());
                            array
                        }
                    }
                }
            });
        }
        Ok(arrays)
    }
}
