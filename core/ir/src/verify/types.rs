//! Operands have the types that their operations take. A pointer's address space is part of its type.

use super::{Code, Verdict};
use crate::{
    Binary, Collective, Definition, Math, Op, Scalar, Space, Statement, Type, Value, walk,
};

pub(super) fn check(code: &Code<'_>, body: &[Statement]) -> Verdict {
    let mut verdict = Ok(());
    walk(body, &mut |statement| {
        if verdict.is_ok() {
            verdict = code.statement(statement);
        }
    });
    verdict
}

impl Code<'_> {
    fn ty(&self, value: Value) -> &Type {
        &self.definition(value).ty
    }

    pub(super) fn same(&self, a: &Type, b: &Type) -> bool {
        match (a, b) {
            (Type::Pointer(left, a), Type::Pointer(right, b)) => {
                self.spaces[left.0] == self.spaces[right.0] && self.same(a, b)
            }
            (Type::Array(a, left), Type::Array(b, right)) => left == right && self.same(a, b),
            _ => a == b,
        }
    }

    fn target<'a>(&self, pointer: &'a Type) -> Option<(Space, &'a Type)> {
        if let Type::Pointer(region, to) = pointer {
            Some((self.spaces[region.0], to))
        } else {
            None
        }
    }

    fn statement(&self, statement: &Statement) -> Verdict {
        let is = |value, ty: Scalar| *self.ty(value) == ty.into();
        let mut values = statement.operands();
        if let &Statement::Let(value) = statement {
            values.extend(self.definition(value).operands.iter().copied().chain([value]));
        }
        // What needs no statement is checked where it is used.
        let is_checked_here = |value: &Value| {
            self.definition(*value).op.is_ambient()
                || matches!(statement, Statement::Let(own) if own == value)
        };
        if let Some(&value) =
            values.iter().find(|v| is_checked_here(v) && !self.fits(self.definition(**v)))
        {
            let operands = self.definition(value).operands.iter().map(|&x| self.ty(x).to_string());
            let (name, ty, operands) =
                (self.describe(value), self.ty(value), Vec::from_iter(operands));
            return Err(format!("{name} cannot be a {ty} made of {operands:?}"));
        }
        let problem = match statement {
            &Statement::Store(pointer, value) => match self.target(self.ty(pointer)) {
                Some((Space::Constant, _)) => "a store is to constant memory",
                Some((_, to)) if self.same(to, self.ty(value)) => return Ok(()),
                _ => "a store's value is not of the type that its pointer leads to",
            },
            &(Statement::If(test, ..) | Statement::Check { ok: test, .. })
                if !is(test, Scalar::Bool) =>
            {
                "a condition is not a `bool`"
            }
            Statement::Check { details, .. } if !details.iter().all(|&x| is(x, Scalar::U64)) => {
                "a detail of a check is not a `u64`"
            }
            Statement::Barrier { mask: Some(mask), .. } if !is(*mask, Scalar::U32) => {
                "a barrier's mask is not a `u32`"
            }
            Statement::Print(_, values) if values.iter().any(|&x| self.ty(x).parts() > 0) => {
                "what is printed is not a scalar"
            }
            _ => return Ok(()),
        };
        Err(problem.into())
    }

    fn fits(&self, Definition { ty, op, operands, .. }: &Definition) -> bool {
        use Scalar::{Bool, F16, I32, U32, U64};
        use Type::Scalar as Is;
        let operands = Vec::from_iter(operands.iter().map(|&operand| self.ty(operand)));
        let (own, first) = (self.target(ty), operands.first().and_then(|first| self.target(first)));
        let all_own = |operands: &[&Type]| operands.iter().all(|operand| self.same(operand, ty));
        let has_part =
            |whole: &Type, index, part| index < whole.parts() && self.same(whole.part(index), part);
        match (*op, ty, &operands[..]) {
            (Op::Constant(_) | Op::Input(_), Is(_), []) | (Op::Null, Type::Pointer(..), []) => true,
            (Op::Input(_), _, []) | (Op::Bitcast, Type::Pointer(..), [Is(U64)]) => {
                matches!(own, Some((Space::Global, _)))
            }
            (Op::GroupId(axis) | Op::LocalId(axis), Is(U64), []) => axis < 3,
            (Op::Address(variable), _, []) => {
                let variable = &self.variables[variable.0];
                own.is_some_and(|(space, to)| {
                    space == variable.space && self.same(to, &variable.ty)
                })
            }
            (Op::Load { .. }, _, [_]) => first.is_some_and(|(_, to)| self.same(to, ty)),
            (Op::Negate | Op::Estimate(_), Is(own), [Is(x)]) => {
                own == x && own.is_float() && *own != F16
            }
            (Op::Not, Is(own), [Is(x)]) => own == x && !own.is_float(),
            (Op::Binary(op), Is(own), [Is(x), Is(y)]) => {
                x == y && *x != F16 && *own == if op.compares() { Bool } else { *x }
            }
            (Op::Exact(Binary::Add | Binary::Sub | Binary::Mul), Is(I32), [Is(I32), Is(I32)])
            | (Op::Expect, Is(Bool), [Is(Bool)]) => true,
            (Op::Bitcast, Type::Pointer(..), [Type::Pointer(..)]) => {
                own.zip(first).is_some_and(|((to, _), (from, _))| to == from)
            }
            (Op::Math(function), Is(own), [_, ..]) => {
                let on_bits = matches!(function, Math::Popcount | Math::Clz | Math::MulHi);
                all_own(&operands) && own.bytes() >= 4 && own.is_float() != on_bits
            }
            (Op::Convert, Is(_), [Is(_)]) => true,
            (Op::Bitcast, Is(own), [Is(x)]) => own.bytes() == x.bytes(),
            (Op::Select, _, [Is(Bool), both @ ..]) => {
                both.len() == 2 && all_own(both) && ty.parts() == 0
            }
            (Op::Aggregate, _, parts @ [_, ..]) => {
                parts.len() == ty.parts()
                    && parts.iter().enumerate().all(|(index, part)| has_part(ty, index, part))
            }
            (Op::Extract(index), _, [whole]) => has_part(whole, index, ty),
            (Op::Part(index), _, [_]) => {
                (first.zip(own)).is_some_and(|((from, whole), (to, part))| {
                    from == to && has_part(whole, index, part)
                })
            }
            (Op::Offset(_), Type::Pointer(..), [start, Is(U64)] | [start, Is(U64), Is(Bool)]) => {
                self.same(start, ty)
            }
            (Op::Atomic(_), Is(own), [_, given @ ..]) => {
                let is_word = |to: &Type| matches!(to, Is(to) if to.bytes() == own.bytes());
                matches!(first, Some((Space::Global | Space::Local, to)) if is_word(to))
                    && all_own(given)
            }
            (Op::Ballot, Is(U32), [Is(Bool), Is(U32)]) => true,
            (Op::Collective(_, Collective::Ballot, _), Is(own), [Is(x)]) => {
                (*own, *x) == (U64, Bool)
            }
            (Op::Collective(_, Collective::Match, _), Is(own), [Is(x)]) => {
                *own == U64 && x.is_integer()
            }
            (Op::Shuffle, Is(U32 | U64), [x, Is(U32), Is(U32)])
            | (Op::Collective(..), Is(_), [x] | [x, Is(U32)])
            | (Op::Uniform(_), _, [x]) => self.same(x, ty),
            _ => false,
        }
    }
}
