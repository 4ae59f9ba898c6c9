//! Starting and ending MPI, and its calls for messages, of which none blocks. One thread makes them all.

use std::ffi::{CStr, c_int};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mpi::environment::Universe;
use mpi::raw::AsRaw;
use mpi::topology::{Communicator, SimpleCommunicator};
use mpi::{Threading, ffi};
use usm_runtime::Because;

use crate::{ErrorKind, Result};

/// Where a process is in its job.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub(super) rank: usize,
    pub(super) size: usize,
    pub(super) local_rank: usize,
}

/// The other rank of a message, and its tag.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Address {
    pub(super) rank: c_int,
    pub(super) tag: c_int,
}

/// A transfer that MPI has started.
pub(super) struct Request(pub(super) ffi::MPI_Request);

/// A message that has been matched, and that nothing else can receive.
pub(super) struct Arrival {
    handle: ffi::MPI_Message,
    pub(super) bytes: usize,
}

/// An initialised MPI. Dropping it does not finalise that, since requests may be outstanding.
pub(super) struct Session {
    universe: ManuallyDrop<Universe>,
    /// A copy of the world, so that these messages never meet the user's own.
    communicator: ManuallyDrop<SimpleCommunicator>,
    pub(super) position: Position,
}

/// The program's other threads may call MPI through the crate `mpi`, which takes no lock.
fn check_threading(provided: Threading) -> Result<()> {
    if provided == Threading::Multiple {
        return Ok(());
    }
    Err(ErrorKind::Unsupported.because(format!(
        "the MPI library offers the threading level {provided:?}; use one that is built with \
         MPI_THREAD_MULTIPLE"
    )))
}

pub(super) fn check(call: &str, code: c_int) -> Result<()> {
    if code == ffi::MPI_SUCCESS as c_int {
        return Ok(());
    }
    let (mut text, mut len) = ([0u8; ffi::MPI_MAX_ERROR_STRING as usize + 1], 0);
    // SAFETY: the text has the room that the standard asks for.
    unsafe { ffi::MPI_Error_string(code, text.as_mut_ptr().cast(), &mut len) };
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy();
    Err(ErrorKind::Communication.because(format!("{call} failed: {text}")))
}

impl Session {
    pub(super) fn open() -> Result<Self> {
        // The crate `mpi` asks and then initialises, so two threads could both get through it.
        static IS_FIRST: AtomicBool = AtomicBool::new(true);
        let initialize = || mpi::initialize_with_threading(Threading::Multiple);
        let opened = IS_FIRST.swap(false, Relaxed).then(initialize).flatten();
        let (universe, provided) = opened.ok_or_else(|| {
            ErrorKind::InvalidArgument.because(
                "MPI has been initialised before; call `World::initialize` once, and in place of \
                 any other initialisation",
            )
        })?;
        check_threading(provided)?;
        let universe = ManuallyDrop::new(universe);
        let communicator = ManuallyDrop::new(universe.world().duplicate());
        let (rank, size) = (communicator.rank(), communicator.size());
        let local_rank = communicator.split_shared(rank).rank();
        // SAFETY: both handles are valid.
        check("MPI_Comm_set_errhandler", unsafe {
            ffi::MPI_Comm_set_errhandler(communicator.as_raw(), ffi::RSMPI_ERRORS_RETURN)
        })?;
        let [rank, size, local_rank] = [rank, size, local_rank].map(|number| number as usize);
        Ok(Self { universe, communicator, position: Position { rank, size, local_rank } })
    }

    pub(super) fn communicator(&self) -> ffi::MPI_Comm {
        self.communicator.as_raw()
    }

    /// Starts to send some bytes.
    ///
    /// # Safety
    ///
    /// They number less than 2^31, and stay valid and unchanged until the request is complete.
    pub(super) unsafe fn send(&self, bytes: *const [u8], to: Address) -> Result<Request> {
        let (count, world) = (bytes.len() as c_int, self.communicator());
        // SAFETY: the caller's promise.
        unsafe {
            let (byte, mut request) = (ffi::RSMPI_UINT8_T, ffi::RSMPI_REQUEST_NULL);
            let code =
                ffi::MPI_Isend(bytes.cast(), count, byte, to.rank, to.tag, world, &mut request);
            check("MPI_Isend", code).map(|()| Request(request))
        }
    }

    /// Matches the oldest message from an address, if one has come.
    pub(super) fn probe(&self, Address { rank, tag }: Address) -> Result<Option<Arrival>> {
        let (world, mut status) = (self.communicator(), MaybeUninit::uninit());
        let (status, mut found, mut count) = (status.as_mut_ptr(), 0, 0);
        // SAFETY: each result is valid to write, and the status is read only after a match.
        unsafe {
            let mut handle = ffi::RSMPI_MESSAGE_NULL;
            let code = ffi::MPI_Improbe(rank, tag, world, &mut found, &mut handle, status);
            check("MPI_Improbe", code)?;
            if found == 0 {
                return Ok(None);
            }
            check("MPI_Get_count", ffi::MPI_Get_count(status, ffi::RSMPI_UINT8_T, &mut count))?;
            Ok(Some(Arrival { handle, bytes: count as usize }))
        }
    }

    /// Starts to receive a matched message.
    ///
    /// # Safety
    ///
    /// `to` has room for it, and nothing else touches that until the request is complete.
    pub(super) unsafe fn receive(&self, mut arrival: Arrival, to: *mut u8) -> Result<Request> {
        let count = arrival.bytes as c_int;
        // SAFETY: the caller's promise.
        unsafe {
            let (byte, mut request) = (ffi::RSMPI_UINT8_T, ffi::RSMPI_REQUEST_NULL);
            let code = ffi::MPI_Imrecv(to.cast(), count, byte, &mut arrival.handle, &mut request);
            check("MPI_Imrecv", code).map(|()| Request(request))
        }
    }

    /// Whether a request is complete. After an error, MPI may still be using its memory.
    pub(super) fn test(&self, request: &mut Request) -> Result<bool> {
        let mut done = 0;
        // SAFETY: the request is this session's, or null once it is complete.
        let code = unsafe { ffi::MPI_Test(&mut request.0, &mut done, ffi::RSMPI_STATUS_IGNORE) };
        check("MPI_Test", code).map(|()| done != 0)
    }

    /// Finalises MPI. No request is outstanding.
    pub(super) fn finalize(self) {
        drop(ManuallyDrop::into_inner(self.communicator));
        drop(ManuallyDrop::into_inner(self.universe));
    }
}

#[cfg(test)]
mod tests {
    use super::{ErrorKind, Threading, check_threading};

    #[test]
    fn only_full_threading_is_accepted() {
        check_threading(Threading::Multiple).unwrap();
        for level in [Threading::Single, Threading::Funneled, Threading::Serialized] {
            let error = check_threading(level).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.to_string().contains(&format!("{level:?}")), "{error}");
        }
    }
}
