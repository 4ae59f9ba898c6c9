//! The order of commands that are with the driver, and have not run.

use usm::prelude::*;

use crate::lab::*;

#[test]
fn a_fill_does_not_overtake_a_running_kernel_by_way_of_a_cancelled_one() {
    check(|lab| {
        for seed in 0..10 {
            let ((device, q), gate) = (lab.open(discrete().seed(seed))?, Gate::new());
            let (mut a, other) = (DeviceArray::zeroed(&q, N)?, Queue::new(q.device())?);
            device.pause();
            q.launch(N, increment(&mut a))?;
            let cancelled = q.command().after(&gate.event()).launch(N, increment(&mut a))?;
            drop(gate);
            let filled = other.fill(&mut a, 7)?;
            assert!(!cancelled.is_complete() && !filled.is_complete());
            device.resume();
            assert_eq!(a.to_vec()?, [7; N]);
            expect_error(cancelled.wait(), ErrorKind::Cancelled, &[]);
        }
        Ok(())
    });
}

#[test]
fn a_block_that_is_taken_over_is_written_only_after_its_last_reader() {
    check(|lab| {
        for seed in 0..10 {
            let (device, q) = lab.open(discrete().seed(seed))?;
            let (a, mut out) = (DeviceArray::from_slice(&q, &[2; N])?, DeviceArray::zeroed(&q, N)?);
            q.wait()?;
            device.pause();
            q.launch(N, add(&a, &mut out))?;
            drop(a);
            let mut heir = DeviceArray::zeroed(&q, N)?;
            assert_eq!(total(&q), 2 * BLOCK);
            Queue::new(q.device())?.fill(&mut heir, 9)?;
            device.resume();
            assert_eq!((heir.to_vec()?, out.to_vec()?), (vec![9; N], vec![2; N]));
        }
        Ok(())
    });
}
