//! Submission's use of the heap, on every device. A driver's own allocations are not counted.

#[expect(dead_code, reason = "the scheduler's tests use the rest")]
#[path = "scheduler/tally.rs"]
mod tally;

use usm::prelude::*;

const LAUNCHES: u32 = 3000;

/// Lists grow until they have held as many commands as are ever in flight, which timing decides.
const WARM_UPS: usize = 30;

/// Timing also decides the lengths of chains, each of which is compiled, and which nodes they are given.
const WARM_UPS_WITH_FUSION: usize = 1000;

#[kernel]
fn accumulate(a: &u32, b: &[u32], total: &mut u32) {
    *total += *a + b[0];
}

#[test]
fn a_steady_stream_of_launches_allocates_nothing() -> usm::Result<()> {
    for (device, fusion) in Device::all().iter().flat_map(|own| [(own, false), (own, true)]) {
        let q = Queue::builder(device).fusion(fusion).build()?;
        let warm_ups = if fusion { WARM_UPS_WITH_FUSION } else { WARM_UPS };
        let (a, b) = (DeviceArray::from_slice(&q, &[1; 64])?, SharedArray::from_slice(&q, &[2])?);
        let (mut total, mut requests) = (DeviceArray::zeroed(&q, 64)?, Vec::new());
        while !requests.ends_with(&[0; 3]) {
            assert!(requests.len() < warm_ups, "{}: {requests:?} bytes", device.name());
            let before = tally::requested_here();
            for _ in 0..LAUNCHES {
                q.launch(64, accumulate(&a, &b, &mut total))?;
            }
            requests.push(tally::requested_here() - before);
            q.wait()?;
        }
        println!("{} ({}): {requests:?} bytes", device.name(), device.backend());
        assert!(requests[0] > 0, "the count does not even show the first launch");
        assert_eq!(total.to_vec()?, [3 * LAUNCHES * requests.len() as u32; 64]);
    }
    Ok(())
}
