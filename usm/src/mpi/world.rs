//! The processes of a job.

use std::fmt;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use usm_runtime::Because;

use super::placement;
use super::progress::{self, Mailbox, Note};
use super::session::{Position, Session};
use crate::{Device, ErrorKind, Result};

/// This process's part in an MPI job. A process can make only one.
///
/// ```no_run
/// use usm::mpi::World;
/// use usm::prelude::*;
///
/// let world = World::initialize()?;
/// let q = Queue::new(&world.device()?)?;
/// let (rank, size) = (world.rank(), world.size());
/// let mine = DeviceArray::from_slice(&q, &[rank])?;
/// let mut theirs = DeviceArray::<usize>::zeroed(&q, 1)?;
/// world.send(&q, &mine, (rank + 1) % size, 0)?;
/// world.receive(&q, &mut theirs, (rank + size - 1) % size, 0)?;
/// assert_eq!(theirs.to_vec()?, [(rank + size - 1) % size]);
/// world.finalize()?;
/// # Ok::<(), usm::Error>(())
/// ```
///
/// Dropping it never waits and cancels nothing, but it leaves MPI unfinalised. `mpirun` takes that
/// for a failure and ends the job, so a rank that returns early does not leave the others hanging.
pub struct World {
    pub(super) position: Position,
    pub(super) mailbox: Mailbox,
    thread: JoinHandle<()>,
}

impl World {
    /// Initialises MPI, together with the other ranks. Without `mpirun`, the job is this process.
    ///
    /// It is `Unsupported` if the library lacks `MPI_THREAD_MULTIPLE`. It is `InvalidArgument` if MPI
    /// has been initialised before, since whatever did that could finalise it under a request.
    pub fn initialize() -> Result<Self> {
        let ((mailbox, inbox), (started, start)) = (progress::mailbox(), mpsc::channel());
        // MPI has to be finalised by the thread that initialised it.
        let serve = move || match Session::open() {
            Ok(session) => {
                let _ = started.send(Ok(session.position));
                progress::serve(session, &inbox);
            }
            Err(cause) => drop(started.send(Err(cause))),
        };
        let thread =
            thread::Builder::new().name("usm-mpi".into()).spawn(serve).map_err(|error| {
                ErrorKind::Communication.because(format!("cannot start a thread for MPI: {error}"))
            })?;
        let position = start.recv().map_err(|_| progress::stopped())??;
        Ok(Self { position, mailbox, thread })
    }

    /// The number of this process, from zero.
    pub fn rank(&self) -> usize {
        self.position.rank
    }

    /// How many processes the job has.
    pub fn size(&self) -> usize {
        self.position.size
    }

    /// The number of this process among those on its machine.
    pub fn local_rank(&self) -> usize {
        self.position.local_rank
    }

    /// This rank's device. A machine's ranks take turns over its devices of the same back end and
    /// kind as [`Device::best`]. A `USM_DEVICE` with an index, such as `cuda:1`, gives all that one.
    pub fn device(&self) -> Result<Device> {
        placement::device_for(self.local_rank())
    }

    /// Waits until MPI has finished with every message and collective, and finalises it, together with
    /// the other ranks. The failures of those commands are reported by their queues, and not here.
    ///
    /// A collective that other ranks submit, and that this one has not, fails on them.
    pub fn finalize(self) -> Result<()> {
        self.mailbox.post(Note::Finalize);
        self.thread.join().map_err(|_| progress::stopped())
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { rank, size, .. } = self.position;
        f.debug_struct("World").field("rank", &rank).field("size", &size).finish_non_exhaustive()
    }
}
