//! Structs and enums.

use std::any::TypeId;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use usm_ir::{Field, Scalar, Source, Struct, Type};

use super::{Identity, Implementation, Reader, Record, Ty};

/// A struct or an enum that kernels can use, whatever its generic arguments are.
///
/// # Safety
///
/// It describes the type.
pub unsafe trait Nominal: Sized {
    /// The type, with a hole for each field that depends on those arguments.
    fn __outline() -> Ty;

    /// The number of a value's variant, if it is an enum.
    fn __variant(&self) -> Option<usize> {
        None
    }

    /// For each variant, the type of the function that makes it, if it has one.
    fn __constructors() -> Vec<Option<TypeId>> {
        Vec::new()
    }
}

/// A struct or an enum that is not from `core`. It has only the traits that its own `impl`s show.
pub trait User: Nominal {}

/// The definition of a struct or an enum, without the types of its fields.
#[derive(Debug)]
pub struct Shape {
    /// Its name.
    pub name: &'static str,
    /// Which type it is. One of `core` has none: its name and its fields say that.
    pub identity: Option<Identity>,
    /// Whether it is an enum.
    pub is_enum: bool,
    /// Its variants. A struct has one, with the struct's name.
    pub variants: Vec<Variant>,
    /// What its definition offers.
    pub implementations: fn() -> Vec<Implementation>,
    /// Whether dropping one runs any code.
    pub needs_drop: bool,
    /// What reads a constant of it.
    pub reader: Option<Reader>,
}

impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.identity) == (other.name, other.identity)
    }
}

impl Eq for Shape {}

/// One variant.
#[derive(Debug)]
pub struct Variant {
    /// Its name.
    pub name: &'static str,
    /// What `as` gives for it.
    pub discriminant: i128,
    /// Whether it has `#[default]`.
    pub is_default: bool,
    /// The name of each field, and the path of the module that can see it, which is empty if all can.
    pub fields: Vec<(&'static str, &'static str)>,
}

impl Shape {
    /// A struct of another crate, whose fields are public and whose traits go through those.
    pub fn foreign(name: &'static str, fields: &[&'static str]) -> Self {
        let fields = fields.iter().map(|&name| (name, "")).collect();
        let variants = vec![Variant { name, discriminant: 0, is_default: false, fields }];
        let implementations = Vec::new;
        Self {
            name,
            identity: None,
            is_enum: false,
            variants,
            implementations,
            needs_drop: false,
            reader: None,
        }
    }

    /// That of a struct that is `Data`.
    pub fn of(plain: &Struct) -> Option<&Self> {
        plain.source.0.as_ref()?.downcast_ref()
    }

    /// The type of an enum's tag, which holds the discriminant.
    pub fn tag(&self) -> Scalar {
        let discriminants = || self.variants.iter().map(|variant| variant.discriminant);
        if discriminants().eq([0, 1]) {
            return Scalar::Bool;
        }
        let fits =
            |ty: &Scalar| discriminants().all(|n| (ty.limits().0..=ty.limits().1).contains(&n));
        [Scalar::I32, Scalar::I64].into_iter().find(fits).unwrap_or(Scalar::U64)
    }

    /// Where the fields of a variant are among the parts of a value.
    pub fn fields(&self, variant: usize) -> Range<usize> {
        let before = self.variants[..variant].iter().map(|earlier| earlier.fields.len());
        let first = usize::from(self.is_enum) + before.sum::<usize>();
        first..first + self.variants[variant].fields.len()
    }

    /// The number of the variant with this name. A struct has only one, whatever it is called here.
    pub fn variant(&self, name: &str) -> Option<usize> {
        self.variants.iter().position(|variant| !self.is_enum || variant.name == name)
    }

    /// The type whose variants have fields of these types, one after the other.
    pub fn with(self: Arc<Self>, types: impl IntoIterator<Item = Ty>) -> Ty {
        let names = self.variants.iter().flat_map(|variant| &variant.fields).map(|field| field.0);
        let tag = self.is_enum.then(|| ("tag", self.tag().into()));
        let fields = tag.into_iter().chain(names.zip(types)).collect();
        Ty::Record(Record::Named(self), fields)
    }

    /// The same, where a field may lead back to the type itself. That is then a hole.
    pub fn record(self, types: fn() -> Vec<Ty>) -> Ty {
        thread_local!(static OPEN: RefCell<Vec<Identity>> = RefCell::default());

        let Some(identity) = self.identity else { return Arc::new(self).with(types()) };
        if OPEN.with_borrow(|open| open.contains(&identity)) {
            return Ty::Unknown(identity);
        }
        OPEN.with_borrow_mut(|open| open.push(identity));
        let types = types();
        OPEN.with_borrow_mut(Vec::pop);
        Arc::new(self).with(types)
    }

    /// The type `T`, which is `Data` and has fields of these types.
    pub fn data<T: 'static>(self, types: impl IntoIterator<Item = Type>) -> Ty {
        let names = self.variants[0].fields.iter().map(|field| field.0);
        Ty::Plain(Type::Struct(Arc::new(Struct {
            name: self.name,
            id: Some(TypeId::of::<T>()),
            alignment: align_of::<T>(),
            fields: names.zip(types).map(|(name, ty)| Field { name, ty }).collect(),
            source: Source(Some(Arc::new(self))),
            pointee: None,
        })))
    }
}
