//! Mapped data, as the arrays that commands take.
//!
//! The device's copy of a byte is reached only through that byte's host address, and no two
//! addresses share a copy. So a borrow of the host data serves as the borrow of its copy.

use std::any::type_name;

use usm_language::mapper::{Element, Listed, flatten, flatten_mut};
use usm_language::types::as_bytes;
use usm_runtime::Because;

use super::table::{Place, Span, not_present, span_of};
use super::{Environment, Mapper};
use crate::{Data, DeviceArray, ErrorKind, Result, Slice, SliceMut, kind};

/// The most that `repr(align)` allows.
const MAX_ALIGNMENT: usize = 1 << 29;

/// The spans of the ranges that are slices of `T`.
fn spans<T: Data>(ranges: Vec<Listed<impl AsRef<[u8]>>>) -> Vec<Span> {
    let element = Element::of::<T>();
    let chosen = ranges.iter().filter(|range| range.element == element);
    chosen.map(|range| span_of(range.bytes.as_ref())).collect()
}

/// Returns the index at which each slice of `T` in a structure starts in its
/// [`flat`](Environment::flat) array, followed by the index at which the last slice ends.
///
/// So slice `i` is `offsets[i]..offsets[i + 1]`. Empty slices are counted too. The data need not be
/// mapped.
///
/// ```
/// let rows = vec![vec![1u8, 2], vec![], vec![3]];
/// assert_eq!(usm::mapping::offsets::<u8>(&rows), [0, 2, 2, 3]);
/// ```
pub fn offsets<T: Data>(data: &(impl Mapper + ?Sized)) -> Vec<usize> {
    let ends = spans::<T>(flatten(data)).into_iter().scan(0, |end, span| {
        *end += span.len().checked_div(size_of::<T>()).unwrap_or(0);
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

impl Environment {
    /// Says whether all of the data has a copy on the device, which means that each of its ranges
    /// lies inside a mapped one.
    pub fn is_present(&self, data: &(impl Mapper + ?Sized)) -> bool {
        let (ranges, table) = (flatten(data), self.table.lock());
        let mut spans = ranges.iter().map(|range| span_of(range.bytes));
        spans.all(|span| span.is_empty() || matches!(table.find(&span), Ok(Some(_))))
    }

    /// Returns the device's copy of a mapped slice, or of any part of one. You can use it wherever
    /// you would use a slice of a [`DeviceArray`].
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` if the slice does not lie inside a mapped range, or if its copy is
    /// not aligned for `T`, which can happen only to data that was mapped as another type.
    pub fn get<'a, T: Data>(&'a self, data: &'a [T]) -> Result<Slice<'a, T, kind::Device>> {
        self.joined(&[span_of(as_bytes(data))])
    }

    /// Returns the device's copy of a mapped slice, as [`get`](Self::get) does, for a command to
    /// write.
    ///
    /// # Errors
    ///
    /// It has the same errors as [`get`](Self::get).
    pub fn get_mut<'a, T: Data>(
        &'a self,
        data: &'a mut [T],
    ) -> Result<SliceMut<'a, T, kind::Device>> {
        // SAFETY: every other slice of these bytes, and every copy that the environment submits,
        // needs a borrow of the same host addresses. The table gains no entry during `&'a self`.
        self.get(data).map(|slice| unsafe { slice.assume_exclusive() })
    }

    /// Returns the copies of all the slices of `T` in a structure as one array, so that one launch
    /// can reach them all.
    ///
    /// The slices come in the order in which the mapper lists them, and [`offsets`] says where each
    /// begins. Nothing is copied, so they have to lie end to end on the device already. They do if
    /// one clause has mapped this structure, or a larger one that contains it.
    ///
    /// ```
    /// use usm::mapping::{Environment, tofrom};
    /// use usm::prelude::*;
    ///
    /// #[kernel]
    /// fn double(x: &mut i32) {
    ///     *x *= 2;
    /// }
    ///
    /// let q = Queue::new(&Device::best()?)?;
    /// let mut rows = vec![vec![1, 2], vec![3]];
    /// Environment::new(&q).region(tofrom(&mut rows), |env, rows| {
    ///     let mut all = env.flat_mut::<i32>(rows)?;
    ///     q.launch(all.len(), double(&mut all))
    /// })?;
    /// assert_eq!(rows, [vec![2, 4], vec![6]]);
    /// # Ok::<(), usm::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns `InvalidArgument` if one of the slices is not mapped, or if their copies do not lie
    /// end to end.
    pub fn flat<'a, T: Data>(
        &'a self,
        data: &'a (impl Mapper + ?Sized),
    ) -> Result<Slice<'a, T, kind::Device>> {
        self.joined(&spans::<T>(flatten(data)))
    }

    /// Returns the same array as [`flat`](Self::flat), for a command to write.
    ///
    /// # Errors
    ///
    /// It has the same errors as [`flat`](Self::flat).
    pub fn flat_mut<'a, T: Data>(
        &'a self,
        data: &'a mut (impl Mapper + ?Sized),
    ) -> Result<SliceMut<'a, T, kind::Device>> {
        let slice = self.joined(&spans::<T>(flatten_mut(data)))?;
        // SAFETY: as in `get_mut`. The mapper has lent each range exclusively for `'a`, and `joined`
        // has checked that the slice holds their copies and nothing between.
        Ok(unsafe { slice.assume_exclusive() })
    }

    /// The copies of some spans, if those follow each other in one block.
    fn joined<T: Data>(&self, spans: &[Span]) -> Result<Slice<'_, T, kind::Device>> {
        let (table, mut whole) = (self.table.lock(), None::<(Place, usize)>);
        for span in spans.iter().filter(|span| !span.is_empty()) {
            let place = table.find(span)?.ok_or_else(|| not_present(span))?.place_of(span);
            let (start, len) = whole.get_or_insert((place, 0));
            if start.plus(*len) != place {
                return Err(ErrorKind::InvalidArgument.because(format!(
                    "the slices of `{}` are not end to end on the device, because some were mapped \
                     apart or have been reordered; map them with one clause, or `get` each",
                    type_name::<T>()
                )));
            }
            *len += span.len();
        }
        drop(table);
        match whole {
            Some((Place { block, offset }, len)) => {
                self.blocks[&block].slice(offset..offset + len).cast()
            }
            None => self.nothing()?.cast(),
        }
    }

    /// An array of no bytes, which is aligned for any type.
    fn nothing(&self) -> Result<&DeviceArray<u8>> {
        if let Some(nothing) = self.nothing.get() {
            return Ok(nothing);
        }
        let nothing = DeviceArray::zeroed_aligned(&self.queue, 0, MAX_ALIGNMENT)?;
        Ok(self.nothing.get_or_init(|| nothing))
    }
}
