//! A launch, as the driver's operations, and the explanation of its fault.

use std::sync::Arc;

use smallvec::SmallVec;
use usm_language::launch::{Arguments, FaultRecord, Stage};

use super::Records;
use crate::driver::{self, Location, Operation, Sink};
use crate::execute::{Device, Program};
use crate::support::{Because, Error, ErrorKind, Result};

/// Which elements of an array a work-item may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Any,
    /// Its own.
    Own,
    /// Some of so many consecutive ones, which are its work-group's. No other work-item reads them.
    Span(usize),
    /// Its work-group's one.
    Total,
}

#[derive(Clone)]
pub(crate) struct Launch {
    pub(crate) program: Arc<Program>,
    pub(crate) arguments: Arguments,
    pub(crate) can_fault: bool,
    pub(crate) follows_pointers: bool,
    pub(crate) prints: bool,
    pub(crate) max_groups: [usize; 3],
    /// The array argument that each of the command's first operands is.
    pub(crate) operands: SmallVec<[usize; 4]>,
    /// How it uses each array argument.
    pub(crate) reach: SmallVec<[Reach; 6]>,
}

/// The extents that the user gave.
pub(crate) fn shown(extents: &[usize; 3], dimensions: usize) -> &[usize] {
    &extents[3 - dimensions..]
}

impl Launch {
    pub(crate) fn name(&self) -> &'static str {
        self.program.kernel.name
    }

    pub(crate) fn for_each_operation(
        &mut self,
        operands: &[Location],
        records: Records,
        perform: &mut Sink<'_>,
    ) -> Result<()> {
        (self.arguments.fault, self.arguments.print) = (records.fault, records.print);
        let (direct, indirect) = operands.split_at(self.operands.len());
        for (&number, location) in self.operands.iter().zip(direct) {
            self.arguments.arrays[number].address = location.address;
        }
        let Program { kernel, native, .. } = &*self.program;
        let mut launch = |arguments: &Arguments, groups| {
            perform(Operation::Launch(driver::Launch {
                native: &**native,
                kernel,
                arguments,
                groups,
                indirect,
            }))
        };

        if let Some(stage) = self.arguments.stage {
            self.arguments.stage = Some(Stage { finishing: false, ..stage });
            launch(&self.arguments, [1, 1, stage.partials])?;
            if stage.partials == 1 {
                return Ok(());
            }
            self.arguments.stage = Some(Stage { finishing: true, ..stage });
            return launch(&self.arguments, [1; 3]);
        }
        let (groups, most) =
            (self.arguments.geometry.groups(self.arguments.group), self.max_groups);
        let starts = |axis: usize| (0..groups[axis]).step_by(most[axis]);
        for first in
            starts(0).flat_map(|z| starts(1).flat_map(move |y| starts(2).map(move |x| [z, y, x])))
        {
            self.arguments.first_group = first;
            launch(
                &self.arguments,
                std::array::from_fn(|axis| most[axis].min(groups[axis] - first[axis])),
            )?;
        }
        Ok(())
    }

    /// The error for what the kernel recorded, or for the panic that ended it.
    pub(crate) fn fault(
        &self,
        device: &Device,
        link: usize,
        record: &FaultRecord,
        panic: Option<String>,
    ) -> Error {
        let kernel = &self.program.kernel;
        let what = match kernel.sites.get(record.site as usize - 1) {
            Some(site) => {
                let item = record.item.map(|id| id as usize);
                let item = shown(&item, self.arguments.geometry.dimensions);
                format!(
                    "{}, at {}, in work-item {item:?}",
                    site.describe(record.details),
                    site.line
                )
            }
            None => panic.unwrap_or_else(|| "it panicked".into()),
        };
        let link = self.program.code.chain().and_then(|chain| chain.links.get(link));
        ErrorKind::KernelFault.because(format!(
            "the kernel `{}` faulted on {}: {what}",
            link.map_or(kernel.name, |link| link.action.name()),
            device.name()
        ))
    }
}
