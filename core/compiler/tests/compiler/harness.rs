//! Translates a launch as the runtime would for a GPU, and keeps the IR after each step.

use std::cell::RefCell;
use std::path::Path;

use usm::prelude::*;
use usm_compiler::{Observer, Reading, Request, Store, Translation, translate};
use usm_emit::ptx;
use usm_ir::{Features, Input};
use usm_language::chain::Code;
use usm_language::launch::{Form, Geometry, Variant};
use usm_runtime::Source;

/// A GPU whose driver has a compiler of C.
const GPU: Features = Features { estimates: false, only_assembles: false, ..ptx::FEATURES };

/// An array to pass. Only its length matters.
pub(crate) fn array<T: Data>(len: usize) -> DeviceArray<T> {
    DeviceArray::zeroed(&Queue::new(&Device::select("host").unwrap()).unwrap(), len).unwrap()
}

/// A call over a range, in work-groups of 64 along its last axis.
pub(crate) struct Launch<'a> {
    call: usm_runtime::Call<'a>,
    size: [usize; 3],
    dimensions: usize,
    pub(crate) features: Features,
    pub(crate) is_aligned: bool,
    pub(crate) may_bundle: bool,
    pub(crate) optimises: bool,
}

impl<'a> Launch<'a> {
    pub(crate) fn new<const D: usize>(size: [usize; D], call: usm::Call<'a>) -> Self {
        let (call, size) = (usm::__private::unwrap_call(call), Geometry::widen(size, 1));
        Self {
            call,
            size,
            dimensions: D,
            features: GPU,
            is_aligned: true,
            may_bundle: false,
            optimises: true,
        }
    }

    pub(crate) fn read(&self, reading: Reading) -> u64 {
        let arrays = &self.call.arrays;
        match reading {
            Reading::IsAligned(_) => self.is_aligned.into(),
            Reading::Input(Input::Value { offset }, ty) => {
                let bytes = self.call.values[offset..][..ty.bytes()].iter();
                bytes.rfold(0, |high, &low| high << 8 | u64::from(low))
            }
            Reading::Input(Input::Len(array), _) => arrays[array].len as u64,
            Reading::Input(Input::Shape(array, axis), _) => {
                arrays[array].shape.unwrap().1[axis] as u64
            }
            Reading::Input(Input::Size(axis), _) => self.size[axis] as u64,
            Reading::Input(..) => 0,
        }
    }

    pub(crate) fn translate(&self) -> Steps {
        self.translate_with(&[])
    }

    pub(crate) fn translate_with(&self, constants: &[Reading]) -> Steps {
        let texts = RefCell::new(Vec::new());
        let observer: Observer<'_> =
            &|step, text| texts.borrow_mut().push((step.to_owned(), text()));
        Steps {
            translation: self.request(self.features, constants, Some(observer), None),
            texts: texts.take(),
        }
    }

    pub(crate) fn translate_through(&self, store: &dyn Store) -> Translation {
        self.request(self.features, &[], None, Some(store))
    }

    /// What an H100 is given.
    pub(crate) fn ptx(&self) -> String {
        let kernel = self.request(ptx::FEATURES, &[], None, None).kernel;
        ptx::module(&kernel, ptx::Target::new(90, [13, 0]).unwrap())
    }

    fn request(
        &self,
        features: Features,
        constants: &[Reading],
        observer: Option<Observer<'_>>,
        store: Option<&dyn Store>,
    ) -> Translation {
        let form = |array: &usm_runtime::ArrayArgument<'_>| match array.source {
            Source::Local => Form::Local(array.len),
            _ => Form::Flat,
        };
        let variant = Variant {
            dimensions: self.dimensions,
            group: [1, 1, 64],
            may_shrink: false,
            is_small: true,
            may_bundle: self.may_bundle,
            forms: self.call.arrays.iter().map(form).collect(),
        };
        let translation = translate(&Request {
            code: &Code::Kernel(self.call.entry),
            variant: &variant,
            features,
            optimises: self.optimises,
            launch: Some(&|reading| self.read(reading)),
            constants,
            observer,
            store,
        });
        translation.unwrap()
    }
}

pub(crate) struct Steps {
    pub(crate) translation: Translation,
    texts: Vec<(String, String)>,
}

impl Steps {
    /// The report of the checks that remain.
    pub(crate) fn checks(&self) -> &str {
        &self.texts.iter().find(|(step, _)| step == "checks").unwrap().1
    }

    /// The IR before and after the first run of a pass that changes it.
    pub(crate) fn across(&self, pass: &str) -> Option<[&str; 2]> {
        let texts = Vec::from_iter(self.texts.iter().filter(|(step, _)| step != "checks"));
        let pair = texts.windows(2).find(|pair| pair[1].0 == pass && pair[0].1 != pair[1].1)?;
        Some([&pair[0].1, &pair[1].1])
    }
}

#[track_caller]
pub(crate) fn snapshot(name: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compiler/snapshots").join(name);
    if std::env::var_os("USM_ACCEPT").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    assert!(std::fs::read_to_string(path).is_ok_and(|kept| kept == text), "{name} is now:\n{text}");
}
