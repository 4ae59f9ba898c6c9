//! The frame around a kernel's body: which work-items a thread runs, and where each is.

use std::array::from_fn;

use super::bundle::Bundle;
use super::chain::{Element, elements};
use super::holes::Knowledge;
use super::reduction::{Reduction, reduces};
use super::{Flow, Instance, Lowerer, Position, Stop, reached};
use crate::analysis::first_store::stores_first;
use crate::analysis::strides::find_strides;
use crate::analysis::uniformity::has_meetings;
use crate::team::Team;
use crate::{Refusal, Request};
use usm_ir::{
    Block, Bounds, Builder, Features, Input, Label, Line, Op, Scalar, Space, Statement, Type,
    Value, walk,
};
use usm_language::chain::{Code, Link};
use usm_language::launch::{Entry, Variant};
use usm_syntax::Pattern;

/// What the lowering has found out about a kernel as a whole.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub(crate) team: Team,
    /// How many work-items each member of a work-group runs.
    pub(crate) bundle: usize,
    /// The part of the range that each of the driver's work-groups covers, unless it takes many turns.
    pub(crate) group_extent: Option<[usize; 3]>,
    /// Whether a work-item carries on after a fault, since others may be waiting for it.
    pub(crate) carries_on: bool,
    pub(crate) strides: [Option<Line>; 3],
    pub(crate) stores_first: Vec<bool>,
    /// The items whose kernel has `fp_contract`.
    pub(crate) contracted: Vec<Label>,
}

/// Refuses what Rust allows, and the memories of a device do not.
fn check_spaces(builder: &Builder, body: &[Statement]) -> Result<(), Refusal> {
    if let Some(at) = builder.conflict.get() {
        let reason = "one reference may point into two of private, local, global and constant \
                      memory here; choose between the values instead";
        return Err(Refusal::new(reason, at));
    }
    let (spaces, mut writes_constant) = (builder.spaces(), false);
    walk(body, &mut |statement| {
        writes_constant |= matches!(statement, Statement::Store(to, _) if spaces[builder.target(*to).0.0] == Space::Constant);
    });
    if writes_constant {
        let reason = "this kernel changes a constant table; copy it into a `let mut` first";
        return Err(Refusal::new(reason, builder.line.get()));
    }
    Ok(())
}

/// Writes the IR of a kernel, in as many attempts as it takes to [learn its types](super::holes).
pub(crate) fn lower(
    request: &Request<'_>,
    bundle: Option<&Bundle>,
) -> Result<(Builder, Block, Frame), Refusal> {
    let knowledge = Knowledge::new();
    loop {
        let builder = Builder::default();
        match attempt(&builder, &knowledge, request, bundle) {
            Ok((body, frame)) => return Ok((builder, body, frame)),
            Err(Stop::Refused(refusal)) => return Err(refusal),
            Err(_) => knowledge.start_again(),
        }
    }
}

fn attempt(
    builder: &Builder,
    knowledge: &Knowledge,
    &Request { code, variant, features, .. }: &Request<'_>,
    bundle: Option<&Bundle>,
) -> Flow<(Block, Frame)> {
    let entry = code.entry();
    let Instance { function, definition, .. } = Instance::of((entry.twin)());
    builder.line.set(Line { file: function.file, number: definition.line });

    let team = Team::new(variant.group, entry.options.sub_group_size, features);
    let mut frame = KernelFrame {
        b: builder,
        knowledge,
        code,
        entry,
        link: None,
        own_elements: elements(code)
            .map_err(|reason| Stop::Refused(Refusal::new(reason, builder.line.get())))?,
        contracted: Vec::new(),
        variant,
        team,
        features,
        bundle,
        placed: vec![None; variant.forms.len()],
        is_bundle_full: false,
        next_array: 0,
        next_value: 0,
        direct_values: 0,
        strides: [None; 3],
        carries_on: false,
        reductions: Vec::new(),
        stores_first: vec![false; variant.forms.len()],
        elements: Vec::new(),
    };
    let (body, flow) = builder.capture(|| frame.whole_kernel());
    reached(flow)?;
    let KernelFrame { stores_first, strides, carries_on, reductions, contracted, .. } = frame;
    let (bundle, [z, y, x]) = (bundle.map_or(1, |bundle| bundle.items), team.group);
    let group_extent = reductions.is_empty().then_some([z, y, x * bundle]);
    Ok((body, Frame { team, bundle, group_extent, carries_on, strides, stores_first, contracted }))
}

pub(super) struct KernelFrame<'a> {
    pub(super) b: &'a Builder,
    knowledge: &'a Knowledge,
    pub(super) code: &'a Code,
    /// The kernel, or the last of a chain.
    pub(super) entry: &'a Entry,
    /// The link that is being lowered, in a chain.
    pub(super) link: Option<&'a Link>,
    /// For each array of which a work-item has just its own element, what that is.
    pub(super) own_elements: Vec<Option<Element>>,
    contracted: Vec<Label>,
    pub(super) variant: &'a Variant,
    pub(super) team: Team,
    features: Features,
    bundle: Option<&'a Bundle>,
    /// A pointer to the current work-item's element of each array that is bundled, or a temporary.
    pub(super) placed: Vec<Option<Value>>,
    pub(super) is_bundle_full: bool,
    pub(super) next_array: usize,
    pub(super) next_value: usize,
    /// How many scalars of the by-value arguments are arguments of the driver's.
    pub(super) direct_values: usize,
    strides: [Option<Line>; 3],
    carries_on: bool,
    pub(super) reductions: Vec<Reduction>,
    stores_first: Vec<bool>,
    /// The array and the pointer of each `&mut T` that covers its whole array.
    pub(super) elements: Vec<(usize, Value)>,
}

/// Calls `visit` with the pointers to each scalar of values of one type.
pub(super) fn for_each_scalar<const N: usize>(
    b: &Builder,
    pointers: [Value; N],
    visit: &impl Fn([Value; N]),
) {
    match b.target(pointers[0]).1 {
        Type::Array(_, len) => b.count([0, len, 1].map(|n| b.size(n)), |index| {
            for_each_scalar(
                b,
                pointers.map(|array| b.offset(b.part(array, 0), index, Bounds::Counted)),
                visit,
            );
        }),
        _ => visit(pointers),
    }
}

impl KernelFrame<'_> {
    pub(super) fn size(&self, axis: usize) -> Value {
        self.per_axis(axis, Input::Size(axis), 1, "size")
    }

    /// An input, or `unused` along an axis that the range does not have.
    fn per_axis(&self, axis: usize, input: Input, unused: usize, name: &str) -> Value {
        if axis + self.variant.dimensions < 3 {
            self.b.size(unused)
        } else {
            self.b.input(input, Scalar::U64, name)
        }
    }

    fn whole_kernel(&mut self) -> Flow<()> {
        let b = self.b;
        if (self.entry.parameters)().iter().any(reduces) {
            return self.reducing();
        }
        let own = |axis| b.define(Scalar::U64, Op::GroupId(axis), &[]);
        let group_id = from_fn(|axis| match axis + self.variant.dimensions < 3 {
            true => b.size(0),
            false if self.variant.is_small => own(axis),
            false => b.add(own(axis), b.input(Input::FirstGroup(axis), Scalar::U64, "first_group")),
        });
        match self.bundle {
            Some(bundle) => self.bundled(bundle, group_id),
            None => self.work_item(group_id, self.index(group_id)),
        }
    }

    /// Where this member of the work-group with that id is, counted from zero.
    pub(super) fn index(&self, group_id: [Value; 3]) -> [Value; 3] {
        let (b, team) = (self.b, self.team);
        let first = |axis: usize| b.mul(group_id[axis], b.size(team.group[axis]));
        from_fn(|axis| b.name(b.add(first(axis), team.local_id(b, axis)), "index"))
    }

    /// The code of one work-item of the range.
    pub(super) fn work_item(&mut self, group_id: [Value; 3], index: [Value; 3]) -> Flow<()> {
        let (b, team) = (self.b, self.team);
        self.direct_values = 0;
        let size = from_fn(|axis| self.size(axis));
        let id =
            from_fn(|axis| b.add(index[axis], self.per_axis(axis, Input::Start(axis), 0, "start")));
        let unknown = if self.is_bundle_full { 0..0 } else { 0..3 };
        let is_inside = |axis: usize| match self.features.is_serial {
            // In this form a driver shortens its loop. In the other it masks every vector store, which
            // can halve the speed. No work-group starts beyond the range.
            true => {
                let first = b.mul(group_id[axis], b.size(team.group[axis]));
                b.lt(team.local_id(b, axis), b.sub(size[axis], first))
            }
            false => b.lt(index[axis], size[axis]),
        };
        let in_range = unknown.fold(b.boolean(true), |all, axis| b.and(all, is_inside(axis)));

        let (position, waits) = (Position { index, id, size, group_id }, self.entry.options.waits);
        let valid = if waits { in_range } else { b.boolean(true) };
        let (items, flow) = b.capture(|| match self.code {
            Code::Chain(chain) => self.chained(chain, position, valid),
            &Code::Kernel(entry) => {
                (self.next_array, self.next_value) = (0, 0);
                self.item(entry, position, valid).map(|(item, _)| b.emit(item))
            }
        });
        flow?;
        if waits || self.is_bundle_full {
            items.into_iter().for_each(|item| b.emit(item));
        } else {
            b.emit(Statement::If(in_range, items, Vec::new()));
        }
        Ok(())
    }

    /// One call of a kernel, and the [visits](super::chain) in it. `valid` says whether the work-item
    /// is in the range.
    pub(super) fn item(
        &mut self,
        entry: &Entry,
        position: Position,
        valid: Value,
    ) -> Flow<(Statement, Vec<Value>)> {
        let (b, function) = (self.b, (entry.twin)());
        let definition = &Instance::of(function).definition;
        b.line.set(Line { file: function.file, number: definition.line });
        let team = Team::new(self.team.group, entry.options.sub_group_size, self.features);
        let mut lowerer = Lowerer::new(b, team, self.features, position, self.knowledge);
        lowerer.has_padding = entry.options.waits;
        let (body, flow) = b.capture(|| {
            let mut arguments = Vec::new();
            for (parameter, (pattern, _)) in (entry.parameters)().iter().zip(&definition.parameters)
            {
                arguments.push(self.argument(&lowerer, parameter, name_of(pattern), valid)?);
            }
            reached(lowerer.inline(function, arguments))
        });
        flow?;
        check_spaces(b, &body).map_err(Stop::Refused)?;
        if entry.needs_groups && self.link.is_none() {
            self.strides = find_strides(b, &body, entry.options.waits, self.variant.dimensions);
        }
        for &(array, element) in &self.elements {
            self.stores_first[array] = stores_first(b, &body, element);
        }

        let label = b.label();
        self.contracted.extend(entry.options.fp_contract.then_some(label));
        self.carries_on |= has_meetings(b, &body);
        Ok((Statement::Item(label.into(), position.id, body), lowerer.visits))
    }
}

/// What to call a parameter.
pub(super) fn name_of(pattern: &'static Pattern) -> &'static str {
    if let Pattern::Bind { name, .. } = pattern { name } else { "argument" }
}
