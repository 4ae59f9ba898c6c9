//! The pointers that calls are given.
//!
//! Each type here is laid out as a C pointer and cannot be made in Rust, so a value comes from a
//! caller, who promises that it is null or is what the specification says.

use std::ffi::{CStr, c_char};

use level_zero_sys::*;

use crate::report::{require, violation};
use crate::tags::Tagged;

/// A pointer to one value, which the call reads or writes.
#[repr(transparent)]
pub(crate) struct One<T>(*mut T);

impl<T: Copy> One<T> {
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub(crate) fn read(&self) -> T {
        require!(!self.is_null(), "a required pointer is null");
        // SAFETY: it is not null, so the caller promises a value.
        unsafe { self.0.read() }
    }

    pub(crate) fn write(&self, value: T) {
        require!(!self.is_null(), "a required pointer is null");
        // SAFETY: it is not null, so the caller promises room for a value.
        unsafe { self.0.write(value) }
    }
}

impl<T: Copy + Tagged> One<T> {
    pub(crate) fn checked(&self) -> T {
        let value = self.read();
        value.check();
        value
    }

    /// Writes all but `stype` and `pNext`, which stay the caller's.
    pub(crate) fn answer(&self, value: T) {
        self.checked();
        let head = One(self.0.cast::<ze_base_properties_t>());
        let kept = head.read();
        self.write(value);
        head.write(kept);
    }

    /// Looks along `pNext`. Structures of other extensions are passed over.
    pub(crate) fn extension<E: Tagged>(&self) -> Option<One<E>> {
        let mut next = One::<ze_base_desc_t>(self.checked().head().1.cast_mut().cast());
        while !next.is_null() {
            let link = next.read();
            if E::TAGS.contains(&link.stype) {
                return Some(One(next.0.cast()));
            }
            next = One(link.pNext.cast_mut().cast());
        }
        None
    }
}

/// A pointer to as many values as another argument says.
#[repr(transparent)]
pub(crate) struct Many<T>(*mut T);

impl<T: Copy> Many<T> {
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    ///
    /// `count` is the number that the caller gave for this array.
    pub(crate) unsafe fn read(&self, count: usize) -> &[T] {
        // SAFETY: this function's promise.
        unsafe { slice(self.0, count) }
    }

    /// Answers a query for a list: with its length if the count is 0, and otherwise with what fits.
    pub(crate) fn list(&self, count: &One<u32>, values: &[T], write: fn(&One<T>, T)) {
        let room = count.read() as usize;
        let given = if room == 0 { values.len() } else { room.min(values.len()) };
        count.write(given as u32);
        if room > 0 && !self.is_null() {
            (0..given).for_each(|index| write(&One(self.0.wrapping_add(index)), values[index]));
        }
    }
}

impl Many<u8> {
    /// Answers a query for bytes: with their number, and with them too unless this is null.
    pub(crate) fn bytes(&self, size: &One<usize>, bytes: &[u8]) {
        if !self.is_null() {
            let room = size.read();
            require!(room >= bytes.len(), "there is room for {room} of {} bytes", bytes.len());
            // SAFETY: the caller promises `room` bytes, which are not the driver's own.
            unsafe { self.0.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        size.write(bytes.len());
    }
}

/// # Safety
///
/// The pointer is null, or is to `count` values that outlive the result.
pub(crate) unsafe fn slice<'a, T>(start: *const T, count: usize) -> &'a [T] {
    match (count, start.is_null()) {
        (0, _) => &[],
        (_, true) => violation!("an array of {count} is null"),
        // SAFETY: this function's promise.
        _ => unsafe { std::slice::from_raw_parts(start, count) },
    }
}

/// # Safety
///
/// The pointer is null, or is to a C string.
pub(crate) unsafe fn text(start: *const c_char) -> Option<String> {
    // SAFETY: this function's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned())
}

/// A name as structures hold it, cut to fit.
pub(crate) fn name(text: &[u8]) -> [c_char; 256] {
    std::array::from_fn(|index| text.get(index).filter(|_| index < 255).map_or(0, |&b| b as c_char))
}

/// Checks flags whose bits are the lowest, or a member of an enumeration that counts from 0.
pub(crate) fn at_most(what: &str, value: u32, most: u32) {
    require!(value <= most, "{what} is {value:#x}, and the most that is defined is {most:#x}");
}
