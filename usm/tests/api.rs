//! Promises of the API that need no particular device.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use usm::prelude::*;

#[test]
fn handles_go_between_threads() {
    fn shareable<T: Send + Sync + Debug + 'static>() {}
    shareable::<(Device, Queue, Event, Gate, usm::Error)>();
    shareable::<(DeviceArray<f32>, HostArray<u8>, SharedArray<[i64; 2]>)>();

    let q = Queue::new(&Device::select("host").unwrap()).unwrap();
    let a = SharedArray::from_slice(&q, &[1, 2]).unwrap();
    assert_eq!(std::thread::spawn(move || a.to_vec().unwrap()).join().unwrap(), [1, 2]);
}

#[test]
fn the_host_follows_the_gpus_and_leads_the_other_cpu_drivers() {
    let devices = Device::all();
    let first_cpu = devices.iter().position(|device| device.kind() != DeviceKind::Gpu).unwrap();
    assert_eq!(devices[first_cpu].backend(), "host");
    assert!(devices[first_cpu..].iter().all(|device| device.kind() != DeviceKind::Gpu));
}

#[test]
fn a_selector_finds_its_device_or_lists_the_choices() {
    for device in Device::all() {
        assert_eq!(Device::select(&device.selector()).unwrap(), device);
    }
    assert_eq!(Device::select(" Host : 0 ").unwrap().selector(), "host:0");
    for selector in ["", "host:gpu", "host:1", "host:", "host:-1", "host:0:0"] {
        let error = Device::select(selector).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NoDevice);
        assert!(
            error.to_string().contains("the choices are") && error.to_string().contains("host:0 ("),
            "{error}"
        );
    }
}

#[test]
#[expect(clippy::reversed_empty_ranges, reason = "that is one of the mistakes")]
fn slices_panic_as_those_of_std_do() {
    let q = Queue::new(&Device::select("host").unwrap()).unwrap();
    let (mut a, mut model) = (HostArray::<u8>::zeroed(&q, 4).unwrap(), [0u8; 4]);
    let message = |call: &mut dyn FnMut()| {
        let payload = catch_unwind(AssertUnwindSafe(call)).unwrap_err();
        payload
            .downcast_ref::<String>()
            .cloned()
            .or(payload.downcast_ref::<&str>().map(|text| text.to_string()))
            .unwrap()
    };
    for range in [2..5, 3..2, 5..5] {
        assert_eq!(
            message(&mut || _ = a.slice(range.clone())),
            message(&mut || _ = &model[range.clone()])
        );
    }
    assert_eq!(message(&mut || _ = a.split_at_mut(5)), message(&mut || _ = model.split_at_mut(5)));
    assert!(message(&mut || _ = a.slice_mut(..=usize::MAX)).contains("out of range"));
}

#[test]
fn a_kernel_calls_a_function_of_another_crate() -> usm::Result<()> {
    #[kernel]
    fn measure(point: &Vec2<f32>, length: &mut f32) {
        *length = point.length();
    }

    for device in Device::all() {
        let q = Queue::new(&device)?;
        let mut length = DeviceArray::zeroed(&q, 1)?;
        q.launch(1, measure(&DeviceArray::from_slice(&q, &[Vec2::new(3.0, 4.0)])?, &mut length))?;
        assert_eq!(length.to_vec()?, [5.0]);
    }
    Ok(())
}
