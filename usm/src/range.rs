//! The ranges that a kernel is launched over.

use std::ops::Range;

use usm_language::launch::Geometry;

/// A range of work-items that is cut into work-groups of a shape that you choose.
///
/// The work-items of one work-group can share local memory and wait for each other at barriers. A
/// kernel that takes an [`NdItem`](crate::NdItem), or is `async`, has to be launched over an
/// `NdRange`. If the device cannot run work-groups of that shape, the launch returns
/// `InvalidArgument`.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn group_of(item: NdItem, group: &mut usize) {
///     *group = item.group_id()[0];
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut groups = DeviceArray::zeroed(&q, 5)?;
/// q.launch(NdRange::covering([5], [2]), group_of(&mut groups))?;
/// assert_eq!(groups.to_vec()?, [0, 0, 1, 1, 2]);
/// # Ok::<(), usm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NdRange<const D: usize = 1> {
    size: [usize; D],
    group: [usize; D],
    covering: bool,
}

impl<const D: usize> NdRange<D> {
    /// Makes a range of `global` work-items, in work-groups of the shape `group`.
    ///
    /// In each dimension, `group` has to divide `global`, or the launch returns `InvalidArgument`.
    /// Use [`covering`](Self::covering) where it may not.
    pub fn new(global: [usize; D], group: [usize; D]) -> Self {
        Self { size: global, group, covering: false }
    }

    /// Makes a range with as many work-groups of the shape `group` as it takes to cover `size`.
    ///
    /// The last work-groups may then have work-items beyond `size`, which are called *padding*.
    /// They run only in an `async` kernel, where they have to reach the barriers too. Since they
    /// have no element of their own, such a kernel takes its elements as `Option<&T>` and
    /// `Option<&mut T>`.
    pub fn covering(size: [usize; D], group: [usize; D]) -> Self {
        Self { size, group, covering: true }
    }
}

/// The work-items that a kernel is launched over, in one to three dimensions.
///
/// | Type | Example | Work-items |
/// |---|---|---|
/// | `usize` | `n` | one for each index in `0..n` |
/// | `[usize; D]` | `[rows, columns]` | one for each position in that shape |
/// | `[Range<usize>; D]` | `[1..9, 1..9]` | one for each position in a box, which need not start at zero |
/// | [`NdRange`] | `NdRange::new([n], [64])` | as for a shape, in work-groups that you choose |
///
/// The last dimension varies fastest, as in a row-major array. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a range to launch over",
    note = "use a `usize`, `[rows, columns]`, `[start..end]`, or an `NdRange`"
)]
pub trait LaunchRange: sealed::Sealed {}

impl<R: sealed::Sealed> LaunchRange for R {}

pub(crate) mod sealed {
    pub trait Sealed {
        /// The work-items, or what is wrong with them.
        fn geometry(self) -> Result<super::Geometry, String>;
    }
}

impl sealed::Sealed for usize {
    fn geometry(self) -> Result<Geometry, String> {
        [self].geometry()
    }
}

impl<const D: usize> sealed::Sealed for [usize; D] {
    fn geometry(self) -> Result<Geometry, String> {
        Ok(Geometry { dimensions: D, start: [0; 3], size: Geometry::widen(self, 1), group: None })
    }
}

impl<const D: usize> sealed::Sealed for [Range<usize>; D] {
    fn geometry(self) -> Result<Geometry, String> {
        let start = Geometry::widen(self.each_ref().map(|range| range.start), 0);
        Ok(Geometry { start, ..self.map(|range| range.len()).geometry()? })
    }
}

impl<const D: usize> sealed::Sealed for NdRange<D> {
    fn geometry(self) -> Result<Geometry, String> {
        let Self { size, group, covering } = self;
        if !covering
            && size.into_iter().zip(group).any(|(size, group)| group != 0 && size % group != 0)
        {
            return Err(format!(
                "work-groups of {group:?} do not divide the range {size:?}; use `NdRange::covering`"
            ));
        }
        Ok(Geometry { group: Some(Geometry::widen(group, 1)), ..size.geometry()? })
    }
}
