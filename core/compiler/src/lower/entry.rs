//! The frame around a kernel's body: its position and its parameters.

use std::array::from_fn;

use super::bundle::Bundle;
use super::holes::Knowledge;
use super::reduction::{Reduction, reduces, widened};
use super::{Flow, Instance, Lowerer, Place, Position, Stop, Val, reached};
use crate::analysis::first_store::stores_first;
use crate::analysis::strides::find_strides;
use crate::analysis::uniformity::meeting;
use crate::passes::Team;
use crate::{Refusal, Request};
use usm_ir::{
    Block, Bounds, Builder, Contents, Features, Input, Line, Op, Scalar, Space, Statement, Type,
    Value, walk,
};
use usm_language::launch::{Entry, Form, Variant};
use usm_language::twin::{Parameter, Record, Ty, accumulator_of};
use usm_syntax::Pattern;

/// OpenCL promises 128 arguments, and half of those are left for the arrays and the range.
const DIRECT_VALUES: usize = 64;

/// What the lowering has found out about a kernel as a whole.
#[derive(Clone)]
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
    &Request { entry, variant, features, .. }: &Request<'_>,
    bundle: Option<&Bundle>,
) -> Flow<(Block, Frame)> {
    let Instance { function, definition, .. } = Instance::of((entry.twin)());
    builder.line.set(Line { file: function.file, number: definition.line });

    let team = Team::new(variant.group, entry.options.sub_group_size, features);
    let mut frame = KernelFrame {
        b: builder,
        knowledge,
        entry,
        variant,
        team,
        features,
        bundle,
        bundled_elements: Vec::new(),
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
    let KernelFrame { stores_first, strides, carries_on, reductions, .. } = frame;
    let (bundle, [z, y, x]) = (bundle.map_or(1, |bundle| bundle.items), team.group);
    let group_extent = reductions.is_empty().then_some([z, y, x * bundle]);
    Ok((body, Frame { team, bundle, group_extent, carries_on, strides, stores_first }))
}

pub(super) struct KernelFrame<'a> {
    pub(super) b: &'a Builder,
    knowledge: &'a Knowledge,
    pub(super) entry: &'a Entry,
    pub(super) variant: &'a Variant,
    pub(super) team: Team,
    features: Features,
    bundle: Option<&'a Bundle>,
    /// In a bundle, a pointer to the current work-item's element of each array.
    pub(super) bundled_elements: Vec<Value>,
    pub(super) is_bundle_full: bool,
    next_array: usize,
    next_value: usize,
    /// How many scalars of the by-value arguments are arguments of the driver's.
    direct_values: usize,
    strides: [Option<Line>; 3],
    carries_on: bool,
    pub(super) reductions: Vec<Reduction>,
    stores_first: Vec<bool>,
    /// The array and the pointer of each `&mut T` that covers its whole array.
    elements: Vec<(usize, Value)>,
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
        let (b, parameters) = (self.b, (self.entry.parameters)());
        if parameters.iter().any(reduces) {
            return self.reducing(&parameters);
        }
        let own = |axis| b.define(Scalar::U64, Op::GroupId(axis), &[]);
        let group_id = from_fn(|axis| match axis + self.variant.dimensions < 3 {
            true => b.size(0),
            false if self.variant.is_small => own(axis),
            false => b.add(own(axis), b.input(Input::FirstGroup(axis), Scalar::U64, "first_group")),
        });
        match self.bundle {
            Some(bundle) => self.bundled(bundle, &parameters, group_id),
            None => self.work_item(&parameters, group_id, self.index(group_id)),
        }
    }

    /// Where this member of the work-group with that id is, counted from zero.
    pub(super) fn index(&self, group_id: [Value; 3]) -> [Value; 3] {
        let (b, team) = (self.b, self.team);
        let first = |axis: usize| b.mul(group_id[axis], b.size(team.group[axis]));
        from_fn(|axis| b.name(b.add(first(axis), team.local_id(b, axis)), "index"))
    }

    /// The code of one work-item of the range.
    pub(super) fn work_item(
        &mut self,
        parameters: &[Parameter],
        group_id: [Value; 3],
        index: [Value; 3],
    ) -> Flow<()> {
        let (b, team, function) = (self.b, self.team, (self.entry.twin)());
        (self.next_array, self.next_value, self.direct_values) = (0, 0, 0);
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

        let position = Position { index, id, size, group_id };
        let mut lowerer = Lowerer {
            b,
            team,
            features: self.features,
            position,
            has_padding: self.entry.options.waits,
            knowledge: self.knowledge,
            offers: Default::default(),
            frames: Vec::new(),
            current: 0,
            bodies: Vec::new(),
            local_arrays: Default::default(),
            calls: 0,
        };
        let (body, flow) = b.capture(|| {
            let valid = if self.entry.options.waits { in_range } else { b.boolean(true) };
            let mut arguments = Vec::new();
            for (parameter, (pattern, _)) in
                parameters.iter().zip(&Instance::of(function).definition.parameters)
            {
                let name = if let Pattern::Bind { name, .. } = pattern { name } else { "argument" };
                arguments.push(self.argument(&lowerer, parameter, name, valid)?);
            }
            reached(lowerer.inline(function, arguments))
        });
        flow?;
        check_spaces(b, &body).map_err(Stop::Refused)?;
        if self.entry.needs_groups {
            let (waits, dimensions) = (self.entry.options.waits, self.variant.dimensions);
            self.strides = find_strides(b, &body, waits, dimensions);
        }
        for &(array, element) in &self.elements {
            self.stores_first[array] = stores_first(b, &body, element);
        }

        let item = Statement::Item(b.label().into(), id, body);
        self.carries_on |= item.contains(&|statement| meeting(b, statement).is_some());
        if self.entry.options.waits || self.is_bundle_full {
            b.emit(item);
        } else {
            b.emit(Statement::If(in_range, vec![item], Vec::new()));
        }
        Ok(())
    }

    /// The number of the next array argument, and a pointer to its first element.
    fn array(&mut self, ty: &Type, shared: bool, name: &str) -> (usize, Value) {
        let (b, array) = (self.b, self.next_array);
        self.next_array += 1;
        (
            array,
            match self.variant.forms[array] {
                Form::Local(len) => b.part(
                    b.declare(name, ty.clone().array(len.max(1)), Space::Local, Vec::new()),
                    0,
                ),
                _ => b.input(
                    Input::Array(array),
                    Type::Pointer(b.region(Some(Space::Global), shared), ty.clone().into()),
                    name,
                ),
            },
        )
    }

    fn slice(&mut self, element: Ty, name: &str) -> Val {
        let (Ty::Plain(ty) | Ty::Cell(ty)) = &element else { unreachable!("arrays hold data") };
        let (array, start) = self.array(ty, matches!(element, Ty::Cell(_)), name);
        self.b.read_only.borrow_mut().extend(matches!(element, Ty::Plain(_)).then_some(start));
        let len = match self.variant.forms[array] {
            Form::Local(len) => self.b.size(len),
            _ => self.b.input(Input::Len(array), Scalar::U64, &format!("{name}_len")),
        };
        Val { ty: element.slice().reference(), leaves: vec![start, len] }
    }

    /// A by-value argument: as the driver's arguments while there is room, and else as a table.
    fn by_value(&mut self, ty: &Type, name: &str) -> Value {
        let (b, bytes) = (self.b, self.next_value..self.next_value + ty.bytes());
        let (mut offset, scalars) = (bytes.start, ty.scalars().len());
        self.next_value = bytes.end;
        if scalars > 1 && self.direct_values + scalars > DIRECT_VALUES {
            return b.load(b.table(name, ty, Contents::Argument(bytes), self.variant.forms.len()));
        }
        self.direct_values += scalars;
        b.assemble(ty, &mut |scalar| {
            let input = Input::Value { offset };
            offset += scalar.bytes();
            // Drivers pass no `bool`.
            match scalar {
                Scalar::Bool => b.ne(b.input(input, Scalar::U8, name), b.constant(Scalar::U8, 0)),
                _ => b.input(input, scalar, name),
            }
        })
    }

    /// `valid` says whether the work-item is in the range.
    fn argument(
        &mut self,
        lowerer: &Lowerer<'_>,
        parameter: &Parameter,
        name: &str,
        valid: Value,
    ) -> Flow {
        let (b, Position { index, id, size, .. }) = (self.b, lowerer.position);
        let extent = |array, axis| {
            b.input(Input::Shape(array, axis), Scalar::U64, &format!("{name}_extent"))
        };
        let linear = |at: [Value; 3], shape: [Value; 3]| {
            (0..3).fold(b.size(0), |sum, i| b.add(b.mul(sum, shape[i]), at[i]))
        };
        let plain = |ty: &Type| Ty::Plain(ty.clone());
        Ok(match parameter {
            Parameter::Value(ty) if ty.bytes() == 0 => lowerer.array(&[])?,
            Parameter::Value(ty) => lowerer.plain(self.by_value(ty, name)),
            Parameter::Element { ty, optional, .. } if self.bundle.is_some() => {
                self.next_array += 1;
                let leaves = vec![self.bundled_elements[self.next_array - 1]];
                let reference = Val { ty: plain(ty).reference(), leaves };
                if *optional { lowerer.option(valid, reference) } else { reference }
            }
            Parameter::Element { ty, mutable, optional } => {
                let (array, start) = self.array(ty, false, name);
                let is_grid = self.variant.forms[array] == Form::Grid;
                let place = if is_grid {
                    linear(id, from_fn(|axis| extent(array, axis)))
                } else {
                    linear(index, size)
                };
                b.read_only.borrow_mut().extend((!mutable).then_some(start));
                let pointer = b.offset(
                    start,
                    place,
                    if *optional { Bounds::Tested(valid) } else { Bounds::Launch },
                );
                if *mutable && !is_grid {
                    self.elements.push((array, pointer));
                }
                let reference = Val { ty: plain(ty).reference(), leaves: vec![pointer] };
                if *optional { lowerer.option(valid, reference) } else { reference }
            }
            Parameter::Slice(ty) => self.slice(plain(ty), name),
            Parameter::Cells(ty) => self.slice(Ty::Cell(ty.clone()), name),
            Parameter::Chunk(ty) => {
                let (array, start) = self.array(ty, false, name);
                let width = extent(array, 2);
                let own = b.offset(start, b.mul(linear(index, size), width), Bounds::SubSlice);
                Val {
                    ty: plain(ty).slice().reference(),
                    leaves: vec![own, b.select(valid, width, b.size(0))],
                }
            }
            Parameter::Grid(ty, dimensions) => {
                let shape: Vec<_> =
                    (3 - dimensions..3).map(|axis| extent(self.next_array, axis)).collect();
                let shape = b.aggregate(Type::from(Scalar::U64).array(*dimensions), &shape);
                Val::record(Record::Grid, [self.slice(plain(ty), name), lowerer.plain(shape)])
            }
            Parameter::Reduction(ty, how) => {
                let own = accumulator_of(ty, *how);
                let accumulator = b.variable(name, own.clone());
                let partial = ty.map_scalars(&|scalar| widened(scalar, *how).into());
                let (result, partials) =
                    (self.array(ty, true, name).1, self.array(&partial, true, "partials").1);
                self.reductions.push(Reduction { how: *how, accumulator, result, partials });
                let place = Place::memory(plain(&own), vec![accumulator]);
                Val::record(Record::Reduction(*how), [lowerer.borrow(place)])
            }
            Parameter::LocalArray(_, 0) => lowerer.array(&[])?,
            Parameter::LocalArray(ty, len) => Val {
                ty: Ty::Cell(ty.clone()).array(*len).reference(),
                leaves: vec![b.declare(name, ty.clone().array(*len), Space::Local, Vec::new())],
            },
            Parameter::Position(ty) => Val { ty: ty.clone(), leaves: Vec::new() },
            Parameter::Record(ty, parameters) => {
                let Ty::Record(_, fields) = ty else { unreachable!("{ty:?} is not a record") };
                let mut leaves = Vec::new();
                // An enum is passed with the number of its variant.
                if let Some(shape) = ty.shape().filter(|shape| shape.is_enum) {
                    let number = self.by_value(&Scalar::U32.into(), name);
                    let tags = shape
                        .variants
                        .iter()
                        .map(|own| b.number(shape.tag(), own.discriminant))
                        .enumerate();
                    let choose = |(_, before), (index, tag)| {
                        (0, b.select(b.eq(number, b.like(number, index as i128)), tag, before))
                    };
                    leaves.extend(tags.reduce(choose).map(|(_, tag)| tag));
                }
                for (parameter, (field, _)) in parameters.iter().zip(&fields[leaves.len()..]) {
                    leaves.extend(self.argument(lowerer, parameter, field, valid)?.leaves);
                }
                Val { ty: ty.clone(), leaves }
            }
        })
    }
}
