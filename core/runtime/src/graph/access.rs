//! What a use does to its bytes.

/// How a command uses a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Reads and writes.
    Update,
    /// An update by a kernel that is known to store every element before it loads it.
    Store,
    /// A fill, or the destination of a copy. It clears an earlier failure.
    Overwrite,
}

impl Access {
    pub(crate) fn writes(self) -> bool {
        self != Self::Read
    }

    pub(crate) fn needs_contents(self) -> bool {
        matches!(self, Self::Read | Self::Update)
    }

    /// What a use and a later one amount to. Only the first decides whether old contents matter.
    pub(crate) fn then(first: Option<Self>, second: Self) -> Self {
        match first {
            None => second,
            Some(Self::Read) if second.writes() => Self::Update,
            Some(first) => first,
        }
    }

    pub(crate) fn inherits_failure(self) -> bool {
        self != Self::Overwrite
    }
}
