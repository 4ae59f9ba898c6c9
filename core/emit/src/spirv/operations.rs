//! Computing values.

use rspirv::dr::Operand;
pub(crate) use rspirv::spirv::OpenclStd100Op as Library;
use rspirv::spirv::{Capability, FPRoundingMode, Op as Code, StorageClass, Word};

use super::long::is_long;
use super::types::Key;
use super::{Writer, ids};
use usm_ir::{Binary, Definition, Math, Op, Scalar, Space, Value};

impl Writer<'_> {
    pub(crate) fn operation(&mut self, value: Value) -> Word {
        let kernel = self.kernel;
        let Definition { ty, op, operands, .. } = &kernel[value];
        match *op {
            Op::Load { volatile } => return self.load(operands[0], volatile),
            Op::Atomic(op) => return self.atomic(op, ty.as_input(), operands),
            _ => {}
        }
        let mut x: Vec<_> = operands.iter().map(|&operand| self.value(operand)).collect();
        let (first, scalar, result) =
            (kernel[operands[0]].ty.as_input(), ty.as_input(), self.ty(ty));
        match *op {
            Op::Negate => self.compute(Code::FNegate, result, &x),
            Op::Not if scalar == Scalar::Bool => self.logical_not(x[0]),
            Op::Not => self.compute(Code::Not, result, &x),
            Op::Binary(op) | Op::Exact(op) => self.binary(op, first, result, [x[0], x[1]]),
            Op::Math(function) => match library(function) {
                Some(function) => self.call(function, result, ids(&x)),
                None => self.compute(Code::BitCount, result, &x),
            },
            Op::Convert => self.convert(first, scalar, x[0]),
            Op::Bitcast if kernel[operands[0]].ty.is_pointer() => {
                self.compute(Code::Bitcast, result, &x)
            }
            Op::Bitcast if ty.is_pointer() => self.compute(Code::ConvertUToPtr, result, &x),
            Op::Bitcast => self.bitcast(first, scalar, x[0]),
            Op::Select if self.options.masks(ty) => self.select_byte(result, x[0], [x[1], x[2]]),
            Op::Select => self.compute(Code::Select, result, &x),
            Op::Aggregate if is_long(ty) => {
                let holder = self.holder(ty);
                for (index, part) in x.into_iter().enumerate() {
                    let place = self.nth_part(holder, ty, index);
                    self.write(ty.part(index), place, part);
                }
                holder.0
            }
            Op::Aggregate => {
                x.iter_mut()
                    .enumerate()
                    .for_each(|(index, part)| *part = self.pack(ty.part(index), *part));
                self.compute(Code::CompositeConstruct, result, &x)
            }
            Op::Extract(index) if is_long(&kernel[operands[0]].ty) => {
                let part = self.nth_part((x[0], Space::Private), &kernel[operands[0]].ty, index);
                if is_long(ty) { part.0 } else { self.read(ty, part, false) }
            }
            Op::Extract(index) => {
                let stored = self.stored(ty);
                let part = self.extract(stored, x[0], index);
                self.unpack(ty, part)
            }
            Op::Part(index) => {
                let path = [0, index as u64].map(|step| self.constant(Scalar::U32, step));
                self.compute(Code::PtrAccessChain, result, &[x[0], path[0], path[1]])
            }
            // It may lead outside the array, if it is then not followed.
            Op::Offset(_) => self.compute(Code::PtrAccessChain, result, &x[..2]),
            Op::Shuffle => {
                self.need(Capability::SubgroupShuffleINTEL);
                let lane = self.convert(kernel[operands[1]].ty.as_input(), Scalar::U32, x[1]);
                self.compute(Code::SubgroupShuffleINTEL, result, &[x[0], lane])
            }
            Op::Uniform(_) | Op::Expect => x[0],
            _ => unreachable!("{op:?} is not computed by a statement of a finished kernel"),
        }
    }

    fn binary(&mut self, op: Binary, ty: Scalar, result: Word, mut operands: [Word; 2]) -> Word {
        use Code::*;
        // Each has its instruction for unsigned and signed integers, for floats, and for truth values.
        let [unsigned, signed, float, truth] = match op {
            Binary::Add => [IAdd, IAdd, FAdd, Nop],
            Binary::Sub => [ISub, ISub, FSub, Nop],
            Binary::Mul => [IMul, IMul, FMul, Nop],
            Binary::Div => [UDiv, SDiv, FDiv, Nop],
            Binary::Rem => [UMod, SRem, Nop, Nop],
            Binary::And => [BitwiseAnd, BitwiseAnd, Nop, LogicalAnd],
            Binary::Or => [BitwiseOr, BitwiseOr, Nop, LogicalOr],
            Binary::Xor => [BitwiseXor, BitwiseXor, Nop, LogicalNotEqual],
            Binary::Shl => [ShiftLeftLogical, ShiftLeftLogical, Nop, Nop],
            Binary::Shr => [ShiftRightLogical, ShiftRightArithmetic, Nop, Nop],
            Binary::Eq => [IEqual, IEqual, FOrdEqual, LogicalEqual],
            Binary::Ne => [INotEqual, INotEqual, FUnordNotEqual, LogicalNotEqual],
            Binary::Lt => [ULessThan, SLessThan, FOrdLessThan, Nop],
            Binary::Le => [ULessThanEqual, SLessThanEqual, FOrdLessThanEqual, Nop],
            Binary::Gt => [UGreaterThan, SGreaterThan, FOrdGreaterThan, Nop],
            Binary::Ge => [UGreaterThanEqual, SGreaterThanEqual, FOrdGreaterThanEqual, Nop],
        };
        let code = match ty {
            Scalar::Bool if truth == Nop => {
                operands = operands.map(|operand| self.convert(ty, Scalar::U32, operand));
                unsigned
            }
            Scalar::Bool => truth,
            _ if ty.is_float() => float,
            _ if ty.is_signed() => signed,
            _ => unsigned,
        };
        self.compute(code, result, &operands)
    }

    pub(crate) fn bitcast(&mut self, from: Scalar, to: Scalar, value: Word) -> Word {
        let result = self.scalar(to);
        if self.scalar(from) == result {
            value
        } else {
            self.compute(Code::Bitcast, result, &[value])
        }
    }

    pub(crate) fn convert(&mut self, from: Scalar, to: Scalar, value: Word) -> Word {
        let result = self.scalar(to);
        let code = match (from, to) {
            _ if from == to => return value,
            (Scalar::F16, _) | (_, Scalar::F16) => return self.convert_half(to, value),
            (Scalar::Bool, _) => {
                let [one, zero] = [to.one(), 0].map(|bits| self.constant(to, bits));
                return self.compute(Code::Select, result, &[value, one, zero]);
            }
            (_, Scalar::Bool) => {
                let zero = self.constant(from, 0);
                return self.compute(Code::INotEqual, result, &[value, zero]);
            }
            (Scalar::U8, _) if to.is_float() && self.options.masked_bytes => {
                return self.byte_to_float(to, value);
            }
            _ if from.is_float() && to.is_float() => Code::FConvert,
            _ if from.is_float() && to.is_signed() => Code::ConvertFToS,
            _ if from.is_float() => Code::ConvertFToU,
            _ if to.is_float() && from.is_signed() => Code::ConvertSToF,
            _ if to.is_float() => Code::ConvertUToF,
            _ if from.bytes() == to.bytes() => return value,
            _ if from.is_signed() => Code::SConvert,
            _ => Code::UConvert,
        };
        self.compute(code, result, &[value])
    }

    /// Between `F32` and `F16`, through memory: only that needs no support for arithmetic on halves.
    fn convert_half(&mut self, to: Scalar, value: Word) -> Word {
        let (bits, half) = (self.scalar(Scalar::U16), self.declared(Key::Float(16)));
        let (slot, to_half) = (self.temporary(bits), self.pointer(StorageClass::Function, half));
        let place = [self.constant(Scalar::U64, 0), self.compute(Code::Bitcast, to_half, &[slot])];
        if to != Scalar::F16 {
            self.perform(Code::Store, ids(&[slot, value]));
            let float = self.scalar(to);
            return self.call(Library::vload_half, float, ids(&place));
        }
        let (void, mut arguments) = (self.globals.type_void(), ids(&[value, place[0], place[1]]));
        arguments.push(Operand::FPRoundingMode(FPRoundingMode::RTE));
        self.call(Library::vstore_half_r, void, arguments);
        self.compute(Code::Load, bits, &[slot])
    }
}

/// OpenCL's instruction for a function. `Popcount` has none, as SPIR-V has its own.
fn library(function: Math) -> Option<Library> {
    macro_rules! table {
        ($($ours:ident $theirs:ident)*) => {
            match function {
                Math::Popcount => None,
                $(Math::$ours => Some(Library::$theirs),)*
            }
        };
    }
    table! {
        Acos acos  Acosh acosh  Asin asin  Asinh asinh  Atan atan  Atan2 atan2  Atanh atanh
        Cbrt cbrt  Ceil ceil  Copysign copysign  Cos cos  Cosh cosh  Erf erf  Erfc erfc
        Exp exp  Exp2 exp2  Expm1 expm1  Fabs fabs  Floor floor  Fma fma  Fmax fmax  Fmin fmin
        Fmod fmod  Hypot hypot  Log log  Log10 log10  Log1p log1p  Log2 log2  Pow pow
        Rint rint  Round round  Rsqrt rsqrt  Sin sin  Sinh sinh  Sqrt sqrt  Tan tan  Tanh tanh
        Trunc trunc  Clz clz  MulHi u_mul_hi
    }
}
