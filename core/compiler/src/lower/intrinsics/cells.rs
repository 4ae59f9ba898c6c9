//! The methods of cells and of pointers. An ordered atomic is a relaxed one between fences.

use std::sync::atomic::Ordering;

use super::{Flow, Lowerer, Method, Place, Val};
use crate::analysis::pointers::{chain, root};
use usm_ir::{Atomic, Combine, Op, Scalar, Scope, Space, Statement, Type, Value};
use usm_language::twin::{Record, Ty};

impl Lowerer<'_> {
    pub(super) fn cell_method(&self, name: &str, receiver: Place, arguments: Vec<Val>) -> Method {
        let b = self.b;
        if let Ty::Cell(_) = receiver.ty {
            let pointer = receiver.leaves[0];
            return Ok(match name {
                "get" => Some(self.plain(b.load(pointer))),
                "set" => {
                    // A `bool` is kept as a byte.
                    let value = arguments[0].leaf();
                    let is_truth = b.ty(value) == Scalar::Bool.into();
                    b.store(pointer, if is_truth { b.convert(value, Scalar::U8) } else { value });
                    Some(Val::unit())
                }
                "__bytes" => Some(self.bytes(pointer)?),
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

    /// Local bytes as a `ty`, which is a slice of other cells.
    pub(super) fn view(&self, bytes: Place, ty: Ty) -> Flow {
        let (b, start) = (self.b, bytes.leaves[0]);
        let [Ty::Cell(element)] = &ty.peeled().parts()[..] else {
            unreachable!("{ty:?} has no cells")
        };
        let mut variables = b.variables.borrow_mut();
        match b.op(root(b, start)) {
            Op::Address(own) if variables[own.0].space == Space::Local => {
                variables[own.0].alignment = 16
            }
            _ => {
                return self.refuse(
                    "only local memory can be viewed as another type, and not through a branch or a `mut` variable",
                );
            }
        }
        drop(variables);
        let offset = chain(b, start).fold(b.size(0), |sum, link| match b.op(link) {
            Op::Offset(_) => {
                b.add(sum, b.mul(b.operands(link)[1], b.size(b.target(link).1.bytes())))
            }
            Op::Part(index) => b.add(sum, b.size(b.target(b.operands(link)[0]).1.offset_of(index))),
            _ => sum,
        });
        let alignment = b.size(element.alignment());
        let is_aligned = b.eq(b.rem(offset, alignment), b.size(0));
        b.check(is_aligned, "the bytes of a view do not start at a multiple of {0}", &[alignment]);
        let len = b.select(is_aligned, b.div(self.len(&bytes), b.size(element.bytes())), b.size(0));
        let start = b.define(
            Type::Pointer(b.target(start).0, element.clone().into()),
            Op::Bitcast,
            &[start],
        );
        Ok(Val { ty, leaves: vec![start, len] })
    }

    /// The bytes of a cell of local memory. C lets those stand for any type.
    fn bytes(&self, cell: Value) -> Flow {
        let (b, byte) = (self.b, Type::from(Scalar::U8));
        let (region, whole) = b.target(cell);
        if b.space(region) != Space::Local {
            return self.refuse("only local memory can be viewed as bytes");
        }
        let start = match whole == byte {
            true => cell,
            false => b.define(Type::Pointer(region, byte.clone().into()), Op::Bitcast, &[cell]),
        };
        Ok(Val {
            ty: Ty::Slice(Ty::Cell(byte).into()).reference(),
            leaves: vec![start, b.size(whole.bytes())],
        })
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
                return Some(self.result(swapped, self.plain(old), self.plain(old)));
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
            self.note_effect();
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
