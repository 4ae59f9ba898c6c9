//! The functions as kernels get them.

use std::io::Write;

use usm::prelude::*;
use usm_language::maths::Real;

use crate::errors::check_samples;
use crate::functions::apply;

/// A queue of the device that `USM_DEVICE` names, or else of the first that suits. The host does not,
/// as it calls `std`. If there is none, this prints a skip.
pub(crate) fn queue_with(capabilities: &[Capability]) -> Option<Queue> {
    let is_named = std::env::var_os("USM_DEVICE").is_some_and(|name| !name.is_empty());
    let devices = if is_named { vec![Device::best().unwrap()] } else { Device::all() };
    let suits = |device: &&Device| {
        device.backend() != "host" && capabilities.iter().all(|&each| device.supports(each))
    };
    let device = devices.iter().find(suits);
    if device.is_none() {
        let reason = format!("no device but the host has {capabilities:?}");
        assert!(is_named || std::env::var("CI").as_deref() != Ok("true"), "{reason}");
        // `eprintln!` would be captured, and so never seen.
        let _ = writeln!(std::io::stderr(), "skipped: the functions of floats, since {reason}");
    }
    device.map(|device| Queue::new(device).unwrap())
}

#[kernel]
fn evaluate<T: Float>(number: &[u32], arguments: &[T; 2], out: &mut T) {
    *out = apply(number[0], arguments[0], arguments[1]);
}

fn check<T: Real>(q: &Queue) {
    check_samples::<T>(
        &format!("on {}", q.device().name()),
        |function| function.bound,
        |function, samples| {
            let number = DeviceArray::from_slice(q, &[function.number]).unwrap();
            let arguments = DeviceArray::from_slice(q, samples).unwrap();
            let mut out = DeviceArray::zeroed(q, samples.len()).unwrap();
            q.launch(samples.len(), evaluate(&number, &arguments, &mut out)).unwrap();
            out.to_vec().unwrap()
        },
    );
}

#[test]
fn each_function_of_f32_is_within_its_bound() {
    queue_with(&[Capability::ExactF32]).inspect(check::<f32>);
}

#[test]
fn each_function_of_f64_is_within_its_bound() {
    queue_with(&[Capability::F64]).inspect(check::<f64>);
}

#[test]
fn sin_cos_gives_the_bits_of_sin_and_of_cos() {
    #[kernel]
    fn together(x: &f32, out: &mut [f32; 2]) {
        let (sin, cos) = x.sin_cos();
        *out = [sin, cos];
    }

    #[kernel]
    fn apart(x: &f32, same: &f32, out: &mut [f32; 2]) {
        *out = [x.sin(), same.cos()];
    }

    let Some(q) = &queue_with(&[Capability::ExactF32]) else { return };
    let angles = Vec::from_iter((0..1000).map(|n| (-1.09f32).powi(n)));
    let x = DeviceArray::from_slice(q, &angles).unwrap();
    let [mut one, mut other] = [(); 2].map(|()| DeviceArray::zeroed(q, 1000).unwrap());
    q.launch(1000, together(&x, &mut one)).unwrap();
    q.launch(1000, apart(&x, &x, &mut other)).unwrap();
    assert_eq!(one.to_vec().unwrap(), other.to_vec().unwrap());
}
