//! The ranges that a kernel is launched over.

use std::ops::Range;

use usm_language::launch::Geometry;

/// A range that is cut into work-groups of a shape that you choose. A kernel with an `NdItem`
/// needs one. A shape that the device cannot run is an error at the launch.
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
    /// `global` work-items in groups of `group`, which has to divide it.
    pub fn new(global: [usize; D], group: [usize; D]) -> Self {
        Self { size: global, group, covering: false }
    }

    /// As many groups of `group` as it takes to cover `size`.
    ///
    /// Only an `async` kernel runs the work-items beyond `size`, since they have to reach its
    /// barriers. It takes its elements as `Option<&T>` and `Option<&mut T>`.
    pub fn covering(size: [usize; D], group: [usize; D]) -> Self {
        Self { size, group, covering: true }
    }
}

/// What a kernel can be launched over, in one to three dimensions: `usize`, `[usize; D]`,
/// `[Range<usize>; D]` or an [`NdRange`]. The last dimension is the fastest.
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
