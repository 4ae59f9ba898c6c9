//! The functions that the library is built on. Its module `primitives` says what each does.

use usm_ir::{Binary, Bounds, Op, Scalar, Stride, Type, Value};
use usm_language::twin::{Record, Shape, Ty};
use usm_syntax::Call;

use super::{Flow, Lowerer, Method, Place, Val};
use crate::lower::counted::is_counted;
use crate::lower::operators::cast;
use crate::lower::parameters::linear;

impl Lowerer<'_> {
    pub(super) fn primitive(
        &mut self,
        name: &str,
        call: &'static Call,
        arguments: &[Val],
    ) -> Method {
        let b = self.b;
        let behind = |this: &Self, index: usize| this.peel(arguments[index].clone().into());
        let (leaf, holds) = (
            |index: usize| arguments[index].leaf(),
            |index: usize| b.known(arguments[index].leaf()) == Some(1),
        );
        Ok(Some(match name {
            "pretend" => arguments[0].clone(),
            "read" if !self.instance().callee(call.callee).owner.name.contains("Ptr<") => {
                self.read(self.target(arguments[0].clone())?)?
            }
            "insist" => {
                let Ty::Record(Record::Text(text), _) = arguments[1].ty else {
                    return self.refuse("kernels have no text; give `expect` a literal");
                };
                b.check(leaf(0), text, &[]);
                Val::unit()
            }
            "made_of" => {
                let whole = Place::from(arguments[0].clone());
                let fields =
                    (0..whole.ty.parts().len()).map(|index| self.part(&whole, index).into_value());
                self.construct(&self.ty(call.result)?, 0, fields.collect())?
            }
            "view" => self.view(self.as_slice(behind(self, 0)?)?, self.ty(call.result)?)?,
            "held" => self.borrow(self.part(&behind(self, 0)?, 1)),
            "default_like" => self.default_of(&self.target(arguments[0].clone())?.ty)?,
            "new" => {
                b.hides_effects.set(true);
                let (shape, value) = (Shape::foreign("Cell", &["value"]), arguments[0].clone());
                Val { ty: std::sync::Arc::new(shape).with([value.ty]), leaves: value.leaves }
            }
            "discriminant" => self.read(self.part(&self.target(arguments[0].clone())?, 0))?,
            "size_of_val" => self.size_of(behind(self, 0)?)?,

            "is_counted" => {
                self.plain(b.boolean(is_counted(&self.target(arguments[0].clone())?.ty)))
            }
            "extent" => {
                let extent = self.extent(&behind(self, 0)?)?;
                Val::record(
                    Record::Tuple,
                    [extent.any, b.sub(extent.last, extent.first)].map(|own| self.plain(own)),
                )
            }
            "at" => {
                let extent = self.extent(&behind(self, 0)?)?;
                self.element_at(&extent, b.add(extent.first, leaf(1)))?
            }
            "discard" => {
                self.discard(&behind(self, 0)?, leaf(1), holds(2)).map(|()| Val::unit())?
            }
            "counted" => self.counted(leaf(0), leaf(1), arguments[2].clone()),
            "counted_with" => {
                self.counted(leaf(0), leaf(1), Val::record(Record::Tuple, arguments[2..].to_vec()))
            }
            "distance" => {
                let distance = b.mul(leaf(0), leaf(1));
                b.strides.borrow_mut().push((distance, Stride::Steps, b.line.get()));
                self.plain(distance)
            }
            "adaptor" => Val::record(Record::Adaptor, arguments.to_vec()),
            "state" => match behind(self, 0)? {
                own @ Place { ty: Ty::Record(Record::Adaptor, _), .. } => {
                    self.borrow(self.part(&own, 0))
                }
                own => self.borrow(self.part(&self.part(&own, 3), 1)),
            },
            "give" => {
                let Ty::Record(Record::Body(body), _) = arguments[0].ty else { return Ok(None) };
                self.round(self.bodies[body], arguments[1].clone()).map(|()| Val::unit())?
            }
            "directed" if holds(1) => Val::record(Record::Reversed, [arguments[0].clone()]),
            "directed" => arguments[0].clone(),
            "length" => self.length(arguments[0].clone().into())?,

            "element" => self.borrow(self.element(
                &self.as_slice(behind(self, 0)?)?,
                leaf(1),
                Bounds::Counted,
            )),
            "piece" => self.borrow(self.piece(&self.as_slice(behind(self, 0)?)?, leaf(1), leaf(2))),
            "grouped" => {
                let width = b.known(leaf(1)).unwrap_or(0) as usize;
                self.borrow(self.grouped(&self.as_slice(behind(self, 0)?)?, width, leaf(2))?)
            }
            "from_ref" | "from_mut" => {
                let Place { ty, mut leaves, .. } = self.target(arguments[0].clone())?;
                leaves.push(b.size(1));
                Val { ty: ty.slice().reference(), leaves }
            }
            "start_of" => self.plain(self.bounds(behind(self, 0)?, b.size(0))?.0),
            "array_of" => {
                let element = self.spill("closure", arguments[1].clone());
                let len = b.known(leaf(0)).unwrap_or(0) as usize;
                self.array_of(len, |this, index| {
                    this.invoke(element.clone(), vec![this.plain(index)])
                })?
            }

            "total" | "rounded" => {
                let ty = self.ty(call.result)?;
                let Some(own) =
                    (if ty.is("Wrapping") { ty.parts()[0].scalar() } else { ty.scalar() })
                else {
                    return self.refuse(
                        "`sum` and `product` give a number, or a type whose `impl` of that trait has \
                         `#[function]`; otherwise write `fold` or `try_fold`",
                    );
                };
                let value = match (name, b.known(leaf(0))) {
                    ("total", Some(bits)) if own.is_float() => {
                        b.float(own.widened(), f32::from_bits(bits as u32).into())
                    }
                    ("total", Some(bits)) => b.number(own, f32::from_bits(bits as u32) as i128),
                    _ => return Ok(Some(Val { leaves: vec![cast(b, leaf(0), own)], ty })),
                };
                self.plain(value)
            }
            "with_term" => {
                let term = b.convert(self.read(behind(self, 1)?)?.leaf(), b.scalar(leaf(0)));
                self.plain(b.binary(
                    if holds(2) { Binary::Mul } else { Binary::Add },
                    leaf(0),
                    term,
                ))
            }
            "branch" => {
                let whole = Place::from(arguments[0].clone());
                self.result(
                    self.is_success(&whole)?,
                    self.part(&whole, 1).into_value(),
                    arguments[0].clone(),
                )
            }
            "success" => {
                let ty = self.ty(call.result)?;
                self.construct(&ty, usize::from(ty.is("Option")), arguments.to_vec())?
            }
            "place_in_range" => {
                Val::record(Record::Tuple, self.place_in_range().map(|own| self.plain(own)))
            }
            _ => return self.maths_primitive(name, call, arguments),
        }))
    }

    fn size_of(&self, place: Place) -> Flow {
        let b = self.b;
        match &place.ty {
            Ty::Plain(plain) => Ok(self.plain(b.size(plain.bytes()))),
            Ty::Slice(element) if let Ty::Plain(plain) = &**element => {
                Ok(self.plain(b.mul(self.len(&place), b.size(plain.bytes()))))
            }
            _ => self.refuse(
                "kernels know the size only of `Data`, and of slices of it; write `size_of::<T>()`",
            ),
        }
    }

    /// The same memory as a slice, as `len` arrays of `width` elements.
    pub(in crate::lower) fn grouped(&self, slice: &Place, width: usize, len: Value) -> Flow<Place> {
        let (b, Ty::Slice(element)) = (self.b, &slice.ty) else { unreachable!("it is a slice") };
        if width == 0 {
            return self.array(&[]).map(Place::from);
        }
        let cast = |&start: &Value| {
            let (region, ty) = b.target(start);
            b.define(Type::Pointer(region, ty.array(width).into()), Op::Bitcast, &[start])
        };
        let starts = slice.leaves[..slice.leaves.len() - 1].iter().map(cast);
        Ok(Place::memory((**element).clone().array(width).slice(), starts.chain([len]).collect()))
    }

    fn place_in_range(&self) -> [Value; 2] {
        let (b, at) = (self.b, self.position);
        let place = linear(b, at.index, at.size);
        let size = at.size.into_iter().fold(b.size(1), |all, size| b.mul(all, size));
        let inside = (0..3)
            .fold(b.boolean(true), |all, axis| b.and(all, b.lt(at.index[axis], at.size[axis])));
        let place = if self.has_padding {
            b.select(inside, place, b.constant(Scalar::U64, u64::MAX))
        } else {
            place
        };
        [place, size]
    }
}
