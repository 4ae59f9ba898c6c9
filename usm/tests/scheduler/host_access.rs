//! Guards on devices that never work on the host's memory. The device itself checks each access.

use usm::kind::{self, HostVisible};
use usm::prelude::*;
use usm_simulated::Mode;

use crate::lab::*;

#[test]
fn the_host_never_touches_the_copy_of_a_coarse_grained_device() {
    fn round_trip<K: HostVisible>(lab: &Lab) -> usm::Result<()> {
        let (device, q) = lab.open(awkward(Mode::CoarseGrained))?;
        let mut a = Array::<u32, K>::zeroed(&q, N)?;
        a.write()?.fill(4);
        q.launch(N, increment(&mut a))?;
        assert_eq!(*a.read()?, [5; N]);
        drop(a);
        let counts = device.counts();
        // The kernel's fault record comes back too.
        assert_eq!((counts.bytes_to_device, counts.bytes_to_host / BLOCK), (BLOCK, 1));
        assert_eq!(q.device().memory().live, 0);
        Ok(())
    }

    check(|lab| round_trip::<kind::Host>(lab).and_then(|()| round_trip::<kind::Shared>(lab)));
}

#[test]
fn kernels_run_beside_a_read_guard_where_there_is_no_concurrent_access() {
    check(|lab| {
        let (_, q) = lab.open(awkward(Mode::NoConcurrentAccess))?;
        let (mut a, mut b) = (SharedArray::zeroed(&q, N)?, SharedArray::from_slice(&q, &[10; N])?);
        let mut c = SharedArray::zeroed(&q, N)?;
        q.launch(N, increment(&mut a))?;
        q.launch(N, add(&a, &mut b))?;
        let guard = a.read()?;
        for round in 1..=3 {
            q.launch(N, add(&a, &mut b))?;
            q.launch(N, increment(&mut c))?;
            assert_eq!(*guard, [1; N]);
            assert_eq!((b.to_vec()?, c.to_vec()?), (vec![11 + round; N], vec![round; N]));
        }
        Ok(())
    });
}
