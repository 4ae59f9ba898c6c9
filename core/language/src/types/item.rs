//! A work-item's position. It holds numbers only, so nothing can outlive a launch through it.

use std::ops::Range;

use crate::launch::Geometry;

/// A work-item's position in a range. The last dimension is the fastest.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn product(item: Item<2>, out: &mut usize) {
///     let [y, x] = item.id();
///     *out = y * x;
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut table = DeviceArray::zeroed(&q, 6)?;
/// q.launch([2, 3], product(&mut table))?;
/// assert_eq!(table.to_vec()?, [0, 0, 0, 0, 1, 2]);
/// # Ok::<(), usm::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Item<const D: usize = 1> {
    pub(crate) id: [usize; 3],
    pub(crate) size: [usize; 3],
}

impl<const D: usize> Item<D> {
    /// The id. It counts from the start of the range: in `[1..9]`, from 1.
    #[inline(always)]
    pub fn id(self) -> [usize; D] {
        Geometry::narrow(self.id)
    }

    /// The number of work-items in each dimension.
    #[inline(always)]
    pub fn size(self) -> [usize; D] {
        Geometry::narrow(self.size)
    }
}

/// A work-item's position in an `NdRange`, and its access to its work-group.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// async fn group_sum(item: NdItem, value: &mut u32) {
///     *value = item.reduce(*value, Combine::Add).await;
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[1, 2, 3, 4])?;
/// q.launch(NdRange::new([4], [2]), group_sum(&mut a))?;
/// assert_eq!(a.to_vec()?, [3, 3, 7, 7]);
/// # Ok::<(), usm::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct NdItem<const D: usize = 1> {
    pub(crate) item: Item<D>,
    pub(crate) local_id: [usize; 3],
    pub(crate) local_size: [usize; 3],
    pub(crate) group_id: [usize; 3],
    pub(crate) sub_group_size: usize,
}

impl<const D: usize> NdItem<D> {
    /// The id in the whole range. In a covering range's padding, it is not less than the size.
    #[inline(always)]
    pub fn global_id(self) -> [usize; D] {
        self.item.id()
    }

    /// The size of the whole range, without any padding.
    #[inline(always)]
    pub fn global_size(self) -> [usize; D] {
        self.item.size()
    }

    /// The id within the work-group.
    #[inline(always)]
    pub fn local_id(self) -> [usize; D] {
        Geometry::narrow(self.local_id)
    }

    /// The shape of the work-group.
    #[inline(always)]
    pub fn local_size(self) -> [usize; D] {
        Geometry::narrow(self.local_size)
    }

    /// The id of the work-group.
    #[inline(always)]
    pub fn group_id(self) -> [usize; D] {
        Geometry::narrow(self.group_id)
    }

    /// The number of work-groups in each dimension.
    #[inline(always)]
    pub fn group_count(self) -> [usize; D] {
        Geometry::narrow(std::array::from_fn(|axis| {
            self.item.size[axis].div_ceil(self.local_size[axis])
        }))
    }

    #[inline(always)]
    pub(crate) fn with_dimensions<const E: usize>(self) -> NdItem<E> {
        let Self { item: Item { id, size }, local_id, local_size, group_id, sub_group_size } = self;
        NdItem { item: Item { id, size }, local_id, local_size, group_id, sub_group_size }
    }

    /// Says that this work-item, and no other, is about to read the element with that index. In the
    /// library's reductions, that is where the kernels that are fused in front compute it.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __visit(self, _index: usize) {}

    /// This work-item's share of `0..len`, for the loop that CUDA calls grid-stride. The work-items of any
    /// range get each index once between them, and neighbours get neighbours. Padding gets none.
    ///
    /// ```
    /// use usm::prelude::*;
    ///
    /// #[kernel]
    /// fn number(item: NdItem, out: &[Cell<usize>]) {
    ///     for i in item.strided(out.len()) {
    ///         out[i].set(i);
    ///     }
    /// }
    ///
    /// let q = Queue::new(&Device::best()?)?;
    /// let mut out = DeviceArray::zeroed(&q, 7)?;
    /// q.launch(NdRange::covering([3], [2]), number(&mut out))?;
    /// assert_eq!(out.to_vec()?, [0, 1, 2, 3, 4, 5, 6]);
    /// # Ok::<(), usm::Error>(())
    /// ```
    #[inline(always)]
    pub fn strided(self, len: usize) -> Strided {
        let Range { start, end } = self.__share(len);
        Strided { next: start, stride: self.__stride(), len: end }
    }

    /// The range that `strided` steps through.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __share(self, len: usize) -> Range<usize> {
        let Item { id: [z, y, x], size: [depth, height, width] } = self.item;
        let place = z.wrapping_mul(height).wrapping_add(y).wrapping_mul(width).wrapping_add(x);
        place..if z < depth && y < height && x < width { len } else { 0 }
    }

    /// Its step.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __stride(self) -> usize {
        self.item.size.iter().product()
    }
}

/// The indices of [`NdItem::strided`].
#[derive(Clone, Debug)]
pub struct Strided {
    next: usize,
    stride: usize,
    len: usize,
}

impl Iterator for Strided {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        self.next = index.saturating_add(self.stride);
        (index < self.len).then_some(index)
    }
}
