//! The processes of a job.

use std::fmt;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use usm_runtime::Because;

use super::placement;
use super::progress::{self, Mailbox, Note};
use super::session::{Position, Session};
use crate::{Device, ErrorKind, Result};

/// This process's part in an MPI job, through which it sends, receives and takes part in
/// collectives.
///
/// A process can make only one. In this example, each rank sends its number to the next rank of a
/// ring:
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
/// End with [`finalize`](Self::finalize). Dropping a `World` never waits and cancels nothing, but
/// it leaves MPI unfinalised. `mpirun` takes that for a failure and ends the job, so a rank that
/// returns early does not leave the others hanging.
pub struct World {
    pub(super) position: Position,
    pub(super) mailbox: Mailbox,
    thread: JoinHandle<()>,
}

impl World {
    /// Initialises MPI, together with the other ranks. If the process was not started by `mpirun`,
    /// it is the job's only rank.
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if MPI has been initialised before, by this function or by other code.
    ///   That code could finalise MPI while a message is on its way.
    /// - `Unsupported` if the MPI library does not offer `MPI_THREAD_MULTIPLE`.
    /// - `Communication` if MPI reports an error, or if the thread that calls MPI cannot be
    ///   started.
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

    /// Returns the rank of this process, which is its number in the job, counting from zero.
    pub fn rank(&self) -> usize {
        self.position.rank
    }

    /// Returns the number of processes in the job.
    pub fn size(&self) -> usize {
        self.position.size
    }

    /// Returns the number of this process among the job's processes on the same machine, counting
    /// from zero.
    pub fn local_rank(&self) -> usize {
        self.position.local_rank
    }

    /// Chooses a device for this rank, so that the ranks of one machine spread over its devices.
    ///
    /// The candidates are the devices with the same back end and kind as [`Device::best`], and the
    /// ranks take them in turn, by their [local rank](Self::local_rank). If `USM_DEVICE` has an
    /// index, as `cuda:1` does, every rank gets that device.
    ///
    /// # Errors
    ///
    /// It has the errors of [`Device::best`], such as `NoDevice` if `USM_DEVICE` names a device
    /// that does not exist.
    pub fn device(&self) -> Result<Device> {
        placement::device_for(self.local_rank())
    }

    /// Waits until MPI has finished with every message and collective, and then finalises MPI,
    /// together with the other ranks.
    ///
    /// If other ranks submit a collective that this rank has not submitted, it fails on those
    /// ranks.
    ///
    /// # Errors
    ///
    /// Returns `Communication` if the thread that calls MPI has panicked. The failures of messages
    /// and collectives are reported by their events and queues, and not here.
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
