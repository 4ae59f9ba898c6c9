//! Submitting host tasks.

use smallvec::SmallVec;

use super::operand::Operand;
use super::{Command, Indirect};
use crate::execute::{Event, Task, Work};
use crate::support::Result;

impl Command<'_> {
    /// Runs `task` on a thread of the host, with the first byte and the length of each array. It
    /// may read them all, and write those that say so. An empty array has a null pointer.
    ///
    /// # Safety
    ///
    /// The arrays are host-visible, and those that may be written are [exclusive](crate::View).
    pub unsafe fn host_task(
        &self,
        arrays: &[Indirect<'_>],
        task: impl FnOnce(&mut dyn Iterator<Item = (*mut u8, usize)>) -> Result<(), String>
        + Send
        + 'static,
    ) -> Result<Event> {
        let lengths: SmallVec<[usize; 4]> = arrays.iter().map(|array| array.view.bytes()).collect();
        let task: Task = Box::new(move |locations| {
            let mut starts = locations.iter().map(|location| location.pointer());
            task(&mut lengths.into_iter().map(|bytes| {
                let start = if bytes > 0 { starts.next() } else { None };
                (start.unwrap_or_default(), bytes)
            }))
        });
        let used = arrays.iter().filter(|array| array.view.bytes() > 0);
        let operands: SmallVec<[_; 4]> =
            used.map(|array| Operand::home(array.view, array.access())).collect();
        self.admit_operands(&operands)?;
        Ok(self.submit((None, 0), Work::Task(Some(task)), &operands))
    }
}
