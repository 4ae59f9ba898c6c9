//! A kernel with its arguments, and the checks that make them fit a range.

use std::sync::Arc;

use smallvec::SmallVec;
use usm_ir::Kernel;
use usm_language::launch::{Entry, Form, Geometry, WIDE};

use crate::execute::{ArrayFacts, Checked, Device, Kind, View, check_device, shown};
use crate::support::Result;

/// A kernel with its arguments.
pub struct Call<'a> {
    /// The kernel.
    pub entry: &'static Entry,
    /// The by-value arguments, end to end.
    pub values: SmallVec<[u8; 48]>,
    /// The array arguments, in order.
    pub arrays: SmallVec<[ArrayArgument<'a>; 4]>,
}

/// One array that a kernel is given.
#[derive(Clone, Copy)]
pub struct ArrayArgument<'a> {
    /// The name of its parameter.
    pub name: &'static str,
    /// What the kernel does with it.
    pub role: Role,
    /// Its memory.
    pub source: Source<'a>,
    /// Its number of elements.
    pub len: usize,
    /// The dimensions and the extents of its shape, if it was given one.
    pub shape: Option<(usize, [usize; 3])>,
}

/// What a kernel does with an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Each work-item has one element.
    Element {
        /// Whether it may write it.
        mutable: bool,
        /// Whether it may be without one.
        optional: bool,
    },
    /// Each work-item has as many elements as the last extent of the shape.
    Chunk,
    /// Any work-item reads any element.
    Read,
    /// Any work-item reads and writes any element.
    Shared,
    /// As `Shared`, in a kernel of the library's own that writes every element and reads none.
    Replaced,
    /// Its one element is replaced.
    Result,
    /// As `Read`, in a reduction of the library's own, which can then end a fused chain.
    ///
    /// Each work-group reads only so many consecutive elements, and first
    /// [visits](usm_language::types::NdItem::__visit) each of them once. It writes one element of a
    /// `Replaced` array, and would write the same if it were the only work-group of a launch over
    /// those elements.
    Span(usize),
}

/// The memory of an array argument.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// An array of the user's.
    View(View<'a>),
    /// A work-group's local memory.
    Local,
    /// A temporary for the partial results of a reduction, which have this layout.
    Partials(std::alloc::Layout),
}

fn count(extents: [usize; 3]) -> Option<usize> {
    if extents.contains(&0) { Some(0) } else { extents.into_iter().try_fold(1, usize::checked_mul) }
}

impl Checked for (&Geometry, &Call<'_>) {
    fn range(&self) -> &Geometry {
        self.0
    }

    fn values(&self) -> &[u8] {
        &self.1.values
    }

    fn arrays(&self) -> usize {
        self.1.arrays.len()
    }

    fn array(&self, number: usize) -> ArrayFacts {
        let array = &self.1.arrays[number];
        let shape = array.shape.map_or([0; 3], |(_, shape)| shape);
        ArrayFacts { len: array.len, shape, is_aligned: array.is_aligned() }
    }

    fn reduces(&self) -> bool {
        self.1.arrays.iter().any(|array| matches!(array.source, Source::Partials(_)))
    }
}

impl Call<'_> {
    /// Says what is wrong, if the kernel cannot run over this range with these arguments. Kernels
    /// reach their own elements unchecked on the strength of this.
    pub(super) fn check(&self, range: &Geometry, device: &Arc<Device>) -> Result<(), String> {
        let dimensions = range.dimensions;
        if let Some(own) = self.entry.dimensions.filter(|&own| own != dimensions) {
            return Err(format!(
                "its item is {own}-dimensional, and the range {dimensions}-dimensional; write `Item<{dimensions}>` or `NdItem<{dimensions}>`, or change the range"
            ));
        }
        if self.entry.needs_groups && range.group.is_none() {
            return Err(
                "it takes an `NdItem` or is `async`, so its range has to be an `NdRange`".into()
            );
        }
        let items = count(range.size).filter(|&items| items <= 1 << 62).ok_or_else(|| {
            format!("the range {:?} has more than 2^62 work-items", shown(&range.size, dimensions))
        })?;
        let is_padded =
            |group: [usize; 3]| (0..3).any(|axis| !range.size[axis].is_multiple_of(group[axis]));
        let runs_padding = self.entry.options.waits && range.group.is_some_and(is_padded);

        for array in &self.arrays {
            let checked = match (array.role, array.source) {
                (_, Source::Local) if !self.entry.needs_groups => {
                    Err("is local memory, so the kernel needs an `NdItem` parameter".into())
                }
                (Role::Element { optional: false, .. }, _) if runs_padding => {
                    Err("has no element for the range's padding; make the parameter an `Option`"
                        .into())
                }
                (_, Source::View(view)) => {
                    check_device(view, device).and_then(|()| array.check_length(range, items))
                }
                _ => Ok(()),
            };
            checked.map_err(|problem| format!("`{}` {problem}", array.name))?;
        }
        Ok(())
    }
}

/// Says what is wrong, if the range has padding that would make a strided loop skip or repeat.
pub(super) fn check_strides(
    kernel: &Kernel,
    range: &Geometry,
    entry: &Entry,
) -> Result<(), String> {
    let Some(group) = range.group else { return Ok(()) };
    let is_padded = |axis: &usize| !range.size[*axis].is_multiple_of(group[*axis]);
    let Some(line) = (0..3).filter(is_padded).find_map(|axis| kernel.strides[axis]) else {
        return Ok(());
    };
    let whole: [usize; 3] =
        std::array::from_fn(|axis| range.size[axis].next_multiple_of(group[axis]));
    let [whole, group] = [&whole, &group].map(|extents| shown(extents, range.dimensions));
    let problem = match entry.options.waits {
        true => "it strides by `global_size`, and the range's padding runs too, so it would repeat",
        false => {
            "it strides by whole work-groups, and the range's padding does not run, so it would skip"
        }
    };
    Err(format!(
        "{problem} elements (the size is taken at {line}); launch it over `NdRange::new({whole:?}, {group:?})`"
    ))
}

impl ArrayArgument<'_> {
    pub(super) fn form(&self) -> Form {
        match (self.source, self.role, self.shape) {
            (Source::Local, ..) => Form::Local(self.len),
            (_, Role::Element { .. }, Some(_)) => Form::Grid,
            (Source::View(view), ..) if view.storage.kind == Kind::Atomic => Form::WithHost,
            _ => Form::Flat,
        }
    }

    /// Whether every copy of it starts at a multiple of [`WIDE`].
    pub(crate) fn is_aligned(&self) -> bool {
        matches!(self.source, Source::View(view) if view.starts_at_multiple_of(WIDE))
    }

    pub(super) fn allows_wide_access(&self) -> bool {
        self.is_aligned() && self.form() == Form::Flat
    }

    fn check_length(&self, range: &Geometry, items: usize) -> Result<(), String> {
        let len = self.len;
        let expect = |fits: bool, why: &dyn Fn() -> String| {
            if fits { Ok(()) } else { Err(format!("has {len} elements, but {}", why())) }
        };
        match (self.role, self.shape) {
            (Role::Chunk, Some((_, [.., width]))) => {
                expect(items.checked_mul(width) == Some(len), &|| {
                    format!("each of {items} work-items needs a chunk of {width}")
                })
            }
            (Role::Element { .. }, None) => expect(len == items, &|| {
                let other = match range.dimensions {
                    1 => "a slice",
                    _ => "`grid(shape)` or `grid_mut(shape)` for a box inside the array",
                };
                format!("the range has {items} work-items; make them equal, or pass {other}")
            }),
            (Role::Result, _) => expect(len == 1, &|| "a reduction needs exactly one".into()),
            (role, Some((dimensions, shape))) => {
                let extents = shown(&shape, dimensions);
                expect(count(shape) == Some(len), &|| format!("its shape is {extents:?}"))?;
                let end: [usize; 3] =
                    std::array::from_fn(|axis| range.start[axis] + range.size[axis]);
                let inside = dimensions == range.dimensions
                    && (items == 0 || (0..3).all(|axis| end[axis] <= shape[axis]));
                if inside || role == Role::Read {
                    return Ok(());
                }
                Err(format!(
                    "has the shape {extents:?}, and the range ends at {:?}",
                    shown(&end, range.dimensions)
                ))
            }
            (_, None) => Ok(()),
        }
    }
}
