//! A queue, as calls reach it.

use std::ops::Deref;
use std::sync::Arc;

use super::listing;
use super::tables::Tables;
use crate::execute::{CommandQueue, Device, QueueOptions};
use crate::support::Result;

/// A source of commands for one device.
pub struct Queue {
    pub(crate) commands: Arc<CommandQueue>,
    pub(super) tables: Tables,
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
        let commands = CommandQueue::new(device, options)?;
        Ok(Arc::new(Self { commands, tables: Tables::default() }))
    }

    /// Waits for every earlier command, and returns the first cause that no call has returned yet.
    pub fn wait(&self) -> Result<()> {
        listing::check_wait(self.id)?;
        self.commands.wait()
    }
}
