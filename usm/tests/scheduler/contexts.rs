//! Devices whose memory belongs to a context, and must not be given to another's driver.

use usm::Result;
use usm::kind::Kind;
use usm::prelude::*;
use usm_simulated::Mode;

use crate::lab::*;

fn copy_both_ways<A: Kind, B: Kind>(first: &Queue, second: &Queue) -> Result<()> {
    let (mut a, mut b) = (Array::<u32, A>::zeroed(first, N)?, Array::<u32, B>::zeroed(second, N)?);
    for q in [first, second] {
        first.launch(N, increment(&mut a))?;
        q.copy(&a, &mut b)?;
        second.launch(N, increment(&mut b))?;
        q.copy(&b, &mut a)?;
    }
    assert_eq!(a.to_vec()?, [4; N]);
    Ok(())
}

#[test]
fn data_between_two_contexts_stops_in_memory_that_both_may_use() {
    check(|lab| {
        use usm::kind::{Device, Host, Shared};
        let open = |mode| lab.open(awkward(mode).info(|info| info.has_context_memory = true));
        let modes = [Mode::Discrete, Mode::FineGrained];
        for (own, other) in modes.into_iter().flat_map(|own| modes.map(|other| (own, other))) {
            let ((_, first), (_, second)) = (open(own)?, open(other)?);
            copy_both_ways::<Device, Device>(&first, &second)?;
            copy_both_ways::<Device, Host>(&first, &second)?;
            copy_both_ways::<Host, Host>(&first, &second)?;
            copy_both_ways::<Shared, Device>(&first, &second)?;
            copy_both_ways::<Shared, Shared>(&first, &second)?;

            let mut shared = SharedArray::from_slice(&first, &[1; N])?;
            second.launch(N, increment(&mut shared))?;
            first.launch(N, increment(&mut shared))?;
            second.group(|g| g.launch(N, increment(&mut shared)))?;
            assert_eq!(*shared.read()?, [4; N]);

            let (mut theirs, mut ours) = (DeviceArray::zeroed(&second, N)?, vec![0; N]);
            first.upload(&[9u32; N], &mut theirs)?;
            first.download(&theirs, &mut ours)?;
            assert_eq!(ours, [9; N]);
        }
        Ok(())
    });
}
