//! An operation that may become a link of a chain.

use std::sync::Arc;

use smallvec::SmallVec;
use usm_language::chain::Action;
use usm_language::launch::{ArrayValue, Form, WIDE};

use crate::driver::Sharing;
use crate::execute::{Device, Kind, Launch, Program, Reach, Use, View, Work};
use crate::support::Result;

/// An operation, with what it uses.
pub(crate) struct Part {
    pub(crate) work: Work,
    pub(crate) uses: SmallVec<[Use; 4]>,
}

/// One array argument of a part.
#[derive(Clone, Copy)]
pub(super) struct Argument<'a> {
    /// An empty array has none, nor has local memory.
    pub(super) used: Option<&'a Use>,
    pub(super) reach: Reach,
    pub(super) form: Form,
    pub(super) value: ArrayValue,
}

impl Argument<'_> {
    pub(super) fn is_by_element(&self) -> bool {
        self.used.is_some() && matches!(self.reach, Reach::Own | Reach::Span(_))
    }

    /// Whether each work-item has the same element of both.
    pub(super) fn has_elements_of(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Use, &Use)| {
            a.storage.id == b.storage.id && a.range == b.range && a.mirrored == b.mirrored
        };
        self.is_by_element()
            && other.is_by_element()
            && self.used.zip(other.used).is_some_and(is_same)
            && (self.form, self.value.len, self.value.shape)
                == (other.form, other.value.len, other.value.shape)
    }
}

impl Work {
    /// What it would be as a link, or why it cannot be one.
    pub(super) fn action(&self) -> Result<Action, &'static str> {
        let launch = match self {
            Self::Fill { .. } | Self::Repeat { .. } => return Ok(Action::Fill),
            Self::Copy { .. } => return Ok(Action::Copy),
            Self::Launch(launch) => launch,
            _ => return Err("one is no launch, fill or copy, or has an empty range"),
        };
        let (Program { kernel, has_local_memory, .. }, entry) =
            (&*launch.program, launch.program.code.entry());
        let (range, is_reduction) = (&launch.arguments.geometry, launch.arguments.stage.is_some());
        if launch.follows_pointers {
            Err("one follows stored pointers")
        } else if !kernel.prints.is_empty() || kernel.with_host {
            Err("one prints, or shares atomics with the host")
        } else if entry.options.fast_math {
            Err("one has `fast_math`, and so might round differently")
        } else if !kernel.tables.is_empty() {
            Err("one has a large constant or argument")
        } else if range.size.contains(&0) {
            Err("one has an empty range")
        } else if self.span().is_none()
            && (entry.options.waits
                || *has_local_memory && !is_reduction
                || launch.program.variant.forms.iter().any(|form| matches!(form, Form::Local(_))))
        {
            Err("one has barriers or local memory")
        } else if entry.needs_groups && range.dimensions > 1 {
            Err("one takes an `NdItem` of several dimensions")
        } else {
            Ok(Action::Kernel(entry))
        }
    }

    pub(super) fn launch(&self) -> Option<&Launch> {
        if let Self::Launch(launch) = self { Some(launch) } else { None }
    }

    /// The elements of each work-group, if it is one of the library's reductions.
    pub(super) fn span(&self) -> Option<usize> {
        self.launch()?
            .reach
            .iter()
            .find_map(|reach| if let Reach::Span(span) = reach { Some(*span) } else { None })
    }

    /// Whether no link can come after it.
    pub(super) fn reduces(&self) -> bool {
        self.launch().is_some_and(|launch| launch.arguments.stage.is_some())
            || self.span().is_some()
    }

    /// How many work-items the links of its chain have, if it is a launch.
    pub(super) fn items(&self) -> Option<usize> {
        let Launch { arguments, reach, .. } = self.launch()?;
        let spanned = reach.iter().position(|reach| matches!(reach, Reach::Span(_)));
        Some(
            spanned.map_or(arguments.geometry.size.iter().product(), |array| {
                arguments.arrays[array].len
            }),
        )
    }

    /// How it uses its operand with this number.
    pub(super) fn reach(&self, operand: usize) -> Reach {
        match self {
            Self::Launch(launch) => {
                let array = launch.operands.get(operand);
                array.and_then(|&array| launch.reach.get(array)).copied().unwrap_or(Reach::Any)
            }
            _ => Reach::Own,
        }
    }

    pub(super) fn pattern(&self) -> Option<&[u8]> {
        if let Self::Fill { pattern, .. } | Self::Repeat { pattern, .. } = self {
            Some(pattern)
        } else {
            None
        }
    }
}

impl Part {
    pub(super) fn duplicate(&self) -> Self {
        Self { work: self.work.duplicate(), uses: self.uses.clone() }
    }

    pub(crate) fn span(&self) -> Option<usize> {
        self.work.span()
    }

    /// Its uses as a link, which has no need of a fill's staged pattern.
    pub(super) fn linked_uses(&self) -> &[Use] {
        &self.uses[usize::from(matches!(self.work, Work::Repeat { .. }))..]
    }

    /// Its array arguments, as a link of a chain with so many work-items.
    pub(super) fn arguments(&self, items: usize) -> impl Iterator<Item = Argument<'_>> {
        let (launch, uses) = (self.work.launch(), self.linked_uses());
        (0..launch.map_or(uses.len(), |own| own.reach.len())).map(move |array| match launch {
            Some(launch) => Argument {
                used: launch
                    .operands
                    .iter()
                    .position(|&own| own == array)
                    .map(|operand| &uses[operand]),
                reach: launch.reach[array],
                form: launch.program.variant.forms[array],
                value: launch.arguments.arrays[array],
            },
            None => {
                let value = ArrayValue { len: items, ..ArrayValue::default() };
                Argument { used: Some(&uses[array]), reach: Reach::Own, form: Form::Flat, value }
            }
        })
    }

    /// Whether a kernel of `device` with so many work-items could do this fill or copy, in one access each.
    pub(super) fn is_moved_by(&self, device: &Arc<Device>, items: usize) -> bool {
        self.linked_uses().iter().all(|used| {
            let (storage, element) = (&used.storage, used.range.len() / items);
            let is_reached = match storage.kind {
                Kind::Device => Arc::ptr_eq(&storage.device, device),
                Kind::Host | Kind::Shared => {
                    let is_in_place = device.info().sharing > Sharing::Discrete;
                    used.mirrored == storage.is_mirrored_on(device)
                        && (used.mirrored || is_in_place && storage.is_allocated_by(device))
                }
                Kind::Atomic | Kind::Staging => false,
            };
            is_reached
                && element * items == used.range.len()
                && element <= WIDE
                && self.work.pattern().is_none_or(|pattern| element.is_multiple_of(pattern.len()))
                && View::of(used).starts_at_multiple_of(1 << element.trailing_zeros())
        })
    }
}
