//! MPI's non-blocking collectives, each with the memory that it uses.

use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::ptr;

use mpi::ffi;

use super::signature::{Operation, Signature};
use crate::Result;
use crate::mpi::session::{Request, Session, check};

/// A collective that MPI has. Its memory leaks unless MPI has said that it has finished.
pub(super) struct Started<M> {
    request: Request,
    /// A reduction's operator, which lives as long as the request.
    operator: Option<ffi::MPI_Op>,
    memory: ManuallyDrop<M>,
}

/// One that gathers some bytes from each rank: this rank's, and then those of all.
pub(super) type Gathering = Started<[Vec<u8>; 2]>;

impl Gathering {
    /// # Safety
    ///
    /// This is the next collective of every rank, and each gives as many bytes, fewer than 2³¹.
    pub(super) unsafe fn of(session: &Session, own: Vec<u8>) -> Result<Self> {
        let signature = Signature::new::<u8>(Operation::AllGather, own.len());
        let mut all = vec![0; own.len() * session.position.size];
        let buffers = (&raw const *own, &raw mut *all);
        // SAFETY: the caller's promise. The vectors have one share and all shares, and moving them
        // does not move their bytes.
        unsafe { Self::start(session, &signature, buffers, [own, all]) }
    }
}

impl<M> Started<M> {
    /// Starts the collective that moves a signature's data. If that has none, it is complete.
    ///
    /// # Safety
    ///
    /// This is the next collective of every rank, with the same signature. The buffers have the
    /// shares that this rank gives and takes, each under 2³¹ bytes. `memory` keeps them valid, and
    /// nothing else writes the first or touches the second until that is given back.
    pub(super) unsafe fn start(
        session: &Session,
        signature: &Signature,
        (given, taken): (*const [u8], *mut [u8]),
        memory: M,
    ) -> Result<Self> {
        use Operation::*;
        let (world, memory) = (session.communicator(), ManuallyDrop::new(memory));
        let (len, bytes) =
            (signature.share as c_int, (signature.share * signature.element_size) as c_int);
        // An empty slice's address may be 1, which Open MPI takes for `MPI_IN_PLACE`.
        let [from, to] = [given.cast_mut(), taken].map(|buffer| {
            if buffer.is_empty() { ptr::null_mut() } else { buffer.cast::<c_void>() }
        });
        let root = signature.operation.root().unwrap_or(0) as c_int;
        // SAFETY: the caller's promise. A broadcast only reads its root's buffer. The reducer is
        // for elements of the signature's size, which is all that `number` says of them.
        unsafe {
            let (mut request, mut operator) = (ffi::RSMPI_REQUEST_NULL, None);
            let (byte, new) = (ffi::RSMPI_UINT8_T, &raw mut request);
            let number = match signature.element_size {
                1 => byte,
                2 => ffi::RSMPI_UINT16_T,
                4 => ffi::RSMPI_UINT32_T,
                _ => ffi::RSMPI_UINT64_T,
            };
            let mut op = ffi::RSMPI_SUM;
            if let Some(reducer) = signature.operation.reducer() {
                check("MPI_Op_create", ffi::MPI_Op_create(reducer.function, 1, &mut op))?;
                operator = Some(op);
            }
            let code = match signature.operation {
                // No rank has all the headers before every rank has given its own.
                Barrier | Finalize => ffi::MPI_SUCCESS as c_int,
                _ if bytes == 0 => ffi::MPI_SUCCESS as c_int,
                Broadcast(_) => ffi::MPI_Ibcast(
                    if to.is_null() { from } else { to },
                    bytes,
                    byte,
                    root,
                    world,
                    new,
                ),
                Reduce(..) => ffi::MPI_Ireduce(from, to, len, number, op, root, world, new),
                AllReduce(_) => ffi::MPI_Iallreduce(from, to, len, number, op, world, new),
                Gather(_) => ffi::MPI_Igather(from, bytes, byte, to, bytes, byte, root, world, new),
                AllGather => ffi::MPI_Iallgather(from, bytes, byte, to, bytes, byte, world, new),
                Scatter(_) => {
                    ffi::MPI_Iscatter(from, bytes, byte, to, bytes, byte, root, world, new)
                }
                AllToAll => ffi::MPI_Ialltoall(from, bytes, byte, to, bytes, byte, world, new),
            };
            check("a collective of MPI", code)?;
            Ok(Self { request: Request(request), operator, memory })
        }
    }

    /// Gives back the memory if MPI has finished, and otherwise itself.
    pub(super) fn poll(mut self, session: &Session) -> Result<Progress<M>> {
        if !session.test(&mut self.request)? {
            return Ok(Progress::Running(self));
        }
        if let Some(mut operator) = self.operator {
            // SAFETY: `start` made it, and the only request that used it is complete.
            check("MPI_Op_free", unsafe { ffi::MPI_Op_free(&mut operator) })?;
        }
        Ok(Progress::Finished(ManuallyDrop::into_inner(self.memory)))
    }
}

pub(super) enum Progress<M> {
    Running(Started<M>),
    Finished(M),
}
