//! A launch of one of the user's existing kernels.

use std::sync::Arc;

use usm_language::launch::Geometry;

use crate::driver::interop::{Argument, Built};
use crate::driver::{Location, Ticket, interop};
use crate::execute::Device;
use crate::support::Result;
use crate::support::deferred::Deferred;

/// One kernel of a module.
pub struct Kernel {
    pub(crate) name: Arc<str>,
    pub(crate) built: Deferred<Built>,
    pub(crate) device: Arc<Device>,
}

pub(crate) struct Foreign {
    pub(crate) kernel: Arc<Kernel>,
    pub(crate) range: Geometry,
    pub(crate) group: [usize; 3],
    pub(crate) arguments: Vec<Argument>,
}

impl Foreign {
    pub(crate) const NAME: &str = "existing kernel";

    /// # Safety
    ///
    /// As for `Driver::enqueue`. The locations are the command's own.
    pub(crate) unsafe fn hand_over(
        &mut self,
        ticket: Ticket,
        locations: &[Location],
    ) -> Result<()> {
        let mut locations = locations.iter();
        for argument in &mut self.arguments {
            if let Argument::Pointer { address, bytes: Some(1..) } = argument {
                *address = locations.next().expect("each such array is an operand").address;
            }
        }
        let Kernel { name, built, device } = &*self.kernel;
        let launch = interop::Launch {
            native: &*built.native,
            dimensions: self.range.dimensions,
            group: self.group,
            groups: self.range.groups(self.group),
            arguments: &self.arguments,
            indirect: locations.as_slice(),
        };
        // SAFETY: the promises of this function and of `launch_foreign`.
        unsafe { device.interop()?.launch(ticket, &launch) }
            .map_err(|error| device.refuse_launch(error.kind(), name, &error.to_string()))
    }
}
