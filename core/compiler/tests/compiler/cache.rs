//! Translations that are kept between runs.

use std::cell::RefCell;
use std::collections::HashMap;

use usm::prelude::*;
use usm_compiler::{Store, Translation};
use usm_emit::{Options, c};

use crate::harness::{Launch, array};

#[derive(Default)]
struct Shelf {
    entries: RefCell<HashMap<Vec<u8>, Vec<u8>>>,
    saves: RefCell<usize>,
}

impl Store for Shelf {
    fn load(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.entries.borrow().get(key).cloned()
    }

    fn save(&self, key: &[u8], bytes: &[u8]) {
        *self.saves.borrow_mut() += 1;
        self.entries.borrow_mut().insert(key.into(), bytes.into());
    }
}

#[kernel]
fn look_up<const BIAS: u8>(item: Item, n: usize, scale: f32, table: &[Vec4<u8>], out: &mut f32) {
    const ODD: [u8; 3] = [1, 3, 5];
    for k in 0..n {
        let entry = table[item.id()[0] * n + k];
        *out += scale * f32::from(entry.x + ODD[usize::from(entry.y)] + BIAS).ln();
    }
    println!("{}", *out);
}

fn whole(translation: &Translation) -> String {
    let Translation { kernel, conditions, constants, worth_knowing } = translation;
    let source = c::source(kernel, Options::default());
    format!(
        "{kernel}{source}{:?}",
        (&kernel.sites, &kernel.prints, conditions, constants, worth_knowing)
    )
}

#[test]
fn a_kept_translation_is_the_one_that_the_passes_make() {
    let (shelf, table, mut out) = (Shelf::default(), array(40), array(8));
    let launch = Launch::new([8], look_up::<0>(5, 1.0, &table, &mut out));
    let [made, loaded] = [(); 2].map(|()| whole(&launch.translate_through(&shelf)));
    assert_eq!(*shelf.saves.borrow(), 1);
    assert_eq!(made, loaded);
    assert_eq!(made, whole(&launch.translate().translation));
}

#[test]
fn other_code_another_device_or_other_integers_are_translated_anew() {
    let (shelf, [table, short], mut out) = (Shelf::default(), [40, 39].map(array), array(8));
    let is_new = |launch: Launch<'_>| {
        let before = *shelf.saves.borrow();
        assert_eq!(
            whole(&launch.translate_through(&shelf)),
            whole(&launch.translate().translation)
        );
        *shelf.saves.borrow() > before
    };
    assert!(is_new(Launch::new([8], look_up::<0>(5, 1.0, &table, &mut out))));
    assert!(!is_new(Launch::new([8], look_up::<0>(5, 2.0, &table, &mut out))));
    assert!(is_new(Launch::new([8], look_up::<1>(5, 1.0, &table, &mut out))));
    assert!(is_new(Launch::new([8], look_up::<0>(5, 1.0, &short, &mut out))));
    assert!(is_new(Launch::new([8], look_up::<0>(4, 1.0, &table, &mut out))));
    let mut launch = Launch::new([8], look_up::<0>(5, 1.0, &table, &mut out));
    launch.features.loose_maths = true;
    assert!(is_new(launch));
}
