//! What a work-item receives for each parameter of its kernel.

use std::array::from_fn;

use usm_ir::{Bounds, Builder, Contents, Input, Scalar, Space, Type, Value};
use usm_language::launch::Form;
use usm_language::twin::{Parameter, Record, Ty, accumulator_of};

use super::entry::KernelFrame;
use super::reduction::{Reduction, widened};
use super::{Flow, Lowerer, Place, Position, Val};

/// OpenCL promises 128 arguments, and half of those are left for the arrays and the range.
const DIRECT_VALUES: usize = 64;

/// The place of a point among all in a box, counted row by row.
pub(super) fn linear(b: &Builder, at: [Value; 3], shape: [Value; 3]) -> Value {
    (0..3).fold(b.size(0), |sum, axis| b.add(b.mul(sum, shape[axis]), at[axis]))
}

impl KernelFrame<'_> {
    /// Which of the launch's arrays the next array argument is.
    fn upcoming(&self) -> usize {
        self.link.map_or(self.next_array, |link| link.operands[self.next_array].array())
    }

    /// A pointer to the first element of one of the launch's arrays in global memory.
    pub(super) fn start_of(&self, array: usize, ty: &Type, shared: bool, name: &str) -> Value {
        let region = self.b.region(Some(Space::Global), shared);
        self.b.input(Input::Array(array), Type::Pointer(region, ty.clone().into()), name)
    }

    /// Notes that an array is only read, unless another link writes it.
    pub(super) fn note_read_only(&self, array: usize, start: Value) {
        let is_written = self.code.chain().is_some_and(|chain| chain.writes(array));
        self.b.read_only.borrow_mut().extend((!is_written).then_some(start));
    }

    /// The number of the next array argument, and a pointer to its first element.
    fn array(&mut self, ty: &Type, shared: bool, name: &str) -> (usize, Value) {
        let (b, array) = (self.b, self.upcoming());
        self.next_array += 1;
        (
            array,
            match self.variant.forms[array] {
                Form::Local(len) => b.part(
                    b.declare(name, ty.clone().array(len.max(1)), Space::Local, Vec::new()),
                    0,
                ),
                _ => self.start_of(array, ty, shared, name),
            },
        )
    }

    fn slice(&mut self, element: Ty, name: &str) -> Val {
        let (Ty::Plain(ty) | Ty::Cell(ty)) = &element else { unreachable!("arrays hold data") };
        let (array, start) = self.array(ty, matches!(element, Ty::Cell(_)), name);
        if let Ty::Plain(_) = element {
            self.note_read_only(array, start);
        }
        let len = match self.variant.forms[array] {
            Form::Local(len) => self.b.size(len),
            _ => self.b.input(Input::Len(array), Scalar::U64, &format!("{name}_len")),
        };
        Val { ty: element.slice().reference(), leaves: vec![start, len] }
    }

    /// A by-value argument: as the driver's arguments while there is room, and else as a table.
    pub(super) fn by_value(&mut self, ty: &Type, name: &str) -> Value {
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
    pub(super) fn argument(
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
        let linear = |at, shape| linear(b, at, shape);
        let plain = |ty: &Type| Ty::Plain(ty.clone());
        Ok(match parameter {
            Parameter::Value(ty) if ty.bytes() == 0 => lowerer.array(&[])?,
            Parameter::Value(ty) => lowerer.plain(self.by_value(ty, name)),
            Parameter::Element { ty, optional, .. }
                if let Some(own) = self.placed[self.upcoming()] =>
            {
                self.next_array += 1;
                let reference = Val { ty: plain(ty).reference(), leaves: vec![own] };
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
                if !mutable {
                    self.note_read_only(array, start);
                }
                let pointer = b.offset(
                    start,
                    place,
                    if *optional { Bounds::Tested(valid) } else { Bounds::Launch },
                );
                if *mutable && !is_grid && self.link.is_none() {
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
                    (3 - dimensions..3).map(|axis| extent(self.upcoming(), axis)).collect();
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
