//! A work-item's position. It holds numbers only, so nothing can outlive a launch through it.

use std::ops::Range;

use crate::launch::Geometry;

/// A kernel's parameter that gives the position of the work-item in the range.
///
/// A kernel runs once for each point of its range, and each of these runs is a *work-item*. `D` is
/// the number of dimensions of the range, from one to three. The parameter takes no argument.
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
///
/// Work-items match the elements of an array in row-major order: the last coordinate changes
/// fastest. For work-items that cooperate, use [`NdItem`] instead.
#[derive(Clone, Copy, Debug)]
pub struct Item<const D: usize = 1> {
    pub(crate) id: [usize; 3],
    pub(crate) size: [usize; 3],
}

impl<const D: usize> Item<D> {
    /// Returns the coordinates of this work-item.
    ///
    /// They lie within the range as it was given. So over `[1..9]`, the first work-item has the id
    /// `[1]`.
    #[inline(always)]
    pub fn id(self) -> [usize; D] {
        Geometry::narrow(self.id)
    }

    /// Returns the number of work-items in each dimension of the range.
    #[inline(always)]
    pub fn size(self) -> [usize; D] {
        Geometry::narrow(self.size)
    }
}

/// A kernel's parameter that gives the position of the work-item, and lets it cooperate with the
/// others of its work-group.
///
/// A kernel with an `NdItem` is launched over an `NdRange` of `D` dimensions, which cuts the range
/// into *work-groups* of equal shape. A work-group is what CUDA calls a block. Its work-items can
/// wait for each other, exchange values, and share *local memory*, which the macro `local!`
/// declares. Different work-groups run in no particular order. The parameter takes no argument.
///
/// ```
/// use usm::prelude::*;
///
/// /// Reverses the elements of each work-group, and adds the group's sum to each.
/// #[kernel]
/// async fn reverse_and_add(item: NdItem, value: &mut u32) {
///     let (tile, [i]) = (local![u32; 2], item.local_id());
///     tile[i].set(*value);
///     item.barrier().await; // The whole tile has been written.
///     let sum = item.reduce(*value, Combine::Add).await;
///     *value = tile[1 - i].get() + sum;
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[1, 2, 30, 40])?;
/// // Four work-items, in work-groups of two.
/// q.launch(NdRange::new([4], [2]), reverse_and_add(&mut a))?;
/// assert_eq!(a.to_vec()?, [5, 4, 110, 100]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Waiting for the work-group
///
/// Each method that returns a future, such as [`barrier`](Self::barrier) and
/// [`reduce`](Self::reduce), is an operation of the whole work-group. A kernel that uses one is an
/// `async fn`, and writes `.await` right after the call. The call may be in a branch or a loop, as
/// long as all work-items of the group reach it together, or none does. If only some reach it, the
/// kernel faults, and does not hang.
///
/// # Padding
///
/// `NdRange::covering` rounds a range up to whole work-groups, and the extra work-items are its
/// *padding*. Only an `async` kernel runs them, since they have to reach its barriers. Such a
/// kernel takes its elements as `Option<&T>` and `Option<&mut T>`, and compares
/// [`global_id`](Self::global_id) with [`global_size`](Self::global_size) before it uses the id as
/// an index.
#[derive(Clone, Copy, Debug)]
pub struct NdItem<const D: usize = 1> {
    pub(crate) item: Item<D>,
    pub(crate) local_id: [usize; 3],
    pub(crate) local_size: [usize; 3],
    pub(crate) group_id: [usize; 3],
    pub(crate) sub_group_size: usize,
}

impl<const D: usize> NdItem<D> {
    /// Returns the coordinates of this work-item in the whole range.
    ///
    /// In [the padding](Self#padding), some coordinate is at or beyond the
    /// [`global_size`](Self::global_size).
    #[inline(always)]
    pub fn global_id(self) -> [usize; D] {
        self.item.id()
    }

    /// Returns the number of work-items in each dimension of the whole range, without any padding.
    #[inline(always)]
    pub fn global_size(self) -> [usize; D] {
        self.item.size()
    }

    /// Returns the coordinates of this work-item within its work-group.
    #[inline(always)]
    pub fn local_id(self) -> [usize; D] {
        Geometry::narrow(self.local_id)
    }

    /// Returns the number of work-items in each dimension of a work-group.
    #[inline(always)]
    pub fn local_size(self) -> [usize; D] {
        Geometry::narrow(self.local_size)
    }

    /// Returns the coordinates of this work-group among all work-groups.
    #[inline(always)]
    pub fn group_id(self) -> [usize; D] {
        Geometry::narrow(self.group_id)
    }

    /// Returns the number of work-groups in each dimension.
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

    /// Returns this work-item's share of the indices `0..len`, for what CUDA calls a grid-stride
    /// loop.
    ///
    /// Whatever the range is, each index goes to exactly one work-item. Neighbouring work-items get
    /// neighbouring indices, which is how a GPU reads memory fastest. A work-item in the padding
    /// gets none.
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

    /// The step that `strided` takes.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __stride(self) -> usize {
        self.item.size.iter().product()
    }
}

/// An iterator over one work-item's share of some indices, which [`NdItem::strided`] returns.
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
