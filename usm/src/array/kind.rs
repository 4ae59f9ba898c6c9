//! The three kinds of memory, as types.

use super::Sealed;

/// A kind of memory.
pub trait Kind: Sealed + 'static {
    #[doc(hidden)]
    const KIND: usm_runtime::Kind;
}

/// A kind of memory that the host can read and write through guards.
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
