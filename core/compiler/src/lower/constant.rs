//! Literals, and the values that rustc has computed.

use usm_ir::Scalar;
use usm_language::twin::{Constant, Record, Ty};
use usm_syntax::{Literal, Question};

use super::{Flow, Lowerer, Place, Val};

impl Lowerer<'_> {
    /// A literal of this type. A byte string is a reference to its array, whatever it is coerced to.
    pub(super) fn literal(&mut self, literal: &Literal, ty: &Ty) -> Flow {
        Ok(self.plain(match (literal, ty.scalar()) {
            (Literal::Bytes(bytes), _) => {
                let bits = Vec::from_iter(bytes.iter().map(|&byte| byte.into()));
                let array = self.assemble(
                    "bytes",
                    &Ty::from(Scalar::U8).array(bits.len()),
                    &mut &bits[..],
                )?;
                return Ok(self.borrow(array));
            }
            (&Literal::Integer(value), Some(ty)) => self.b.number(ty, value),
            (&Literal::Float(single, _), Some(Scalar::F32)) => {
                self.b.constant(Scalar::F32, single.into())
            }
            (&Literal::Float(_, double), Some(ty)) => self.b.float(ty, f64::from_bits(double)),
            (_, None) => {
                return self.refuse("kernels have no integers beyond 64 bits, and no text");
            }
        }))
    }

    pub(super) fn constant(&mut self, name: &str, constant: &'static Constant) -> Flow<Place> {
        let ty = self.filled(self.studied(&constant.description)?)?;
        let Some(bits) = (constant.bits)(&ty) else { return self.unusable(name) };
        self.assemble(name, &ty, &mut &bits[..])
    }

    /// Whether a path names a constant and not a function. A function's type is always `Unknown`.
    pub(super) fn is_constant(&self, path: Question) -> bool {
        !matches!(self.instance().constant(path).description.ty, Ty::Unknown(_))
    }

    fn unusable<T>(&self, name: &str) -> Flow<T> {
        self.refuse(format!(
            "the constant `{name}` holds what kernels cannot use, or is of a generic type"
        ))
    }

    /// A constant, from the bits that `Reflect` gave. A table goes to constant memory.
    fn assemble(&mut self, name: &str, ty: &Ty, bits: &mut &[u64]) -> Flow<Place> {
        let next = |bits: &mut &[u64]| bits.split_off_first().copied().unwrap_or(0);
        let parts = |this: &mut Self, types: &[Ty], bits: &mut &[u64]| {
            let part = |ty| this.assemble(name, ty, bits).and_then(|place| this.read(place));
            types.iter().map(part).collect::<Flow<Vec<_>>>()
        };
        Ok(match ty {
            Ty::Plain(plain) if plain.bytes() == 0 => self.array(&[])?.into(),
            Ty::Plain(_) if bits.is_empty() => return self.unusable(name),
            Ty::Plain(plain) if plain.bytes() > 32 => {
                let contents = plain.scalars().iter().map(|_| next(bits)).collect();
                Place::memory(ty.clone(), vec![self.b.constant_table(name, plain, contents)])
            }
            Ty::Plain(plain) => {
                self.plain(self.b.assemble(plain, &mut |ty| self.b.constant(ty, next(bits)))).into()
            }
            Ty::Array(element, len) => {
                let elements = parts(self, &vec![(**element).clone(); *len], bits)?;
                self.array(&elements)?.into()
            }
            Ty::Record(Record::Named(shape), _) if !ty.is("Cell") => {
                let variant = if shape.is_enum { next(bits) as usize } else { 0 };
                let fields = parts(self, &ty.parts()[shape.fields(variant)], bits)?;
                self.construct(ty, variant, fields)?.into()
            }
            Ty::Record(kind @ (Record::Tuple | Record::Captured(_)), _) => {
                Val::record(kind.clone(), parts(self, &ty.parts(), bits)?).into()
            }
            Ty::Ref(target) => {
                let stored = match &**target {
                    Ty::Slice(element) => match next(bits) {
                        0 => return Ok(self.filler(&self.filled(ty)?).into()),
                        len => (**element).clone().array(len as usize),
                    },
                    sized => sized.clone(),
                };
                let place = self.assemble(name, &stored, bits)?;
                self.coerce(self.borrow(place), ty)?.into()
            }
            _ => return self.unusable(name),
        })
    }
}
