//! Patterns.

use nanoserde::{DeBin, SerBin};

use crate::{Id, Literal, Question};

/// The kinds of pattern.
#[derive(Debug, SerBin, DeBin)]
#[expect(missing_docs, reason = "the variants are Rust's patterns, with their parts in order")]
pub enum Pattern {
    Any,
    Bind {
        id: Id,
        name: String,
        by_ref: bool,
        mutable: bool,
        inner: Option<Box<Pattern>>,
    },
    Equal(Bound),
    /// The flag says whether the end is included.
    Range(Option<Bound>, Option<Bound>, bool),
    /// A tuple, an array or a slice: what is before `..`, at it and after it.
    Sequence(Vec<Pattern>, Option<Box<Pattern>>, Vec<Pattern>),
    /// Fields by their names.
    Fields(Vec<(String, Pattern)>),
    /// A struct or a variant with this name, and one of the two kinds above for what it holds.
    Named(String, Box<Pattern>),
    Deref(Box<Pattern>),
    Or(Vec<Pattern>),
}

/// A value in a pattern.
#[derive(Debug, SerBin, DeBin)]
pub enum Bound {
    /// It has the type that is matched.
    Literal(Literal),
    /// rustc computes it.
    Constant(Question),
}

impl Pattern {
    /// The patterns directly inside it.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Any | Self::Equal(_) | Self::Range(..) => Vec::new(),
            Self::Bind { inner, .. } => inner.as_deref().into_iter().collect(),
            Self::Sequence(before, rest, after) => {
                before.iter().chain(rest.as_deref()).chain(after).collect()
            }
            Self::Fields(fields) => fields.iter().map(|(_, pattern)| pattern).collect(),
            Self::Named(_, inner) | Self::Deref(inner) => vec![inner],
            Self::Or(alternatives) => alternatives.iter().collect(),
        }
    }

    /// Whether it declares a variable.
    pub fn binds(&self) -> bool {
        matches!(self, Self::Bind { .. }) || self.children().into_iter().any(Self::binds)
    }

    /// Whether it does so inside a `|`.
    pub fn binds_in_alternatives(&self) -> bool {
        matches!(self, Self::Or(_)) && self.binds()
            || self.children().into_iter().any(Self::binds_in_alternatives)
    }

    /// Whether it has a `ref mut`, and so may change what it matches.
    pub fn borrows_mutably(&self) -> bool {
        matches!(self, Self::Bind { by_ref: true, mutable: true, .. })
            || self.children().into_iter().any(Self::borrows_mutably)
    }
}
