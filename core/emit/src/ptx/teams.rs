//! What work-items do together: barriers, fences, shuffles, votes and atomics.

use usm_ir::{Atomic, Scalar, Scope, Space, Value};

use super::registers::arithmetic_type;
use super::{Class, Operand, Writer, compute, emit};

impl Writer<'_> {
    pub(super) fn barrier(&mut self, mask: Option<Value>) {
        match mask.map(|mask| self.operand(mask)) {
            Some(mask) => emit!(self, "bar.warp.sync {mask}"),
            None => emit!(self, "bar.sync 0"),
        }
    }

    pub(super) fn fence(&mut self, scope: Scope) {
        let level = match scope {
            Scope::WorkGroup => "cta",
            _ if self.kernel.with_host => "sys",
            _ => "gl",
        };
        emit!(self, "membar.{level}");
    }

    pub(super) fn shuffle(&mut self, ty: Scalar, operands: &[Value]) -> Operand {
        let [x, lane, mask] = [0, 1, 2].map(|nth| self.operand(operands[nth]));
        let x = self.in_register(x);
        let read = |this: &mut Self, word: Operand| {
            compute!(this, Class::Word, "shfl.sync.idx.b32", "{word}, {lane}, 31, {mask}")
        };
        if ty.bytes() == 4 {
            return read(self, x);
        }
        let [low, high] = self.halves(x).map(|half| read(self, half));
        compute!(self, Class::Long, "mov.b64", "{{{low}, {high}}}")
    }

    pub(super) fn ballot(&mut self, operands: &[Value]) -> Operand {
        let [test, mask] = [0, 1].map(|nth| self.operand(operands[nth]));
        compute!(self, Class::Word, "vote.sync.ballot.b32", "{test}, {mask}")
    }

    pub(super) fn atomic(&mut self, op: Atomic, ty: Scalar, operands: &[Value]) -> Operand {
        let cell = self.address(operands[0]);
        let (cell, x) = (self.reachable(cell), self.operand(operands[1]));
        let atom = match cell.space {
            Space::Local => "atom.shared",
            _ if self.kernel.with_host => "atom.sys.global",
            _ => "atom.global",
        };
        if self.would_flush(op, ty, cell.space) {
            return self.add_exactly(atom, &cell.to_string(), x);
        }
        let class = Class::of(ty);
        let (name, operand) = match op {
            Atomic::Add if ty.is_float() => ("add", arithmetic_type(ty)),
            Atomic::Add => ("add", arithmetic_type(ty.unsigned())),
            Atomic::Min => ("min", arithmetic_type(ty)),
            Atomic::Max => ("max", arithmetic_type(ty)),
            Atomic::And => ("and", class.bits()),
            Atomic::Or => ("or", class.bits()),
            Atomic::Xor => ("xor", class.bits()),
            Atomic::Swap => ("exch", class.bits()),
            Atomic::CompareSwap => {
                let (new, bits) = (self.operand(operands[2]), class.bits());
                return compute!(self, class, "{atom}.cas.{bits}", "{cell}, {x}, {new}");
            }
        };
        compute!(self, class, "{atom}.{name}.{operand}", "{cell}, {x}")
    }
}
