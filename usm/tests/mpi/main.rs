//! `usm::mpi`, on ranks that run the same cases in step. `scripts/test-mpi` starts them, with the
//! argument `messages` on two ranks, or `collectives` on any number.

mod collectives;
mod failure;
mod lifetimes;
mod messages;

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use usm::Result;
use usm::mpi::World;
use usm::prelude::*;
use usm_simulated::{Mode, Simulated};

/// So many words that MPI sends them only once they are being received.
const LARGE: usize = 1 << 18;

/// One rank's side of a case.
struct Rank<'a> {
    world: &'a World,
    q: Queue,
    /// The other rank.
    peer: usize,
}

impl<'a> Rank<'a> {
    fn on(world: &'a World, device: &Device) -> Result<Self> {
        Ok(Self { world, q: Queue::new(device)?, peer: 1 - world.rank() })
    }

    /// Returns once the other rank has called it too. It leaves the case's device alone.
    fn meet(&self) -> Result<()> {
        const TAG: u32 = 32_767;
        let q = Queue::new(&Device::select("host")?)?;
        let mut nothing = HostArray::<u8>::zeroed(&q, 0)?;
        self.world.send(&q, &nothing, self.peer, TAG)?;
        self.world.receive(&q, &mut nothing, self.peer, TAG)?;
        q.wait()
    }
}

/// Words that differ from each other, and from the other rank's.
fn words(rank: usize, len: usize) -> Vec<u32> {
    ((rank as u32) << 24..).take(len).collect()
}

#[track_caller]
fn expect_error<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.map(drop).expect_err("an error");
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{words:?}: {error}");
}

/// Waits for something that needs no further call.
#[track_caller]
fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came about that {what}");
        thread::sleep(Duration::from_millis(1));
    }
}

fn on_any_device(rank: &Rank<'_>) -> Result<()> {
    let cases = [
        messages::slices_of_every_kind_cross,
        messages::one_tag_keeps_its_order_and_holds_up_no_other,
        messages::kernels_run_while_a_receive_is_outstanding,
        messages::an_in_order_queue_can_send_before_it_receives,
        messages::the_programs_own_messages_stay_apart,
        failure::a_wrong_length_fails_and_later_messages_stay_in_step,
        failure::a_failed_send_fails_its_receive,
        failure::a_cancelled_receive_takes_its_message,
        failure::bad_arguments_submit_nothing,
    ];
    cases.iter().try_for_each(|case| case(rank).and_then(|()| rank.q.wait()))
}

/// A strict device in each mode.
fn simulated_devices() -> impl Iterator<Item = (Mode, Arc<Simulated>)> {
    Mode::ALL.into_iter().map(|mode| {
        let builder = Simulated::builder(mode).reuses_addresses(true).needs_flush(true);
        (mode, builder.late_reports(true).build())
    })
}

fn run_messages(world: World) -> Result<()> {
    assert_eq!(world.size(), 2, "run this on two ranks, as scripts/test-mpi does");
    for (mode, simulated) in simulated_devices() {
        let rank = Rank::on(&world, &usm::__private::device_on(simulated.clone()))?;
        if mode == Mode::Discrete {
            lifetimes::a_buffer_dropped_in_flight_lives_until_its_request_completes(
                &rank, &simulated,
            )?;
        }
        on_any_device(&rank)?;
        assert_eq!(simulated.violations(), [], "in {mode:?}");
    }
    let device = world.device()?;
    on_any_device(&Rank::on(&world, &device)?)?;
    lifetimes::finalize_waits_for_what_is_outstanding(world, &device)
}

fn main() -> Result<()> {
    let world = World::initialize()?;
    let rank = world.rank();
    assert_eq!(world.local_rank(), rank);
    expect_error(World::initialize(), ErrorKind::InvalidArgument, &["initialised before"]);
    match std::env::args().nth(1).as_deref() {
        Some("messages") => run_messages(world)?,
        Some("collectives") => collectives::run(world)?,
        _ => panic!("give the argument `messages` or `collectives`"),
    }
    expect_error(World::initialize(), ErrorKind::InvalidArgument, &["initialised before"]);
    println!("Rank {rank}: PASS");
    Ok(())
}
