//! The work of a native command: the user's own calls on a queue of the driver.

use std::ffi::c_void;

use crate::driver::{Location, Ticket};
use crate::execute::Device;
use crate::support::deferred::Deferred;
use crate::support::{Because, ErrorKind, Result, catching};

/// Where the driver finds one array that a native command has declared. It holds only for the work
/// of that command.
#[derive(Clone, Copy, Debug)]
pub struct NativeArray {
    address: usize,
    buffer: Option<(usize, usize)>,
    bytes: usize,
}

impl NativeArray {
    /// Returns the address of the array's first byte on the device. It is null if the array is
    /// empty, or if the device has only plain buffers.
    pub fn pointer(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// Returns the `cl_mem` that holds the array, and the array's offset there in bytes. It is
    /// `None` for an empty array, and outside the OpenCL memory modes that use buffers.
    pub fn buffer(&self) -> Option<(*mut c_void, usize)> {
        self.buffer.map(|(buffer, offset)| (std::ptr::with_exposed_provenance_mut(buffer), offset))
    }

    /// Returns the length of the array, in bytes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

pub(crate) type Body = dyn FnMut(*mut c_void, &[NativeArray]) -> Result<(), String> + Send;

pub(crate) struct NativeWork {
    /// What it has captured may be in use until the command retires.
    pub(crate) body: Deferred<Box<Body>>,
    pub(crate) lengths: Vec<usize>,
}

impl NativeWork {
    /// # Safety
    ///
    /// As for `Driver::enqueue`. The device and the locations are the command's own.
    pub(crate) unsafe fn hand_over(
        &mut self,
        device: &Device,
        ticket: Ticket,
        locations: &[Location],
        label: Option<&str>,
    ) -> Result<()> {
        let (interop, mut starts) = (device.interop()?, locations.iter());
        let locate = |&bytes: &usize| {
            let address = if bytes > 0 { starts.next() } else { None }.map(|start| start.address);
            let buffer = address.and_then(|address| interop.buffer_at(address));
            NativeArray {
                address: address.filter(|_| device.info().has_addresses).unwrap_or(0),
                buffer: buffer.map(|(buffer, offset)| (buffer.expose_provenance(), offset)),
                bytes,
            }
        };
        let arrays: Vec<_> = self.lengths.iter().map(locate).collect();
        let body = &mut |queue| {
            let (how, problem) = match catching(|| self.body.get_mut()(queue, &arrays)) {
                Ok(Ok(())) => return Ok(()),
                Ok(Err(problem)) => ("failed", problem),
                Err(message) => ("panicked", message),
            };
            let which = label
                .map_or("a native command".into(), |own| format!("the native command `{own}`"));
            Err(ErrorKind::Driver.because(format!("{which} {how} on {}: {problem}", device.name())))
        };
        // SAFETY: the promises of this function and of `native`.
        unsafe { interop.lend(ticket, locations, body) }
    }
}
