//! How much memory a finished kernel takes.

use std::collections::{HashMap, HashSet};

use super::{Block, Definition, Kernel, Op, Space, Statement, Type, Value, walk};

/// A smaller value gains nothing by being copied with no temporary: drivers keep it in registers.
const LARGE: usize = 256;

/// The large loads whose only use is the store that comes next.
pub fn copied_at_once(body: &Block, values: &[Definition]) -> HashSet<Value> {
    let (mut uses, mut copies, mut last) = (HashMap::<Value, usize>::new(), HashSet::new(), None);
    walk(body, &mut |statement| {
        let mut operands = statement.operands();
        match (last.take(), statement) {
            (Some(loaded), &Statement::Store(_, value)) if loaded == value => {
                _ = copies.insert(value)
            }
            (_, &Statement::Let(value)) => {
                let Definition { op, ty, operands: own, .. } = &values[value.0];
                last = (*op == Op::Load { volatile: false } && ty.bytes() > LARGE).then_some(value);
                operands.clone_from(own);
            }
            _ => {}
        }
        operands.into_iter().for_each(|operand| *uses.entry(operand).or_default() += 1);
    });
    copies.retain(|value| uses[value] == 1);
    copies
}

impl Kernel {
    /// Whether a value is a load that needs no place of its own, as it is stored at once.
    pub fn is_copied_at_once(&self, value: Value) -> bool {
        self.copied_at_once.contains(&value)
    }

    fn variables_in(&self, space: Space) -> impl Iterator<Item = &Type> {
        let variables = self.used_variables.iter().map(|&variable| &self[variable]);
        variables.filter(move |variable| variable.space == space).map(|variable| &variable.ty)
    }

    /// At most how many bytes of arrays and structs a work-item keeps.
    pub fn private_bytes(&self) -> usize {
        let mut types = Vec::from_iter(self.variables_in(Space::Private));
        walk(&self.body, &mut |statement| match *statement {
            Statement::Let(value) if !self.is_copied_at_once(value) => types.push(&self[value].ty),
            _ => {}
        });
        types
            .into_iter()
            .filter(|ty| ty.parts() > 0)
            .map(Type::bytes)
            .fold(0, usize::saturating_add)
    }

    /// The bytes of the scalars that a work-item keeps across a barrier. A driver for the CPU has
    /// those of a whole work-group on one stack, beside its arrays and structs.
    pub fn bytes_across_barriers(&self) -> usize {
        let mut crossings =
            Crossings { kernel: self, barriers: 0, since: HashMap::new(), kept: HashSet::new() };
        crossings.block(&self.body);
        let scalars = crossings.kept.iter().map(|&value| match self[value].op {
            Op::Address(variable) => &self[variable].ty,
            _ => &self[value].ty,
        });
        scalars.filter(|ty| ty.parts() == 0).map(Type::bytes).sum()
    }

    /// The bytes of local memory that a work-group needs.
    pub fn local_bytes(&self) -> usize {
        let used = self.variables_in(Space::Local).map(Type::bytes).fold(0, usize::saturating_add);
        // The host allocates an array even if the kernel only asks for its length.
        let declared = self.variables.iter().filter(|variable| variable.space == Space::Local);
        declared.map(|variable| variable.ty.bytes()).fold(used, usize::max)
    }
}

/// Finds the values, and the addresses of private variables, that are used on two sides of a barrier.
struct Crossings<'a> {
    kernel: &'a Kernel,
    /// How many barriers have been passed. The head of a loop that has one counts too.
    barriers: usize,
    /// That count when each was first met.
    since: HashMap<Value, usize>,
    kept: HashSet<Value>,
}

impl Crossings<'_> {
    fn block(&mut self, block: &[Statement]) {
        let is_barrier = |statement: &Statement| matches!(statement, Statement::Barrier { .. });
        for statement in block {
            statement.operands().into_iter().for_each(|value| self.meet(value));
            match statement {
                &Statement::Let(value) => {
                    self.kernel[value].operands.iter().for_each(|&operand| self.meet(operand));
                    self.meet(value);
                }
                Statement::If(_, then, otherwise) => {
                    [then, otherwise].into_iter().for_each(|b| self.block(b))
                }
                Statement::Block(_, body) => self.block(body),
                Statement::Loop(_, _, body) => {
                    let mut waits = false;
                    walk(body, &mut |inner| waits |= is_barrier(inner));
                    self.barriers += usize::from(waits);
                    self.block(body);
                }
                other => self.barriers += usize::from(is_barrier(other)),
            }
        }
    }

    fn meet(&mut self, value: Value) {
        let takes_room = match self.kernel[value].op {
            Op::Address(variable) => self.kernel[variable].space == Space::Private,
            op => !op.is_ambient(),
        };
        if takes_room && *self.since.entry(value).or_insert(self.barriers) < self.barriers {
            self.kept.insert(value);
        }
    }
}
