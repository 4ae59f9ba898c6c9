//! A work-item's position. It holds numbers only, so nothing can outlive a launch through it.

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
}
