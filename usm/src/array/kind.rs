//! The three kinds of memory, as types for the parameter `K` of an [`Array`](crate::Array).

use super::Sealed;

/// A kind of memory: [`Device`], [`Host`] or [`Shared`]. Use it as a bound to write code for an
/// [`Array`](crate::Array) of any kind. The trait is sealed.
pub trait Kind: Sealed + 'static {
    #[doc(hidden)]
    const KIND: usm_runtime::Kind;
}

/// A kind of memory that the host can read and write in place, through guards and in host tasks:
/// [`Host`] or [`Shared`].
pub trait HostVisible: Kind {}

macro_rules! kinds {
    ($($name:ident $array:literal),*) => {$(
        #[doc = concat!("The kind of a [`", $array, "`](crate::", $array, ").")]
        #[derive(Debug)]
        pub enum $name {}

        impl Sealed for $name {}

        impl Kind for $name {
            const KIND: usm_runtime::Kind = usm_runtime::Kind::$name;
        }
    )*};
}

kinds!(Device "DeviceArray", Host "HostArray", Shared "SharedArray");

impl HostVisible for Host {}
impl HostVisible for Shared {}
