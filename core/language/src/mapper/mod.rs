//! Listing the plain data in a host structure, for `usm::mapping`.
//!
//! It is in this crate because every [`Data`](crate::types::Data) is a [`Mapper`]. Only so can
//! one implementation serve both `Vec<f32>` and `Vec<Node>`.

mod containers;
mod ranges;

pub use ranges::{Element, Listed, Ranges, RangesMut, flatten, flatten_mut};

/// A structure on the host whose plain data can be *mapped*, which gives that data a copy on a
/// device.
///
/// A mapper only lists where its data is, as ranges of memory. The module `usm::mapping` does the
/// copying.
///
/// Every [`Data`](crate::types::Data) type is a mapper. So are slices, arrays, `Vec`s, `Box`es,
/// `Option`s and `&mut`s of mappers, and types with `#[derive(Mapper)]`. These may be nested to any
/// depth without overflowing the stack.
///
/// Implement the trait by hand for another kind of container, or to map only a part of a structure.
/// Both methods must list the same ranges. If they do not, the copy back to the host returns an
/// error.
///
/// ```
/// use usm::mapping::{Mapper, Ranges, RangesMut};
///
/// /// Only the first `len` values are in use.
/// struct Stack {
///     values: Vec<f32>,
///     len: usize,
/// }
///
/// impl Mapper for Stack {
///     fn list_ranges<'a>(&'a self, ranges: &mut Ranges<'a>) {
///         ranges.add(&self.values[..self.len]);
///     }
///
///     fn list_ranges_mut<'a>(&'a mut self, ranges: &mut RangesMut<'a>) {
///         ranges.add(&mut self.values[..self.len]);
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be mapped to a device",
    note = "derive `Mapper` or `Data` for it, or leave its field out with `#[mapper(skip)]`"
)]
pub trait Mapper {
    /// Adds each part of the structure to `ranges`, so that it can be copied to a device.
    fn list_ranges<'a>(&'a self, ranges: &mut Ranges<'a>);

    /// Adds the same parts to `ranges`, so that they can be overwritten from a device.
    fn list_ranges_mut<'a>(&'a mut self, ranges: &mut RangesMut<'a>);

    /// Adds a slice of these, which is one range if they are `Data`. `size` is that of the elements
    /// that the user sees, which may be arrays of these.
    #[doc(hidden)]
    fn __list_slice<'a>(slice: &'a [Self], _size: usize, ranges: &mut Ranges<'a>)
    where
        Self: Sized,
    {
        slice.iter().for_each(|part| ranges.defer(part));
    }

    /// As `__list_slice`, to be written.
    #[doc(hidden)]
    fn __list_slice_mut<'a>(slice: &'a mut [Self], _size: usize, ranges: &mut RangesMut<'a>)
    where
        Self: Sized,
    {
        slice.iter_mut().for_each(|part| ranges.defer(part));
    }
}

/// The methods of `Mapper`, for a type that is `Data`.
#[doc(hidden)]
#[macro_export]
macro_rules! map_as_data {
    () => {
        fn list_ranges<'r>(&'r self, ranges: &mut $crate::mapper::Ranges<'r>) {
            ranges.__data(::core::slice::from_ref(self), ::core::option::Option::None);
        }

        fn list_ranges_mut<'r>(&'r mut self, ranges: &mut $crate::mapper::RangesMut<'r>) {
            ranges.__data(::core::slice::from_mut(self), ::core::option::Option::None);
        }

        fn __list_slice<'r>(all: &'r [Self], size: usize, ranges: &mut $crate::mapper::Ranges<'r>) {
            ranges.__data(all, ::core::option::Option::Some(size));
        }

        fn __list_slice_mut<'r>(
            all: &'r mut [Self],
            size: usize,
            ranges: &mut $crate::mapper::RangesMut<'r>,
        ) {
            ranges.__data(all, ::core::option::Option::Some(size));
        }
    };
}
