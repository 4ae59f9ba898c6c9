//! Commands, and the streams that hold them until they are reported complete.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::sync::Weak;

use smallvec::{SmallVec, smallvec};
use usm_runtime::driver::Ticket;

use crate::conflicts::Access;
use crate::task::Task;

/// For each stream, the highest number that comes before a command.
pub(crate) type Clock = SmallVec<[u64; 4]>;

#[derive(Default)]
pub(crate) struct Command {
    pub(crate) clock: Clock,
    pub(crate) accesses: Vec<Access>,
    pub(crate) tasks: Vec<Task>,
    /// The recordings that it replays.
    pub(crate) recordings: Vec<Weak<[Task]>>,
    /// Marks the thread that hands it over.
    pub(crate) thread: Option<usize>,
    /// It uses every allocation whose serial number is below this.
    pub(crate) reaches_all_before: u64,
    pub(crate) has_operations: bool,
    pub(crate) is_timed: bool,
    /// Set if it is part of a violation. It then completes without doing anything.
    pub(crate) is_void: bool,
}

pub(crate) struct Stream {
    /// The command that is being handed over.
    pub(crate) open: Command,
    /// The signalled commands that are not yet reported complete, oldest first.
    pub(crate) unreported: VecDeque<Command>,
    /// The highest number that has run.
    pub(crate) executed: u64,
    /// The highest number that has been reported complete.
    pub(crate) reported: u64,
    /// The clock of that command.
    pub(crate) reported_clock: Clock,
    /// How many calls of `progress` in a row have had no news.
    pub(crate) stalls: u32,
}

impl Stream {
    pub(crate) fn new(streams: usize) -> Self {
        let clock: Clock = smallvec![0; streams];
        Self {
            open: Command { clock: clock.clone(), ..Command::default() },
            unreported: VecDeque::new(),
            executed: 0,
            reported: 0,
            reported_clock: clock,
            stalls: 0,
        }
    }

    /// The highest number that is signalled.
    pub(crate) fn issued(&self) -> u64 {
        self.reported + self.unreported.len() as u64
    }

    /// A signalled command that is not yet reported complete.
    pub(crate) fn get(&self, number: u64) -> Option<&Command> {
        self.unreported.get(number.checked_sub(self.reported + 1)? as usize)
    }

    /// The commands that are not yet reported complete and come after `number`, with their numbers.
    /// The open one is the last.
    pub(crate) fn after(&self, number: u64) -> impl Iterator<Item = (u64, &Command)> {
        let number = number.clamp(self.reported, self.issued());
        let signalled = self.unreported.range((number - self.reported) as usize..);
        (number + 1..).zip(signalled.chain([&self.open]))
    }
}

impl Command {
    /// Whether the touches that were announced for it cover these addresses.
    pub(crate) fn declares(&self, mut addresses: Range<usize>) -> bool {
        while !addresses.is_empty() {
            let mut declared = self.accesses.iter().filter(|access| access.touch.is_some());
            match declared.find(|access| access.addresses.contains(&addresses.start)) {
                Some(access) => addresses.start = access.addresses.end,
                None => return false,
            }
        }
        true
    }
}

/// Shows a command in a message.
pub(crate) struct Named(pub(crate) Ticket);

impl fmt::Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "command {} of stream {}", self.0.number, self.0.stream)
    }
}
