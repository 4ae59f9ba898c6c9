//! The queues and the data that the tests share.

use std::fmt::Debug;

use usm::prelude::*;
use usm_simulated::{Mode, Simulated};

/// A queue of the best device, with its library or without.
pub(crate) fn best(libraries: bool) -> Queue {
    Queue::builder(&Device::best().unwrap()).libraries(libraries).build().unwrap()
}

pub(crate) fn host() -> Queue {
    Queue::new(&Device::select("host").unwrap()).unwrap()
}

/// A strict device that gets the kernels of CUDA. It has one compute unit, so that small inputs get
/// what large ones do on a real GPU.
pub(crate) fn simulated(max_group_size: usize, local_memory: usize) -> Queue {
    let driver = Simulated::builder(Mode::Discrete).info(|info| {
        (info.kind, info.backend, info.compute_units) = (DeviceKind::Gpu, "cuda", 1);
        (info.max_group_size, info.local_memory) = (max_group_size, local_memory);
    });
    Queue::new(&usm::__private::device_on(driver.build())).unwrap()
}

/// The best device, and one that is a GPU in any case.
pub(crate) fn queues() -> [Queue; 2] {
    [best(true), simulated(256, 48 << 10)]
}

/// Whether the device has `f64`. If not, it says what is skipped.
pub(crate) fn has_f64(q: &Queue) -> bool {
    let has = q.device().supports(Capability::F64);
    if !has {
        println!("skipped: f64, which {} lacks", q.device().name());
    }
    has
}

/// Well-mixed bits for each index.
pub(crate) fn noise(seed: usize, index: usize) -> usize {
    let word = ((seed as u64) << 40 | index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((word ^ word >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 33) as usize
}

/// Whole numbers from -4 to 4, so that sums are exact in any order.
pub(crate) fn whole_numbers(seed: usize, len: usize) -> Vec<f32> {
    (0..len).map(|index| (noise(seed, index) % 9) as f32 - 4.0).collect()
}

pub(crate) fn array<T: Number>(q: &Queue, values: &[f32]) -> DeviceArray<T> {
    DeviceArray::from_slice(q, &Vec::from_iter(values.iter().map(|&x| T::cast(x)))).unwrap()
}

/// Compares an array with what it should hold, and names the first difference.
#[track_caller]
pub(crate) fn assert_holds<T: Data + PartialEq + Debug>(
    found: &DeviceArray<T>,
    expected: &[T],
    case: impl Debug,
) {
    let (device, found) = (found.device(), found.to_vec().unwrap());
    assert_eq!(found.len(), expected.len());
    if let Some(i) = (0..found.len()).find(|&i| found[i] != expected[i]) {
        panic!("element {i} is {:?}, not {:?}, in {case:?} on {device:?}", found[i], expected[i]);
    }
}

#[track_caller]
pub(crate) fn assert_fails<T: Debug>(outcome: usm::Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = outcome.unwrap_err();
    assert!(
        error.kind() == kind && words.iter().all(|word| error.to_string().contains(word)),
        "{error}"
    );
}
