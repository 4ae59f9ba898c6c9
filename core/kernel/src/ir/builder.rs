//! Writes IR. It takes `&self` throughout, so that calls can nest as expressions do.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::Arc;

use super::{
    Block, Bounds, Contents, Declaration, Definition, Input, Label, Line, Op, Region, Scalar, Site,
    Space, Statement, Table, Type, Value, Variable,
};

#[derive(Default)]
pub(crate) struct Builder {
    pub(crate) values: RefCell<Vec<Definition>>,
    pub(crate) variables: RefCell<Vec<Declaration>>,
    pub(crate) sites: RefCell<Vec<Site>>,
    /// The line that is being translated.
    pub(crate) line: Cell<Line>,
    /// The first line that made one pointer stand for memory in two spaces.
    pub(crate) conflict: Cell<Option<Line>>,
    /// The loops that are known to end soon, whatever the values are.
    pub(crate) short_loops: RefCell<Vec<Label>>,
    /// The conditions of the checks that were dropped because they always hold.
    pub(crate) proved: RefCell<HashSet<Value>>,
    /// The inputs that point to what the kernel may only read.
    pub(crate) read_only: RefCell<Vec<Value>>,
    pub(crate) prints: RefCell<Vec<crate::print::Site>>,
    pub(crate) tables: RefCell<Vec<Table>>,
    /// The values that the source may make a stride of, each with its line.
    pub(crate) strides: RefCell<Vec<(Value, Stride, Line)>>,
    regions: RefCell<Vec<RegionState>>,
    inputs: RefCell<Vec<(Input, Value)>>,
    constants: RefCell<Vec<Value>>,
    labels: Cell<usize>,
    /// The block that is being written.
    current: RefCell<Block>,
}

/// What a value has to do with the stride of a loop. A number is an axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stride {
    GlobalSize(usize),
    LocalSize(usize),
    GroupCount(usize),
    /// The distance that an iterator has come, by its steps.
    Steps,
}

/// Regions merge as pointers are stored, which also settles each pointer's space.
#[derive(Clone, Copy)]
struct RegionState {
    merged_into: Option<Region>,
    space: Option<Space>,
    /// Whether other work-items may write it.
    shared: bool,
}

impl Builder {
    pub(crate) fn definition(&self, value: Value) -> Definition {
        self.values.borrow()[value.0].clone()
    }

    pub(crate) fn ty(&self, value: Value) -> Type {
        self.values.borrow()[value.0].ty.clone()
    }

    pub(crate) fn scalar(&self, value: Value) -> Scalar {
        self.values.borrow()[value.0].ty.as_input()
    }

    /// The bits of a constant scalar.
    pub(crate) fn known(&self, value: Value) -> Option<u64> {
        if let Op::Constant(bits) = self.values.borrow()[value.0].op { Some(bits) } else { None }
    }

    /// Gives a value the user's name for it, unless it has one.
    pub(crate) fn name(&self, value: Value, name: &str) -> Value {
        self.values.borrow_mut()[value.0].name.get_or_insert_with(|| name.into());
        value
    }

    pub(crate) fn emit(&self, statement: Statement) {
        self.current.borrow_mut().push(statement);
    }

    pub(crate) fn define(&self, ty: impl Into<Type>, op: Op, operands: &[Value]) -> Value {
        let value = Value(self.values.borrow().len());
        let definition = Definition { ty: ty.into(), op, operands: operands.to_vec(), name: None };
        self.values.borrow_mut().push(definition);
        if !op.is_ambient() {
            self.emit(Statement::Let(value));
        }
        value
    }

    /// Computes `value` here, as a copy of `replacement`.
    pub(crate) fn redefine(&self, value: Value, replacement: Value) {
        let definition = &mut self.values.borrow_mut()[value.0];
        (definition.op, definition.operands) = (Op::Uniform(super::Level::Item), vec![replacement]);
        self.emit(Statement::Let(value));
    }

    pub(crate) fn input(&self, input: Input, ty: impl Into<Type>, name: &str) -> Value {
        let known = self.inputs.borrow().iter().find(|(known, _)| *known == input).copied();
        known.map(|(_, value)| value).unwrap_or_else(|| {
            let value = self.name(self.define(ty, Op::Input(input), &[]), name);
            self.inputs.borrow_mut().push((input, value));
            value
        })
    }

    pub(crate) fn region(&self, space: Option<Space>, shared: bool) -> Region {
        let mut regions = self.regions.borrow_mut();
        regions.push(RegionState { merged_into: None, space, shared });
        Region(regions.len() - 1)
    }

    fn root(&self, mut region: Region) -> Region {
        while let Some(next) = self.regions.borrow()[region.0].merged_into {
            region = next;
        }
        region
    }

    /// The region that a pointer points into, as merged so far, and the type there.
    pub(crate) fn target(&self, pointer: Value) -> (Region, Type) {
        match self.ty(pointer) {
            Type::Pointer(region, target) => (self.root(region), (*target).clone()),
            other => unreachable!("{other:?} is not a pointer"),
        }
    }

    pub(crate) fn is_shared(&self, region: Region) -> bool {
        self.regions.borrow()[self.root(region).0].shared
    }

    /// The space of every region. One that only null pointers have may be in any.
    pub(crate) fn spaces(&self) -> Vec<Space> {
        let regions = self.regions.borrow();
        (0..regions.len())
            .map(|i| regions[self.root(Region(i)).0].space.unwrap_or(Space::Global))
            .collect()
    }

    /// Says that all that is in a region is in this space now.
    pub(crate) fn relocate(&self, region: Region, space: Space) {
        let root = self.root(region);
        self.regions.borrow_mut()[root.0].space = Some(space);
    }

    /// Merges the regions of two types that are otherwise the same.
    pub(crate) fn unify(&self, a: &Type, b: &Type) {
        match (a, b) {
            (Type::Array(a, _), Type::Array(b, _)) => self.unify(a, b),
            (Type::Pointer(left, a), Type::Pointer(right, b)) => {
                let (left, right) = (self.root(*left), self.root(*right));
                if left != right {
                    let mut regions = self.regions.borrow_mut();
                    let merged = regions[right.0];
                    regions[right.0].merged_into = Some(left);
                    let kept = &mut regions[left.0];
                    if kept.space.zip(merged.space).is_some_and(|(a, b)| a != b) {
                        self.conflict.set(self.conflict.get().or(Some(self.line.get())));
                    }
                    kept.space = kept.space.or(merged.space);
                    kept.shared |= merged.shared;
                }
                self.unify(a, b);
            }
            _ => {}
        }
    }

    /// A pointer to a table of this type, which follows `arrays` array arguments.
    pub(crate) fn table(&self, name: &str, ty: &Type, contents: Contents, arrays: usize) -> Value {
        let (table, mut tables) =
            (Table { contents, alignment: ty.alignment() }, self.tables.borrow_mut());
        let number = tables.iter().position(|known| *known == table).unwrap_or(tables.len());
        if number == tables.len() {
            tables.push(table);
        }
        let pointer = Type::Pointer(self.region(Some(Space::Global), false), ty.clone().into());
        self.input(Input::Table(arrays + number), pointer, name)
    }

    /// A pointer to a constant with these bits. Those that are equal share one variable.
    pub(crate) fn constant_table(&self, name: &str, ty: &Type, bits: Vec<u64>) -> Value {
        let is_equal = |&known: &Value| {
            let Op::Address(variable) = self.definition(known).op else { return false };
            let known = &self.variables.borrow()[variable.0];
            known.ty == *ty && known.contents == bits
        };
        let known = self.constants.borrow().iter().copied().find(is_equal);
        known.unwrap_or_else(|| {
            let new = self.declare(name, ty.clone(), Space::Constant, bits);
            self.constants.borrow_mut().push(new);
            new
        })
    }

    /// A pointer to a new variable.
    pub(crate) fn declare(&self, name: &str, ty: Type, space: Space, contents: Vec<u64>) -> Value {
        let pointer =
            Type::Pointer(self.region(Some(space), space == Space::Local), Arc::new(ty.clone()));
        let mut variables = self.variables.borrow_mut();
        variables.push(Declaration { name: name.into(), ty, space, contents });
        self.define(pointer, Op::Address(Variable(variables.len() - 1)), &[])
    }

    /// A pointer to a new private variable.
    pub(crate) fn variable(&self, name: &str, ty: impl Into<Type>) -> Value {
        self.declare(name, ty.into(), Space::Private, Vec::new())
    }

    /// A pointer to a new private variable that holds `value`.
    pub(crate) fn variable_with(&self, name: &str, value: Value) -> Value {
        let variable = self.variable(name, self.ty(value));
        self.store(variable, value);
        variable
    }

    pub(crate) fn load(&self, pointer: Value) -> Value {
        self.define(self.target(pointer).1, Op::Load { volatile: false }, &[pointer])
    }

    pub(crate) fn store(&self, pointer: Value, value: Value) {
        self.unify(&self.target(pointer).1, &self.ty(value));
        self.emit(Statement::Store(pointer, value));
    }

    /// A pointer to an element or a field.
    pub(crate) fn part(&self, pointer: Value, index: usize) -> Value {
        let (region, target) = self.target(pointer);
        self.define(
            Type::Pointer(region, Arc::new(target.part(index).clone())),
            Op::Part(index),
            &[pointer],
        )
    }

    /// A pointer moved on by `count` values.
    pub(crate) fn offset(&self, pointer: Value, count: Value, bounds: Bounds) -> Value {
        let mut operands = vec![pointer, count];
        if let Bounds::Checked(valid) | Bounds::CheckedAxes(valid) | Bounds::Tested(valid) = bounds
        {
            operands.extend((self.known(valid) != Some(1)).then_some(valid));
        }
        self.define(self.ty(pointer), Op::Offset(bounds), &operands)
    }

    pub(crate) fn aggregate(&self, ty: Type, parts: &[Value]) -> Value {
        parts.iter().enumerate().for_each(|(i, &part)| self.unify(ty.part(i), &self.ty(part)));
        self.define(ty, Op::Aggregate, parts)
    }

    pub(crate) fn extract(&self, whole: Value, index: usize) -> Value {
        match self.definition(whole) {
            Definition { op: Op::Aggregate, operands, .. } => operands[index],
            Definition { ty, .. } => {
                self.define(ty.part(index).clone(), Op::Extract(index), &[whole])
            }
        }
    }

    /// A value of `ty` whose scalars, in order, are what `scalar` returns.
    pub(crate) fn assemble(&self, ty: &Type, scalar: &mut impl FnMut(Scalar) -> Value) -> Value {
        if let Type::Scalar(ty) = ty {
            return scalar(*ty);
        }
        let parts: Vec<_> = (0..ty.parts()).map(|i| self.assemble(ty.part(i), scalar)).collect();
        self.aggregate(ty.clone(), &parts)
    }

    pub(crate) fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.unify(&self.ty(then), &self.ty(otherwise));
        match self.known(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None => self.define(self.ty(then), Op::Select, &[condition, then, otherwise]),
        }
    }

    pub(crate) fn site(&self, message: &'static str) -> usize {
        let mut sites = self.sites.borrow_mut();
        sites.push(Site {
            line: self.line.get(),
            message,
            has_details: false,
            reads_variables: false,
        });
        sites.len() - 1
    }

    /// Faults unless `ok`. The code that follows has to be harmless even then.
    pub(crate) fn check(&self, ok: Value, message: &'static str, details: &[Value]) {
        if self.known(ok) != Some(1) {
            let site = self.site(message);
            self.sites.borrow_mut()[site].has_details = !details.is_empty();
            self.emit(Statement::Check { ok, site, details: details.to_vec() });
        }
    }

    pub(crate) fn label(&self) -> Label {
        Label(self.labels.replace(self.labels.get() + 1))
    }

    /// The statements that `write` emits, and its result.
    pub(crate) fn capture<T>(&self, write: impl FnOnce() -> T) -> (Block, T) {
        let outer = self.current.take();
        let result = write();
        (self.current.replace(outer), result)
    }

    /// Emits what `write` does, to run only if `condition` holds.
    pub(crate) fn when<T>(&self, condition: Value, write: impl FnOnce() -> T) -> T {
        let (then, result) = self.capture(write);
        self.emit(Statement::If(condition, then, Vec::new()));
        result
    }

    pub(crate) fn break_if(&self, condition: Value, label: Label) {
        if self.known(condition) != Some(0) {
            self.when(condition, || self.emit(Statement::Break(label)));
        }
    }

    /// Emits what `write` does as the body of a loop, whose label it is given.
    pub(crate) fn repeat<T>(&self, write: impl FnOnce(Label) -> T) -> T {
        let label = self.label();
        let (body, result) = self.capture(|| write(label));
        self.emit(Statement::Loop(label, body));
        result
    }

    /// Notes that a loop is short, if it counts between these values and both are known.
    pub(crate) fn bound_loop(&self, label: Label, start: Value, end: Value) {
        let known = |value| self.known(value).map(|bits| self.scalar(value).integer(bits));
        if known(start).zip(known(end)).is_some_and(|(start, end)| end - start <= 1 << 16) {
            self.short_loops.borrow_mut().push(label);
        }
    }

    /// Emits a loop over `start..end` in steps of `step`, which cannot overflow.
    pub(crate) fn count<T>(
        &self,
        [start, end, step]: [Value; 3],
        write: impl FnOnce(Value) -> T,
    ) -> T {
        let counter = self.variable_with("index", start);
        self.repeat(|label| {
            self.bound_loop(label, start, end);
            let index = self.load(counter);
            self.break_if(self.ge(index, end), label);
            self.store(counter, self.add(index, step));
            write(index)
        })
    }
}
