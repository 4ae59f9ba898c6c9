//! Keeps translations between runs of a program.
//!
//! The key is the kernel as it was lowered, with all else that the passes look at. So it changes with any
//! function or constant that the kernel reaches. Nothing short of lowering can tell which those are, and
//! that is the least part of a translation.

use nanoserde::{DeBin, SerBin};
use usm_ir::{Block, Builder, Input, Kernel, Op};

use crate::lower::{Frame, Outline};
use crate::{Conditions, Reading, Request, Translation};

/// Where translations are kept.
pub trait Store {
    /// What was saved under exactly this key, if it is still whole.
    fn load(&self, key: &[u8]) -> Option<Vec<u8>>;

    /// It may do nothing.
    fn save(&self, key: &[u8], bytes: &[u8]);
}

/// Changes whenever the passes may have: see `build.rs`.
const EDITION: &str = concat!(env!("CARGO_PKG_VERSION"), " ", env!("USM_SOURCE_DIGEST"));

type Saved = (Kernel, Conditions, [Vec<Reading>; 2], Outline);

/// The place of one lowered kernel in a store.
pub(crate) struct Entry<'a> {
    store: &'a dyn Store,
    key: Vec<u8>,
}

impl<'a> Entry<'a> {
    /// There is none if the passes are being watched, or have little to do.
    pub(crate) fn new(
        request: &Request<'a>,
        b: &Builder,
        body: &Block,
        frame: &Frame,
    ) -> Option<Self> {
        let Request { code, variant, features, optimises, launch, constants, observer, store } =
            *request;
        let store = store.filter(|_| optimises && observer.is_none())?;
        // Which checks go depends on the launch. A float matters only if it is to be a constant.
        let inputs = b.all_values().filter_map(|value| match b.op(value) {
            Op::Input(input) if !b.scalar(value).is_float() => Reading::of(input, b.scalar(value)),
            _ => None,
        });
        let sizes = (0..3).flat_map(|axis| [Input::Start(axis), Input::Size(axis)]);
        let sizes = sizes.filter_map(|input| Reading::of(input, usm_ir::Scalar::U64));
        let all = inputs
            .chain(sizes)
            .chain((0..variant.forms.len()).map(Reading::IsAligned))
            .chain(constants.iter().copied());
        let readings = launch.map(|launch| Vec::from_iter(all.map(launch)));

        let (entry, is_chain) = (code.entry(), code.chain().is_some());
        let rest = (
            EDITION,
            entry.name,
            entry.options,
            is_chain,
            variant,
            features,
            constants,
            readings,
            frame,
        );
        let mut key = format!("{rest:?}").into_bytes();
        b.ser_bin(&mut key);
        body.ser_bin(&mut key);
        Some(Self { store, key })
    }

    /// `b` has the kernel as it was lowered.
    pub(crate) fn load(
        &self,
        request: &Request<'_>,
        b: &Builder,
    ) -> Option<(Translation, Outline)> {
        let (kernel, conditions, [constants, worth_knowing], outline) =
            Saved::deserialize_bin(&self.store.load(&self.key)?).ok()?;
        request.launch.is_none_or(|launch| conditions.hold_for(launch)).then_some(())?;
        let kernel = Kernel { name: request.code.entry().name, prints: b.prints.take(), ..kernel };
        Some((Translation { kernel, conditions, constants, worth_knowing }, outline))
    }

    pub(crate) fn save(&self, translation: &Translation, outline: Outline) {
        let Translation { kernel, conditions, constants, worth_knowing } = translation;
        let mut bytes = kernel.serialize_bin();
        conditions.ser_bin(&mut bytes);
        ([constants.clone(), worth_knowing.clone()], outline).ser_bin(&mut bytes);
        self.store.save(&self.key, &bytes);
    }
}
