//! Launches: choosing their work-groups and their compiled kernel, and listing what they use.

use std::sync::Arc;

use smallvec::SmallVec;
use usm_language::launch::{Arguments, ArrayValue, Geometry, SMALL, Stage, Variant};

use super::call::check_strides;
use super::operand::Operand;
use super::{Call, Command, Indirect, Queue, Role, Source};
use crate::driver::{DeviceKind, Info};
use crate::execute::{
    Buffer, Event, Kind, Launch, Program, Reach, View, Work, check_device, prepare_stream,
    program_for, shown,
};
use crate::graph::Access;
use crate::support::{ErrorKind, Result};

/// The most work-items in a work-group that the runtime chooses.
const GROUP_SIZE: usize = 256;

/// The most partial results of a reduction: enough work-groups to fill any device.
const PARTIALS: usize = 2048;

/// A shape that wastes little of a small range. A GPU's is near square, for its caches.
fn choose_group(range: &Geometry, info: &Info) -> [usize; 3] {
    let limit = 1 << GROUP_SIZE.min(info.max_group_size).ilog2();
    let most = |axis: usize| match range.dimensions {
        1 if axis == 2 => info.max_group_extent[axis],
        _ => range.size[axis].min(limit).next_power_of_two().min(info.max_group_extent[axis]),
    };
    let row = most(2).min(if info.kind == DeviceKind::Cpu { limit } else { limit.min(32) });
    let y = most(1).min(limit / row);
    let z = most(0).min(limit / (row * y));
    [z, y, most(2).min(limit / (y * z))]
}

/// Whether a range is [small](Variant::is_small). A work-group that the runtime chooses may shrink.
fn is_small(range: &Geometry, info: &Info) -> bool {
    let groups = range.groups(range.group.unwrap_or([1; 3]));
    (0..3).all(|axis| {
        range.start[axis].saturating_add(range.size[axis]) <= SMALL
            && groups[axis] <= info.max_groups[axis]
    })
}

pub(super) fn check_group(range: &Geometry, info: &Info) -> Result<(), String> {
    let Some(group) = range.group else { return Ok(()) };
    let shape = shown(&group, range.dimensions);
    if group.contains(&0) {
        return Err(format!("a work-group of {shape:?} is empty"));
    }
    if (0..3).any(|axis| group[axis] > info.max_group_extent[axis])
        || group.iter().product::<usize>() > info.max_group_size
    {
        let (size, extents) =
            (info.max_group_size, shown(&info.max_group_extent, range.dimensions));
        return Err(format!(
            "a work-group of {shape:?} is too large: the limits are {size} work-items, within {extents:?}"
        ));
    }
    Ok(())
}

impl Command<'_> {
    /// Runs a kernel over a range, compiling it first if this is its first launch of that form.
    ///
    /// # Safety
    ///
    /// The arguments are those of the kernel's parameters, and the views that it may write are
    /// [exclusive](crate::View) and disjoint from all others.
    pub unsafe fn launch(
        &self,
        range: Geometry,
        call: Call<'_>,
        indirect: &[Indirect<'_>],
    ) -> Result<Event> {
        let (device, stream) = (&self.queue.device, self.queue.stream);
        let indirect = indirect.iter().map(|array| array.on(device));
        plan(self.queue, range, call, indirect, &mut Vec::new(), |work, operands| {
            self.submit_fusible((Some(device), stream), work, operands)
        })?
    }
}

impl Queue {
    /// Checks a launch, and compiles its kernel, without running it.
    pub fn prepare(&self, range: Geometry, call: &Call<'_>) -> Result<()> {
        self.program(range, call).map(drop)
    }

    /// The kernel of a checked launch, and its range in the form that the rest relies on.
    fn program(&self, range: Geometry, call: &Call<'_>) -> Result<(Arc<Program>, Geometry)> {
        let (device, info) = (&self.device, self.device.info());
        check_group(&range, info).and_then(|()| call.check(&range, device)).map_err(|problem| {
            device.refuse_launch(ErrorKind::InvalidArgument, call.entry.name, &problem)
        })?;
        // The other extents of an empty range may be too large to multiply.
        let range =
            Geometry { size: if range.size.contains(&0) { [0; 3] } else { range.size }, ..range };
        let is_gpu = info.kind == DeviceKind::Gpu && !info.runs_rust;
        let may_bundle = is_gpu
            && range.dimensions == 1
            && range.group.is_none()
            // A range that leaves part of the device idle is better spread out.
            && range.size[2] >= info.compute_units * GROUP_SIZE
            && call.arrays.iter().all(|array| array.allows_wide_access());
        let variant = Variant {
            is_small: is_small(&range, info),
            may_bundle,
            dimensions: range.dimensions,
            group: range.group.unwrap_or_else(|| choose_group(&range, info)),
            may_shrink: range.group.is_none(),
            forms: call.arrays.iter().map(|array| array.form()).collect(),
        };
        let program = program_for(device, call.entry, variant, &(&range, call))?;
        check_strides(&program.kernel, &range, call.entry).map_err(|problem| {
            device.refuse_launch(ErrorKind::InvalidArgument, call.entry.name, &problem)
        })?;
        prepare_stream(device, self.stream, false, program.prints).map(|()| (program, range))
    }
}

/// Checks a launch, and calls `then` with its work and its operands. Its partial results go in
/// `scratch`, which launches that run one after another can share.
pub(super) fn plan<'a, R>(
    queue: &Arc<Queue>,
    range: Geometry,
    call: Call<'_>,
    indirect: impl Iterator<Item = Operand<'a>> + Clone,
    scratch: &mut Vec<Buffer>,
    then: impl FnOnce(Work, &[Operand<'_>]) -> R,
) -> Result<R> {
    let (device, info) = (&queue.device, queue.device.info());
    indirect.clone().try_for_each(|array| check_device(array.view, device)).map_err(|problem| {
        let problem = format!("a declared array {problem}");
        device.refuse_launch(ErrorKind::InvalidArgument, call.entry.name, &problem)
    })?;
    let (program, range) = queue.program(range, &call)?;
    let mut group = program.kernel.group;
    group[2] *= program.kernel.bundle;

    let groups = range.groups(group).iter().product::<usize>();
    let partials = groups.clamp(1, PARTIALS.min(info.max_groups[2]));
    let mut reductions = 0;
    for array in &call.arrays {
        let Source::Partials(each) = array.source else { continue };
        let fits = |own: View<'_>| {
            own.bytes() == each.size() * partials && own.is_aligned_to(each.align())
        };
        if !scratch.get(reductions).is_some_and(|own| fits(own.view())) {
            scratch.truncate(reductions);
            scratch.push(Buffer::new(queue, Kind::Device, each.size() * partials, each.align())?);
        }
        reductions += 1;
    }

    let tables = Command::new(queue, &[], None).tables(&program, &call.values)?;
    let mut arrays = SmallVec::<[ArrayValue; 4]>::new();
    let (mut operands, mut numbers) =
        (SmallVec::<[Operand<'_>; 6]>::new(), SmallVec::<[_; 4]>::new());
    let mut unused = scratch.iter().map(Buffer::view);
    for (number, array) in call.arrays.iter().enumerate() {
        let (len, shape) = (array.len, array.shape.map(|s| s.1));
        arrays.push(ArrayValue { len, shape, ..ArrayValue::default() });
        let (view, access) = match (array.source, array.role) {
            (Source::Local, _) => continue,
            (Source::Partials(_), _) => (unused.next(), Access::Overwrite),
            (
                Source::View(view),
                Role::Read | Role::Span(_) | Role::Element { mutable: false, .. },
            ) => (Some(view), Access::Read),
            (Source::View(view), role)
                if matches!(role, Role::Result | Role::Replaced)
                    || program.kernel.stores_first[number] =>
            {
                (Some(view), Access::Store)
            }
            (Source::View(view), _) => (Some(view), Access::Update),
        };
        if let Some(view) = view.filter(|view| view.bytes() > 0) {
            operands.push(Operand::on(device, view, access));
            numbers.push(number);
            if !access.needs_contents() {
                arrays[number].replaced_bytes = view.bytes();
            }
        }
    }
    for table in &tables {
        operands.push(Operand { borrowed: false, ..Operand::home(table.view(), Access::Read) });
        numbers.push(arrays.len());
        arrays.push(ArrayValue::default());
    }
    indirect.filter(|array| array.view.bytes() > 0).for_each(|array| operands.push(array));
    if groups == 0 && reductions == 0 {
        return Ok(then(Work::Marker(call.entry.name), &operands));
    }

    let has_span = call.arrays.iter().any(|array| matches!(array.role, Role::Span(_)));
    let reach = call.arrays.iter().map(|array| match array.role {
        Role::Element { .. } => Reach::Own,
        Role::Span(span) => Reach::Span(span),
        Role::Replaced if has_span => Reach::Total,
        _ => Reach::Any,
    });
    let arguments = Arguments {
        geometry: range,
        group,
        first_group: [0; 3],
        stage: (reductions > 0).then_some(Stage { partials, finishing: false }),
        arrays,
        values: call.values,
        fault: 0,
        print: 0,
        step: 0,
    };
    let launch = Launch {
        can_fault: info.runs_rust || program.kernel.can_fault,
        follows_pointers: program.kernel.follows_pointers || operands.len() > numbers.len(),
        prints: program.prints,
        program,
        arguments,
        max_groups: info.max_groups,
        operands: numbers,
        reach: reach.collect(),
    };
    Ok(then(Work::Launch(launch), &operands))
}
