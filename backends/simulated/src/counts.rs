//! What the device has been asked to do.

use usm_runtime::driver::Space;

/// A sort of call of the driver. Each is the method of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Call {
    Allocate,
    Free,
    Compile,
    Order,
    Time,
    TakeSpan,
    Record,
    Enqueue,
    Signal,
    Progress,
    Wait,
}

impl Call {
    /// Every sort.
    pub const ALL: [Self; 11] = [
        Self::Allocate,
        Self::Free,
        Self::Compile,
        Self::Order,
        Self::Time,
        Self::TakeSpan,
        Self::Record,
        Self::Enqueue,
        Self::Signal,
        Self::Progress,
        Self::Wait,
    ];

    /// Whether an error from it means that the device is lost.
    pub fn loses_the_device(self) -> bool {
        matches!(self, Self::Order | Self::Signal | Self::Progress | Self::Wait)
    }
}

/// Totals since the device was made. An operation counts when it is enqueued or replayed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    pub(crate) calls: [u64; Call::ALL.len()],
    /// Calls that were made to fail.
    pub injected_failures: u64,
    /// Waits for a command that was not yet reported complete.
    pub host_waits: u64,
    /// Launches of kernels.
    pub launches: u64,
    /// Replays of native recordings.
    pub replays: u64,
    /// Bytes copied from host memory to device memory.
    pub bytes_to_device: usize,
    /// Bytes copied from device memory to host memory.
    pub bytes_to_host: usize,
    /// Commands that are signalled and not yet reported complete.
    pub commands_in_flight: usize,
    /// Those of them that have not run.
    pub commands_waiting: usize,
    /// Allocations that are not freed.
    pub allocations: usize,
    /// Their bytes of host memory.
    pub host_bytes: usize,
    /// Their bytes of device memory.
    pub device_bytes: usize,
    /// The most that `device_bytes` has been.
    pub peak_device_bytes: usize,
}

impl Counts {
    /// The calls of one sort, failed ones included.
    pub fn calls(&self, sort: Call) -> u64 {
        self.calls[sort as usize]
    }

    /// The calls of all sorts.
    pub fn all_calls(&self) -> u64 {
        self.calls.iter().sum()
    }

    pub(crate) fn bytes_in(&mut self, space: Space) -> &mut usize {
        match space {
            Space::Device => &mut self.device_bytes,
            Space::Host => &mut self.host_bytes,
        }
    }

    pub(crate) fn note(&mut self, entry: Logged) {
        match entry {
            Logged::Allocate(space, bytes) => {
                self.allocations += 1;
                *self.bytes_in(space) += bytes;
                self.peak_device_bytes = self.peak_device_bytes.max(self.device_bytes);
            }
            Logged::Free(space, bytes) => {
                self.allocations -= 1;
                *self.bytes_in(space) -= bytes;
            }
            Logged::ToDevice(bytes) => self.bytes_to_device += bytes,
            Logged::ToHost(bytes) => self.bytes_to_host += bytes,
            Logged::Within(_) | Logged::Fill(_) => {}
            Logged::Launch(_) => self.launches += 1,
            Logged::Replay => self.replays += 1,
        }
    }
}

/// One thing that the device accepted. Each number is a count of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logged {
    /// An allocation.
    Allocate(Space, usize),
    /// A free.
    Free(Space, usize),
    /// A copy from host memory to device memory.
    ToDevice(usize),
    /// A copy from device memory to host memory.
    ToHost(usize),
    /// A copy within either.
    Within(usize),
    /// A fill.
    Fill(usize),
    /// A launch of the kernel with this name.
    Launch(&'static str),
    /// A replay, whose operations follow.
    Replay,
}
