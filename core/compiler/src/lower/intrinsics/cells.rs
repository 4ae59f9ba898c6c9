//! The methods of cells and of pointers. An ordered atomic is a relaxed one between fences.

use std::sync::atomic::Ordering;

use super::{Lowerer, Method, Place, Val};
use usm_ir::{Atomic, Op, Scalar, Space, Statement, Type, Value};
use usm_ir::{Combine, Scope};
use usm_language::twin::{Record, Ty};

impl Lowerer<'_> {
    pub(super) fn cell_method(&self, name: &str, receiver: Place, arguments: Vec<Val>) -> Method {
        let b = self.b;
        if let Ty::Cell(_) = receiver.ty {
            let pointer = receiver.leaves[0];
            return Ok(match name {
                "get" => Some(self.plain(b.load(pointer))),
                "set" => {
                    b.store(pointer, arguments[0].leaf());
                    Some(Val::unit())
                }
                "atomic" => Some(Val::record(
                    Record::AtomicRef,
                    [self.borrow(receiver)].into_iter().chain(arguments),
                )),
                _ => self.atomic(name, pointer, &arguments),
            });
        }

        let &[pointer, order, scope] = &self.read(receiver)?.leaves[..] else { return Ok(None) };
        // What is not a constant is taken to be the strongest.
        let is = |ordering: Ordering| b.known(order) == Some(ordering as u64);
        let fence = Statement::Fence(self.scope(scope));
        if !(is(Ordering::Relaxed) || is(Ordering::Acquire)) {
            b.emit(fence.clone());
        }
        let result = match name {
            "load" => Some(self.plain(b.define(
                b.target(pointer).1,
                Op::Load { volatile: true },
                &[pointer],
            ))),
            "store" => self.atomic("swap", pointer, &arguments).map(|_| Val::unit()),
            _ => self.atomic(name, pointer, &arguments),
        };
        if !(is(Ordering::Relaxed) || is(Ordering::Release)) {
            b.emit(fence);
        }
        Ok(result)
    }

    pub(super) fn scope(&self, scope: Value) -> Scope {
        if self.b.known(scope) == Some(Scope::WorkGroup as u64) {
            Scope::WorkGroup
        } else {
            Scope::Device
        }
    }

    fn atomic(&self, name: &str, pointer: Value, arguments: &[Val]) -> Option<Val> {
        let (b, x) = (self.b, arguments.first()?.leaf());
        let (ty, float) = (b.scalar(x), b.scalar(x).is_float());
        let native = |op, x| b.define(ty, Op::Atomic(op), &[pointer, x]);
        Some(self.plain(match name {
            "fetch_add" | "fetch_sub" => {
                let x = if name == "fetch_sub" { b.negate(x) } else { x };
                if float && !self.features.float_atomics {
                    self.retry(pointer, |old| b.add(old, x))
                } else {
                    native(Atomic::Add, x)
                }
            }
            "fetch_min" if float => self.retry(pointer, |old| b.combine(Combine::Min, old, x)),
            "fetch_max" if float => self.retry(pointer, |old| b.combine(Combine::Max, old, x)),
            "fetch_nand" => self.retry(pointer, |old| b.not(b.and(old, x))),
            "fetch_min" => native(Atomic::Min, x),
            "fetch_max" => native(Atomic::Max, x),
            "fetch_and" => native(Atomic::And, x),
            "fetch_or" => native(Atomic::Or, x),
            "fetch_xor" => native(Atomic::Xor, x),
            "swap" => b.bitcast(self.on_bits(Atomic::Swap, pointer, &[x]), ty),
            "compare_exchange" => {
                let (swapped, old) = self.compare_exchange(pointer, x, arguments.get(1)?.leaf());
                return Some(Val::record(
                    Record::Result,
                    [swapped, old, old].map(|value| self.plain(value)),
                ));
            }
            _ => return None,
        }))
    }

    fn on_bits(&self, op: Atomic, pointer: Value, values: &[Value]) -> Value {
        let (b, word) = (self.b, self.b.scalar(values[0]).unsigned());
        let operands: Vec<_> =
            [pointer].into_iter().chain(values.iter().map(|&v| b.bitcast(v, word))).collect();
        b.define(word, Op::Atomic(op), &operands)
    }

    /// Whether it wrote, and the old value.
    fn compare_exchange(&self, pointer: Value, current: Value, new: Value) -> (Value, Value) {
        let (b, old) = (self.b, self.on_bits(Atomic::CompareSwap, pointer, &[current, new]));
        (b.eq(old, b.bitcast(current, b.scalar(old))), b.bitcast(old, b.scalar(current)))
    }

    /// An atomic update that the hardware lacks, as a loop. Returns the old value.
    fn retry(&self, pointer: Value, update: impl Fn(Value) -> Value) -> Value {
        let b = self.b;
        let seen = b.variable_with("seen", b.load(pointer));
        b.repeat(|label| {
            let expected = b.load(seen);
            let (swapped, old) = self.compare_exchange(pointer, expected, update(expected));
            b.break_if(swapped, label);
            b.store(seen, old);
        });
        b.load(seen)
    }

    pub(super) fn pointer_method(
        &self,
        name: &str,
        pointee: &Type,
        receiver: Place,
        arguments: Vec<Val>,
    ) -> Method {
        let (b, ptr) = (self.b, self.read(receiver)?.leaf());
        let address = b.extract(ptr, 0);
        let cell = || {
            let ty = Type::Pointer(b.region(Some(Space::Global), true), pointee.clone().into());
            Place::memory(Ty::Cell(pointee.clone()), vec![b.define(ty, Op::Bitcast, &[address])])
        };
        Ok(Some(match name {
            "addr" => self.plain(address),
            "is_null" => self.plain(b.eq(address, b.constant(Scalar::U64, 0))),
            "add" => {
                let moved = b.add(address, b.mul(arguments[0].leaf(), b.size(pointee.bytes())));
                self.plain(b.aggregate(b.ty(ptr), &[moved]))
            }
            "as_cell" => self.borrow(cell()),
            "read" => return self.cell_method("get", cell(), arguments),
            "write" => return self.cell_method("set", cell(), arguments),
            _ => return Ok(None),
        }))
    }
}
