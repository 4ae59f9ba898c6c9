//! The types of generated values.

use std::fmt::{self, Display};

use crate::program::Generator;

const INTEGERS: [&str; 10] =
    ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];
const FLOATS: [&str; 3] = ["f16", "f32", "f64"];

#[derive(Clone, PartialEq)]
pub(crate) enum Ty {
    Bool,
    Int(&'static str),
    Float(&'static str),
    Array(Box<Ty>, usize),
    /// With the least length that it can have. It is never the type of an expression.
    Slice(Box<Ty>, usize),
    Tuple(Vec<Ty>),
    Option(Box<Ty>),
    Vector(Box<Ty>, usize),
    /// This and the next two are the structs of those names in `fixtures`.
    Fixed,
    Record,
    Row,
}

impl Ty {
    pub(crate) fn numbers() -> impl Iterator<Item = Self> {
        INTEGERS.map(Self::Int).into_iter().chain(FLOATS.map(Self::Float))
    }

    pub(crate) fn named(name: &str) -> Self {
        let mut all = Self::numbers().chain([Self::Bool, Self::Fixed, Self::Record]);
        all.find(|ty| ty.to_string() == name).unwrap_or_else(|| panic!("`{name}` is not a type"))
    }

    pub(crate) fn is_signed(&self) -> bool {
        !matches!(self, Self::Int(name) if name.starts_with('u'))
    }

    pub(crate) fn is_data(&self) -> bool {
        !matches!(self, Self::Bool | Self::Tuple(_) | Self::Option(_))
            && self.parts().iter().all(|(_, part)| part.is_data())
    }

    /// The integer of this number's width whose name starts with `letter`.
    pub(crate) fn integer(&self, letter: char) -> Self {
        Self::named(&format!("{letter}{}", &self.to_string()[1..]))
    }

    /// The fields or elements, each with the text that selects it.
    pub(crate) fn parts(&self) -> Vec<(String, Self)> {
        let field = |name: &str, ty: Self| (format!(".{name}"), ty);
        let pair = |ty: Self| Self::Array(ty.into(), 2);
        match self {
            Self::Bool | Self::Int(_) | Self::Float(_) | Self::Option(_) => Vec::new(),
            Self::Array(element, len) | Self::Slice(element, len) => {
                (0..*len).map(|index| (format!("[{index}]"), (**element).clone())).collect()
            }
            Self::Tuple(fields) => {
                fields.iter().enumerate().map(|(i, ty)| (format!(".{i}"), ty.clone())).collect()
            }
            Self::Vector(element, len) => ["x", "y", "z", "w"][..*len]
                .iter()
                .map(|name| field(name, (**element).clone()))
                .collect(),
            Self::Fixed => vec![field("0", Self::Int("i32"))],
            Self::Record => vec![
                field("weight", Self::Float("f32")),
                field("tags", pair(Self::Int("u16"))),
                field("offset", Self::Fixed),
            ],
            Self::Row => Self::numbers().map(|ty| field(&ty.to_string(), pair(ty))).collect(),
        }
    }

    /// The expression that makes one from its parts.
    pub(crate) fn assemble(&self, parts: &[String]) -> String {
        let list = parts.join(", ");
        match (self, parts) {
            (Self::Array(..), _) => format!("[{list}]"),
            (Self::Tuple(_), _) => format!("({list})"),
            (Self::Vector(_, len), _) => format!("Vec{len}::new({list})"),
            (Self::Fixed, _) => format!("Fixed({list})"),
            (Self::Record, [weight, tags, offset]) => {
                format!("(Record {{ offset: {offset}, weight: {weight}, tags: {tags} }})")
            }
            _ => unreachable!("{self} is not made from parts"),
        }
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int(name) | Self::Float(name) => f.write_str(name),
            Self::Array(element, len) => write!(f, "[{element}; {len}]"),
            Self::Slice(element, _) => write!(f, "[{element}]"),
            Self::Tuple(fields) => {
                write!(f, "({})", fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Option(held) => write!(f, "Option<{held}>"),
            Self::Vector(element, len) => write!(f, "Vec{len}<{element}>"),
            Self::Fixed => f.write_str("Fixed"),
            Self::Record => f.write_str("Record"),
            Self::Row => f.write_str("Row"),
        }
    }
}

impl Generator {
    /// Mostly one of the kernel's favourites, so that expressions find variables of their type.
    pub(crate) fn number_type(&mut self, wanted: impl Fn(&Ty) -> bool) -> Ty {
        let avoids_floats = self.is_plain && wanted(&Ty::Int("i32"));
        let wanted = |ty: &Ty| wanted(ty) && !(avoids_floats && matches!(ty, Ty::Float(_)));
        let favourites: Vec<_> = self.favourites.iter().filter(|ty| wanted(ty)).cloned().collect();
        let favourite = self.rng.choice(favourites).filter(|_| self.chance(80));
        favourite.unwrap_or_else(|| self.pick(&Ty::numbers().filter(wanted).collect::<Vec<_>>()))
    }

    /// `depth` is how deeply it may nest.
    pub(crate) fn any_type(&mut self, depth: usize) -> Ty {
        let number = self.number_type(|_| true);
        match self.rng.u8(if depth == 0 { 0..12 } else { 0..22 }) {
            0 => Ty::Bool,
            1..12 => number,
            12 => Ty::Array(number.into(), self.rng.usize(3..=5)),
            13 => Ty::Array(Ty::Array(number.into(), 2).into(), 2),
            14 => Ty::Array(self.any_type(depth - 1).into(), 2),
            15 | 16 => Ty::Tuple(vec![self.any_type(depth - 1), number]),
            17 => Ty::Option(self.any_type(depth - 1).into()),
            18 | 19 => Ty::Vector(number.into(), self.rng.usize(2..=4)),
            20 => Ty::Fixed,
            _ => Ty::Record,
        }
    }
}
