//! The collectives, on any number of ranks.

mod failure;
mod order;
mod results;

use usm::Result;
use usm::mpi::World;
use usm::prelude::*;

use crate::{expect_error, simulated_devices};

pub(crate) fn run(world: World) -> Result<()> {
    let on_any_device = |device: &Device| {
        let cases = [
            results::shares_reach_their_ranks,
            results::reductions_combine_as_kernels_do,
            order::collectives_start_in_the_order_of_submission,
            order::a_barrier_waits_for_the_events_of_every_rank,
            order::a_loop_of_kernels_and_collectives_needs_no_wait,
            failure::failed_data_fails_every_rank_with_its_cause,
            failure::a_cancelled_command_fails_every_rank,
            failure::a_refused_call_fails_the_other_ranks,
            failure::ranks_that_disagree_all_fail,
        ];
        let q = Queue::new(device)?;
        cases.iter().try_for_each(|case| case(&world, &q).and_then(|()| q.wait()))
    };
    for (mode, simulated) in simulated_devices() {
        on_any_device(&usm::__private::device_on(simulated.clone()))?;
        assert_eq!(simulated.violations(), [], "in {mode:?}");
    }
    let device = world.device()?;
    on_any_device(&device)?;
    finalize_completes_what_all_submitted_and_fails_the_rest(world, &Queue::new(&device)?)
}

fn finalize_completes_what_all_submitted_and_fails_the_rest(world: World, q: &Queue) -> Result<()> {
    let (rank, size, mut all) = (world.rank(), world.size(), DeviceArray::zeroed(q, world.size())?);
    world.all_gather(q, &DeviceArray::from_slice(q, &[rank])?, &mut all)?;
    for _ in 0..rank {
        let words = ["rank 0 called `finalize`", "called `barrier`"];
        expect_error(world.barrier(q)?.wait(), ErrorKind::Communication, &words);
    }
    world.finalize()?;
    assert_eq!(all.to_vec()?, Vec::from_iter(0..size));
    q.wait()
}
