//! The test driver, told to fail.

use usm::Result;
use usm::prelude::*;

use crate::{device, increment};

#[test]
#[ignore = "scripts/test-level-zero runs it, with a driver that is lost at the third launch"]
fn a_lost_device_fails_its_work_and_no_other() -> Result<()> {
    let (q, host) = (Queue::new(&device()?)?, Queue::new(&Device::select("host")?)?);
    let (mut own, mut shared) = (DeviceArray::zeroed(&q, 100)?, SharedArray::zeroed(&q, 100)?);
    q.launch(100, increment(&mut shared))?;
    assert_eq!(*shared.read()?, [1; 100]);

    let launches: Vec<_> = (0..10).map(|_| q.launch(100, increment(&mut own))).collect();
    let last = launches.into_iter().next_back().unwrap().and_then(|event| {
        // The loss has to be noticed without a wait.
        while !event.is_complete() {
            std::thread::yield_now();
        }
        event.wait()
    });
    assert_eq!(last.unwrap_err().kind(), ErrorKind::DeviceLost);
    assert_eq!(own.to_vec().unwrap_err().kind(), ErrorKind::DeviceLost);
    drop(own);

    host.launch(100, increment(&mut shared))?;
    assert_eq!(*shared.read()?, [2; 100]);
    Ok(())
}
