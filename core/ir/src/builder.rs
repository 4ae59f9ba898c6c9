//! Writes IR. It takes `&self` throughout, so that calls can nest as expressions do.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use nanoserde::SerBin;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{
    Block, Bounds, Contents, Declaration, Definition, Input, Label, Line, Op, Region, Scalar, Site,
    Space, Statement, Table, Type, Value, Variable,
};

/// The most rounds of a loop that is [short](Builder::short_loops).
pub const SHORT_LOOP: usize = 1 << 16;

/// The values and variables of a kernel, which its statements name, and the block being written.
#[derive(Default)]
pub struct Builder {
    /// The definition of each value.
    pub values: RefCell<Vec<Definition>>,
    /// The declaration of each variable.
    pub variables: RefCell<Vec<Declaration>>,
    /// Where the kernel may fault, or waits.
    pub sites: RefCell<Vec<Site>>,
    /// The line that is being translated.
    pub line: Cell<Line>,
    /// The [`Site::link`] of what is being translated.
    pub link: Cell<usize>,
    /// The first line that made one pointer stand for memory in two spaces.
    pub conflict: Cell<Option<Line>>,
    /// See [`Kernel::hides_effects`](crate::Kernel::hides_effects).
    pub hides_effects: Cell<bool>,
    /// The loops that are known to end soon, whatever the values are.
    pub short_loops: RefCell<FxHashSet<Label>>,
    /// The inputs that point to what the kernel may only read.
    pub read_only: RefCell<Vec<Value>>,
    /// What it prints.
    pub prints: RefCell<Vec<crate::print::Site>>,
    /// What it reads from arrays of the runtime's own.
    pub tables: RefCell<Vec<Table>>,
    /// The values that the source may make a stride of, each with its line.
    pub strides: RefCell<Vec<(Value, Stride, Line)>>,
    regions: RefCell<Vec<RegionState>>,
    inputs: RefCell<Vec<(Input, Value)>>,
    constants: RefCell<Vec<Value>>,
    labels: Cell<usize>,
    /// The block that is being written.
    current: RefCell<Block>,
}

/// What a value has to do with the stride of a loop. A number is an axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stride {
    /// The size of the range.
    GlobalSize(usize),
    /// The size of a work-group.
    LocalSize(usize),
    /// The number of work-groups.
    GroupCount(usize),
    /// The distance that an iterator has come, by its steps.
    Steps,
}

/// Regions merge as pointers are stored, which also settles each pointer's space.
#[derive(Clone, Copy, SerBin)]
struct RegionState {
    merged_into: Option<Region>,
    space: Option<Space>,
    /// Whether other work-items may write it.
    shared: bool,
}

/// Writes all that a pass can learn from it, as a key for the cache of translations.
impl SerBin for Builder {
    fn ser_bin(&self, out: &mut Vec<u8>) {
        // Lowering is done with the conflict and the strides, and with the block.
        let Self {
            values,
            variables,
            sites,
            line,
            link,
            hides_effects,
            short_loops,
            read_only,
            prints,
            tables,
            regions,
            inputs,
            constants,
            labels,
            conflict: _,
            strides: _,
            current: _,
        } = self;
        values.borrow().ser_bin(out);
        variables.borrow().ser_bin(out);
        sites.borrow().ser_bin(out);
        tables.borrow().ser_bin(out);
        regions.borrow().ser_bin(out);
        (line.get(), link.get(), hides_effects.get(), labels.get()).ser_bin(out);
        [read_only, constants].map(|own| own.borrow().clone()).ser_bin(out);
        inputs.borrow().ser_bin(out);
        BTreeSet::from_iter(short_loops.borrow().iter().map(|label| label.0)).ser_bin(out);
        Vec::from_iter(prints.borrow().iter().map(|site| site.types.to_vec())).ser_bin(out);
    }
}

impl Builder {
    /// Every value that has been defined so far, whether or not any statement uses it.
    pub fn all_values(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.values.borrow().len()).map(Value)
    }

    /// How a value is computed.
    pub fn definition(&self, value: Value) -> Definition {
        self.values.borrow()[value.0].clone()
    }

    /// The operation of a value.
    pub fn op(&self, value: Value) -> Op {
        self.values.borrow()[value.0].op
    }

    /// The values that a value is computed from.
    pub fn operands(&self, value: Value) -> SmallVec<[Value; 3]> {
        self.values.borrow()[value.0].operands.clone()
    }

    /// The values that a statement reads as it starts, be it a `Let` or not.
    pub fn reads(&self, statement: &Statement) -> SmallVec<[Value; 3]> {
        if let Statement::Let(value) = statement {
            self.operands(*value)
        } else {
            statement.operands()
        }
    }

    /// The pointer that a statement follows, and whether it writes there.
    pub fn access(&self, statement: &Statement) -> Option<(Value, bool)> {
        match *statement {
            Statement::Store(pointer, _) => Some((pointer, true)),
            Statement::Let(value) => match &self.values.borrow()[value.0] {
                Definition { op: Op::Load { .. }, operands, .. } => Some((operands[0], false)),
                Definition { op: Op::Atomic(_), operands, .. } => Some((operands[0], true)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.values.borrow()[value.0].ty.clone()
    }

    /// The type of a scalar. A pointer counts as `U64`.
    pub fn scalar(&self, value: Value) -> Scalar {
        self.values.borrow()[value.0].ty.as_input()
    }

    /// The bits of a constant scalar.
    pub fn known(&self, value: Value) -> Option<u64> {
        if let Op::Constant(bits) = self.values.borrow()[value.0].op { Some(bits) } else { None }
    }

    /// Gives a value the user's name for it, unless it has one.
    pub fn name(&self, value: Value, name: &str) -> Value {
        self.values.borrow_mut()[value.0].name.get_or_insert_with(|| name.into());
        value
    }

    /// Appends a statement to the block that is being written.
    pub fn emit(&self, statement: Statement) {
        self.current.borrow_mut().push(statement);
    }

    /// A new value, which is computed here if it needs a statement.
    pub fn define(&self, ty: impl Into<Type>, op: Op, operands: &[Value]) -> Value {
        let value = Value(self.values.borrow().len());
        let definition = Definition { ty: ty.into(), op, operands: operands.into(), name: None };
        self.values.borrow_mut().push(definition);
        if !op.is_ambient() && op != Op::Join {
            self.emit(Statement::Let(value));
        }
        value
    }

    /// Changes how a value is computed.
    pub fn change(&self, value: Value, op: Op, operands: &[Value]) {
        let definition = &mut self.values.borrow_mut()[value.0];
        (definition.op, definition.operands) = (op, operands.into());
    }

    /// A new value with the definition of another, and no statement yet.
    pub fn duplicate(&self, value: Value) -> Value {
        let (definition, mut values) = (self.definition(value), self.values.borrow_mut());
        values.push(definition);
        Value(values.len() - 1)
    }

    /// Computes `value` here, as a copy of `replacement`.
    pub fn redefine(&self, value: Value, replacement: Value) {
        self.change(value, Op::Uniform(crate::Level::Item), &[replacement]);
        self.emit(Statement::Let(value));
    }

    /// The value of an input, which is declared if it is new.
    pub fn input(&self, input: Input, ty: impl Into<Type>, name: &str) -> Value {
        let known = self.inputs.borrow().iter().find(|(known, _)| *known == input).copied();
        known.map(|(_, value)| value).unwrap_or_else(|| {
            let value = self.name(self.define(ty, Op::Input(input), &[]), name);
            self.inputs.borrow_mut().push((input, value));
            value
        })
    }

    /// A new region, which other work-items may write if it is `shared`.
    pub fn region(&self, space: Option<Space>, shared: bool) -> Region {
        let mut regions = self.regions.borrow_mut();
        regions.push(RegionState { merged_into: None, space, shared });
        Region(regions.len() - 1)
    }

    fn root(&self, mut region: Region) -> Region {
        let regions = &mut *self.regions.borrow_mut();
        while let Some(next) = regions[region.0].merged_into {
            // This halves the way for the next search.
            regions[region.0].merged_into = regions[next.0].merged_into.or(Some(next));
            region = next;
        }
        region
    }

    /// The region that a pointer points into, as merged so far, and the type there.
    pub fn target(&self, pointer: Value) -> (Region, Type) {
        match self.ty(pointer) {
            Type::Pointer(region, target) => (self.root(region), (*target).clone()),
            other => unreachable!("{other:?} is not a pointer"),
        }
    }

    /// Whether other work-items may write a region.
    pub fn is_shared(&self, region: Region) -> bool {
        self.state(region).shared
    }

    /// Where a region lies. One that only null pointers have may be in any space.
    pub fn space(&self, region: Region) -> Space {
        self.state(region).space.unwrap_or(Space::Global)
    }

    fn state(&self, region: Region) -> RegionState {
        let root = self.root(region);
        self.regions.borrow()[root.0]
    }

    /// The space of every region.
    pub fn spaces(&self) -> Vec<Space> {
        let regions = self.regions.borrow().len();
        (0..regions).map(|region| self.space(Region(region))).collect()
    }

    /// Says that all that is in a region is in this space now.
    pub fn relocate(&self, region: Region, space: Space) {
        let root = self.root(region);
        self.regions.borrow_mut()[root.0].space = Some(space);
    }

    /// Merges the regions of two types that are otherwise the same.
    pub fn unify(&self, a: &Type, b: &Type) {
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
    pub fn table(&self, name: &str, ty: &Type, contents: Contents, arrays: usize) -> Value {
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
    pub fn constant_table(&self, name: &str, ty: &Type, bits: Vec<u64>) -> Value {
        let is_equal = |&known: &Value| {
            let Op::Address(variable) = self.op(known) else { return false };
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
    pub fn declare(&self, name: &str, ty: Type, space: Space, contents: Vec<u64>) -> Value {
        let pointer =
            Type::Pointer(self.region(Some(space), space == Space::Local), Arc::new(ty.clone()));
        let mut variables = self.variables.borrow_mut();
        let (alignment, is_zeroed) = (ty.alignment(), space == Space::Private);
        variables.push(Declaration {
            name: name.into(),
            ty,
            alignment,
            is_zeroed,
            space,
            contents,
        });
        self.define(pointer, Op::Address(Variable(variables.len() - 1)), &[])
    }

    /// A pointer to a new private variable.
    pub fn variable(&self, name: &str, ty: impl Into<Type>) -> Value {
        self.declare(name, ty.into(), Space::Private, Vec::new())
    }

    /// A pointer to a new private variable that holds `value`.
    pub fn variable_with(&self, name: &str, value: Value) -> Value {
        let variable = self.variable(name, self.ty(value));
        self.will_fill(variable);
        self.store(variable, value);
        variable
    }

    /// Says that all of a new variable is written at once, so that it need not start as zero.
    pub fn will_fill(&self, address: Value) {
        if let Op::Address(variable) = self.op(address) {
            self.variables.borrow_mut()[variable.0].is_zeroed = false;
        }
    }

    /// What a pointer points to.
    pub fn load(&self, pointer: Value) -> Value {
        self.define(self.target(pointer).1, Op::Load { volatile: false }, &[pointer])
    }

    /// Writes a value where a pointer points.
    pub fn store(&self, pointer: Value, value: Value) {
        self.unify(&self.target(pointer).1, &self.ty(value));
        self.emit(Statement::Store(pointer, value));
    }

    /// A pointer to an element or a field.
    pub fn part(&self, pointer: Value, index: usize) -> Value {
        let (region, target) = self.target(pointer);
        self.define(
            Type::Pointer(region, Arc::new(target.part(index).clone())),
            Op::Part(index),
            &[pointer],
        )
    }

    /// A pointer moved on by `count` values.
    pub fn offset(&self, pointer: Value, count: Value, bounds: Bounds<Value>) -> Value {
        let (bounds, valid) = match bounds {
            Bounds::Checked(valid) | Bounds::CheckedAxes(valid) | Bounds::Tested(valid)
                if self.known(valid) == Some(1) =>
            {
                (Bounds::Proved, None)
            }
            Bounds::Checked(valid) => (Bounds::Checked(()), Some(valid)),
            Bounds::CheckedAxes(valid) => (Bounds::CheckedAxes(()), Some(valid)),
            Bounds::Tested(valid) => (Bounds::Tested(()), Some(valid)),
            Bounds::Proved => (Bounds::Proved, None),
            Bounds::Counted => (Bounds::Counted, None),
            Bounds::SubSlice => (Bounds::SubSlice, None),
            Bounds::Launch => (Bounds::Launch, None),
            Bounds::Member => (Bounds::Member, None),
        };
        let operands = Vec::from_iter([pointer, count].into_iter().chain(valid));
        self.define(self.ty(pointer), Op::Offset(bounds), &operands)
    }

    /// An array or a struct of these parts.
    pub fn aggregate(&self, ty: Type, parts: &[Value]) -> Value {
        parts.iter().enumerate().for_each(|(i, &part)| self.unify(ty.part(i), &self.ty(part)));
        self.define(ty, Op::Aggregate, parts)
    }

    /// An element or a field.
    pub fn extract(&self, whole: Value, index: usize) -> Value {
        match self.definition(whole) {
            Definition { op: Op::Aggregate, operands, .. } => operands[index],
            Definition { ty, .. } => {
                self.define(ty.part(index).clone(), Op::Extract(index), &[whole])
            }
        }
    }

    /// A value of `ty` whose scalars, in order, are what `scalar` returns.
    pub fn assemble(&self, ty: &Type, scalar: &mut impl FnMut(Scalar) -> Value) -> Value {
        if let Type::Scalar(ty) = ty {
            return scalar(*ty);
        }
        let parts: Vec<_> = (0..ty.parts()).map(|i| self.assemble(ty.part(i), scalar)).collect();
        self.aggregate(ty.clone(), &parts)
    }

    /// One of two values, which are both computed.
    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.unify(&self.ty(then), &self.ty(otherwise));
        match self.known(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None => self.define(self.ty(then), Op::Select, &[condition, then, otherwise]),
        }
    }

    /// The index of a new site on the current line.
    pub fn site(&self, message: &'static str) -> usize {
        let mut sites = self.sites.borrow_mut();
        sites.push(Site {
            line: self.line.get(),
            link: self.link.get(),
            message,
            has_details: false,
            reads_variables: false,
        });
        sites.len() - 1
    }

    /// Faults unless `ok`. The code that follows has to be harmless even then.
    pub fn check(&self, ok: Value, message: &'static str, details: &[Value]) {
        if self.known(ok) != Some(1) {
            let site = self.site(message);
            self.sites.borrow_mut()[site].has_details = !details.is_empty();
            self.emit(Statement::Check { ok, site, details: details.to_vec() });
        }
    }

    /// A new label.
    pub fn label(&self) -> Label {
        Label(self.labels.replace(self.labels.get() + 1))
    }

    /// The statements that `write` emits, and its result.
    pub fn capture<T>(&self, write: impl FnOnce() -> T) -> (Block, T) {
        let outer = self.current.take();
        let result = write();
        (self.current.replace(outer), result)
    }

    /// Emits what `write` does, to run only if `condition` holds.
    pub fn when<T>(&self, condition: Value, write: impl FnOnce() -> T) -> T {
        let (then, result) = self.capture(write);
        self.emit(Statement::If(condition, then, Vec::new()));
        result
    }

    /// Leaves a block or a loop that has no results, if `condition` holds.
    pub fn break_if(&self, condition: Value, label: Label) {
        if self.known(condition) != Some(0) {
            self.when(condition, || self.emit(Statement::leave(label)));
        }
    }

    /// Emits what `write` does as the body of a loop, whose label it is given.
    pub fn repeat<T>(&self, write: impl FnOnce(Label) -> T) -> T {
        let label = self.label();
        let (body, result) = self.capture(|| write(label));
        self.emit(Statement::Loop(label.into(), Vec::new(), body));
        result
    }

    /// Notes that a loop is short, if it counts between these values and both are known.
    pub fn bound_loop(&self, label: Label, start: Value, end: Value) {
        let known = |value| self.known(value).map(|bits| self.scalar(value).integer(bits));
        if known(start)
            .zip(known(end))
            .is_some_and(|(start, end)| end - start <= SHORT_LOOP as i128)
        {
            self.short_loops.borrow_mut().insert(label);
        }
    }

    /// Emits a loop over `start..end` in steps of `step`, which cannot overflow.
    pub fn count<T>(&self, [start, end, step]: [Value; 3], write: impl FnOnce(Value) -> T) -> T {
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
