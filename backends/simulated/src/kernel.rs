//! Kernels, which run as Rust on the calling thread.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use usm_ir::{self as ir, Input, Type};
use usm_language::chain::Code;
use usm_language::host::{Parts, Strategy};
use usm_language::launch::{Arguments, FaultRecord};
use usm_runtime::driver::{self, Location};
use usm_runtime::{Info, Result, panic_message};

use crate::violation::{Verdict, promise};

thread_local!(static IN_KERNEL: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is running a kernel of a simulated device. A kernel faults by panicking, on
/// whichever thread called the driver, so a panic hook can tell those panics from others by this.
pub fn is_in_kernel() -> bool {
    IN_KERNEL.get()
}

pub(crate) struct Program {
    pub(crate) name: &'static str,
    code: Code,
    group: [usize; 3],
    /// Each array argument that the kernel uses, with the size of its elements.
    elements: Vec<(usize, usize)>,
}

impl Program {
    pub(crate) fn new(code: &Code, kernel: &ir::Kernel) -> Self {
        let elements = kernel.typed_inputs().filter_map(|input| match input {
            (Input::Array(array), Type::Pointer(_, element)) => Some((array, element.bytes())),
            _ => None,
        });
        Self {
            name: kernel.name,
            code: code.clone(),
            group: kernel.group,
            elements: elements.collect(),
        }
    }
}

/// Checks that the device has all that a kernel needs.
pub(crate) fn check_needs(kernel: &ir::Kernel, info: &Info) -> Verdict {
    let (name, group, needs, has) = (kernel.name, kernel.group, kernel.needs, info.features);
    let items = group.iter().product::<usize>();
    promise!(
        (1..=info.max_group_size).contains(&items)
            && (0..3).all(|axis| group[axis] <= info.max_group_extent[axis]),
        "`{name}` has a work-group of {group:?}, which is beyond the limits"
    );
    promise!(
        needs.f64 <= has.f64 && needs.atomics64 <= has.atomics64 && needs.fences <= has.fences,
        "`{name}` needs {needs:?}, and the device has {has:?}"
    );
    let arguments = kernel.typed_inputs().map(|(_, ty)| ty.bytes()).sum();
    for (what, bytes, limit) in [
        ("local memory", kernel.local_bytes(), info.local_memory),
        ("private memory", kernel.private_bytes().saturating_mul(items), info.private_memory),
        (
            "stack",
            (kernel.private_bytes() + kernel.bytes_across_barriers()).saturating_mul(items),
            info.stack_memory,
        ),
        ("arguments", arguments, info.max_argument_bytes),
    ] {
        promise!(bytes <= limit, "`{name}` has {bytes} bytes of {what}, and the limit is {limit}");
    }
    Ok(())
}

#[derive(Clone)]
pub(crate) struct Launch {
    pub(crate) program: Arc<Program>,
    pub(crate) arguments: Arguments,
    groups: [usize; 3],
    pub(crate) indirect: SmallVec<[Location; 2]>,
}

impl Launch {
    pub(crate) fn new(launch: &driver::Launch<'_>) -> Result<Self> {
        Ok(Self {
            program: launch.native::<Arc<Program>>()?.clone(),
            arguments: launch.arguments.clone(),
            groups: launch.groups,
            indirect: launch.indirect.into(),
        })
    }

    /// The bytes of the fault records that it may write.
    pub(crate) fn fault_bytes(&self) -> usize {
        self.program.code.chain().map_or(1, |chain| chain.links.len()) * size_of::<FaultRecord>()
    }

    /// The address and the bytes of each array argument in global memory. One whose size is not
    /// known, as the kernel does not use it, counts as one byte.
    pub(crate) fn arrays(&self) -> impl Iterator<Item = (usize, usize)> {
        let arrays = self.arguments.arrays.iter().enumerate();
        arrays.filter(|(_, array)| array.address != 0).map(|(number, array)| {
            let element = self.program.elements.iter().find(|(used, _)| *used == number);
            // Only a reduction's partial results have an address and no length.
            let partials = self.arguments.stage.map_or(0, |stage| stage.partials);
            let len = if array.len == 0 { partials } else { array.len };
            (array.address, element.map_or(0, |(_, bytes)| bytes.saturating_mul(len)).max(1))
        })
    }

    pub(crate) fn check_form(&self, info: &Info) -> Verdict {
        let (name, groups, most) = (self.program.name, self.groups, info.max_groups);
        let Arguments { geometry, group, first_group: first, stage, fault, .. } = self.arguments;
        promise!(
            (0..3).all(|axis| (1..=most[axis]).contains(&groups[axis])),
            "`{name}` is launched with {groups:?} work-groups, and the limits are 1 and {most:?}"
        );
        promise!(group == self.program.group, "`{name}` was not compiled for groups of {group:?}");
        let all = geometry.groups(group);
        let fits = match stage {
            Some(stage) => groups == [1, 1, if stage.finishing { 1 } else { stage.partials }],
            None => (0..3).all(|axis| first[axis].saturating_add(groups[axis]) <= all[axis]),
        };
        promise!(fits, "{groups:?} work-groups of `{name}` from {first:?} do not fit its range");
        promise!(
            fault != 0 && fault.is_multiple_of(align_of::<FaultRecord>()),
            "`{name}` has no aligned fault record"
        );
        Ok(())
    }

    /// Runs the launch. Each panic is marked in a fault record, and gives its number and the message.
    ///
    /// # Safety
    ///
    /// The runtime has checked the arguments. They and the fault record are valid and free of
    /// conflicts, and the launch has passed `check_form`.
    pub(crate) unsafe fn run(&self) -> Vec<(usize, String)> {
        let launch = Parts::new(&self.program.code, &self.arguments);
        IN_KERNEL.set(true);
        // SAFETY: the caller's promise; the launches of one command share no part.
        self.for_each_part(|part, parts| unsafe { launch.run(Strategy::Direct, part, parts) });
        IN_KERNEL.set(false);
        // SAFETY: the caller's promise.
        let panics = unsafe { launch.end() };
        panics.into_iter().map(|(record, payload)| (record, panic_message(&*payload))).collect()
    }

    /// Names the parts of the range that this launch's work-groups cover.
    fn for_each_part(&self, mut each: impl FnMut(usize, usize)) {
        let Arguments { geometry, group, first_group: first, stage, .. } = self.arguments;
        let all = geometry.groups(group);
        if stage.is_some() || self.groups == all {
            let parts = if stage.is_some() { self.groups[2] } else { 1 };
            return (0..parts).for_each(|part| each(part, parts));
        }
        // With as many parts as the range has units, each part is one unit.
        let (units, per_group) =
            if self.program.code.needs_groups() { (all, [1; 3]) } else { (geometry.size, group) };
        let along = |axis: usize| -> Range<usize> {
            let end = (first[axis] + self.groups[axis]) * per_group[axis];
            first[axis] * per_group[axis]..end.min(units[axis])
        };
        let parts = units.iter().product();
        for row in along(0).flat_map(|z| along(1).map(move |y| z * units[1] + y)) {
            along(2).for_each(|x| each(row * units[2] + x, parts));
        }
    }
}
