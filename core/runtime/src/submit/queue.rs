//! A queue, as calls reach it.

use std::ops::Deref;
use std::sync::Arc;

use super::fusion::Window;
use super::tables::Tables;
use super::{fusion, library, listing};
use crate::execute::{Buffer, CommandQueue, Device, Fusion, Kind, Postponed, QueueOptions};
use crate::support::Result;

/// A source of commands for one device.
pub struct Queue {
    pub(crate) commands: Arc<CommandQueue>,
    pub(super) tables: Tables,
    /// It has one if it fuses.
    pub(super) window: Option<Arc<Window>>,
}

impl Deref for Queue {
    type Target = CommandQueue;

    fn deref(&self) -> &CommandQueue {
        &self.commands
    }
}

impl Queue {
    /// A queue on a device that is not lost.
    pub fn new(device: &Arc<Device>, options: QueueOptions) -> Result<Arc<Self>> {
        let (fusion, libraries) = (fusion::mode(options)?, library::are_used(options)?);
        let commands = CommandQueue::new(device, QueueOptions { fusion, libraries, ..options })?;
        let window = (commands.options.fusion != Fusion::Off).then(|| Window::new(&commands));
        Ok(Arc::new(Self { commands, tables: Tables::default(), window }))
    }

    /// An array of zeros on its device. The alignment is a power of two.
    pub fn allocate(&self, kind: Kind, bytes: usize, alignment: usize) -> Result<Buffer> {
        let is_temporary =
            |window: &Arc<Window>| kind == Kind::Device && window.temporaries.has(bytes);
        let promised = self.window.as_ref().filter(|own| is_temporary(own));
        let promised = promised.and_then(|_| Buffer::promised(&self.device, bytes, alignment));
        promised.map_or_else(|| Buffer::new(self, kind, bytes, alignment), Ok)
    }

    /// Enters in the graph what it has postponed.
    pub(crate) fn enter_postponed(&self) {
        self.window.iter().for_each(|window| window.enter_all());
    }

    /// Waits for every earlier command, and returns the first cause that no call has returned yet.
    pub fn wait(&self) -> Result<()> {
        listing::check_wait(self.id)?;
        self.enter_postponed();
        self.commands.wait()
    }
}
