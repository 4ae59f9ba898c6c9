//! The driver's native binaries: a digest, and then each part after its length.

use crate::limits::limits;

pub(crate) struct Native<'a> {
    /// Those of the first build. Any that come with the binary have no effect.
    pub(crate) flags: &'a str,
    /// It describes the kernels' parameters.
    pub(crate) spirv: &'a [u8],
    /// The OpenCL driver's own binary.
    pub(crate) code: &'a [u8],
}

impl<'a> Native<'a> {
    pub(crate) fn write(&self) -> Vec<u8> {
        let mut body = Vec::new();
        for part in [self.flags.as_bytes(), self.spirv, self.code] {
            body.extend(part.len().to_le_bytes());
            body.extend(part);
        }
        [&limits().digest(&body[..])[..], &body].concat()
    }

    /// Nothing, if the bytes are damaged or were made for another device.
    pub(crate) fn read(bytes: &'a [u8]) -> Option<Self> {
        let (digest, mut body) = bytes.split_first_chunk()?;
        if *digest != limits().digest(body) {
            return None;
        }
        let mut part = || {
            let (length, rest) = body.split_first_chunk()?;
            let (part, rest) = rest.split_at_checked(usize::from_le_bytes(*length))?;
            body = rest;
            Some(part)
        };
        Some(Self { flags: str::from_utf8(part()?).ok()?, spirv: part()?, code: part()? })
    }
}
