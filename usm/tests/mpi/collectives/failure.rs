//! What goes wrong on one rank fails all, and leaves them in step.

use usm::Result;
use usm::mpi::World;
use usm::prelude::*;

use crate::expect_error;

/// The arrays of one rank: of one share, and twice of a share for each rank.
struct Arrays {
    one: HostArray<u32>,
    all: HostArray<u32>,
    other: HostArray<u32>,
}

type Submit = fn(&World, usm::Command<'_>, &mut Arrays) -> Result<Event>;

/// Each collective that has data. Rank 0 is the root, and so gives some to each.
const WITH_DATA: [Submit; 7] = [
    |world, command, a| world.broadcast(command, &mut a.one, 0),
    |world, command, a| world.reduce(command, &a.all, &mut a.other, Combine::Add, 0),
    |world, command, a| world.all_reduce(command, &a.all, &mut a.other, Combine::Add),
    |world, command, a| world.gather(command, &a.one, &mut a.other, 0),
    |world, command, a| world.all_gather(command, &a.one, &mut a.other),
    |world, command, a| world.scatter(command, &a.all, &mut a.other.slice_mut(..1), 0),
    |world, command, a| world.all_to_all(command, &a.all, &mut a.other),
];

impl Arrays {
    fn new(world: &World, q: &Queue) -> Result<Self> {
        let all = || HostArray::zeroed(q, world.size());
        Ok(Self { one: HostArray::zeroed(q, 1)?, all: all()?, other: all()? })
    }
}

/// Checks that the next collective of every rank is this one.
fn expect_in_step(world: &World, q: &Queue) -> Result<()> {
    let mut all = DeviceArray::zeroed(q, world.size())?;
    world.all_gather(q, &DeviceArray::from_slice(q, &[world.rank()])?, &mut all)?;
    assert_eq!(all.to_vec()?, Vec::from_iter(0..world.size()));
    Ok(())
}

/// The rank `source` has the cause itself, and the others quote it.
#[track_caller]
fn expect_cause<T>(world: &World, source: usize, result: Result<T>, kind: ErrorKind, words: &str) {
    if world.rank() == source {
        expect_error(result, kind, &[words]);
    } else {
        expect_error(result, ErrorKind::Communication, &[&format!("on rank {source}: "), words]);
    }
}

pub(super) fn failed_data_fails_every_rank_with_its_cause(world: &World, q: &Queue) -> Result<()> {
    let mut a = Arrays::new(world, q)?;
    if world.rank() == 0 {
        q.try_host_task((&mut a.one, &mut a.all), |_| Err("no input".into()))?;
    }
    for submit in WITH_DATA {
        let outcome = submit(world, q.command(), &mut a)?.wait();
        expect_cause(world, 0, outcome, ErrorKind::HostTask, "no input");
    }

    // The output is marked. However often that is passed on, it has the first cause and no more.
    let first = a.other.to_vec().unwrap_err().to_string();
    for _ in 0..3 {
        world.all_to_all(q, &a.other, &mut a.all)?;
        world.all_to_all(q, &a.all, &mut a.other)?;
    }
    assert_eq!(a.other.to_vec().unwrap_err().to_string(), first);
    expect_in_step(world, q)
}

/// The last rank is no root, so it has no data to give to some of them.
pub(super) fn a_cancelled_command_fails_every_rank(world: &World, q: &Queue) -> Result<()> {
    let (last, barrier): (_, Submit) =
        (world.size() - 1, |world, command, _| world.barrier(command));
    for submit in WITH_DATA.into_iter().chain([barrier]) {
        let command = if world.rank() == last {
            q.command().after(&Gate::new().event())
        } else {
            q.command()
        };
        let outcome = submit(world, command, &mut Arrays::new(world, q)?)?.wait();
        expect_cause(world, last, outcome, ErrorKind::Cancelled, "a gate was dropped");
    }
    expect_in_step(world, q)
}

pub(super) fn a_refused_call_fails_the_other_ranks(world: &World, q: &Queue) -> Result<()> {
    let (mut a, wrong) = (Arrays::new(world, q)?, ErrorKind::InvalidArgument);
    let (size, extra) = (world.size(), usize::from(world.rank() == 0));
    let expect = |call: Result<Event>, kind, words: &str| {
        assert_eq!(call.is_err(), world.rank() == 0);
        expect_cause(world, 0, call.and_then(|event| event.wait()), kind, words);
    };
    expect(
        world.broadcast(q, &mut a.other, extra * size),
        wrong,
        &format!("no rank {size} in a job"),
    );
    let mut long = HostArray::zeroed(q, size + extra)?;
    let lengths = format!("`output` has {} elements, and needs {size} × 1", size + 1);
    expect(world.gather(q, &a.one, &mut long, 0), wrong, &lengths);
    expect(world.all_to_all(q, &a.all, &mut long), wrong, &lengths);
    expect(world.scatter(q, &HostArray::zeroed(q, size + 1)?, &mut a.one, 0), wrong, "`input` has");
    let declared = if extra == 1 { q.command().reads(&a.one) } else { q.command() };
    expect(world.barrier(declared), wrong, "`reads`");

    let (floats, mut total) = (HostArray::<f32>::zeroed(q, 1)?, HostArray::zeroed(q, 1)?);
    let how = [Combine::Add, Combine::Xor][extra];
    expect(world.all_reduce(q, &floats, &mut total, how), ErrorKind::Unsupported, "only integers");

    // A recording could not repeat it.
    let recorded = q.record(|_| world.barrier(q).map(drop));
    expect_error(recorded, wrong, &["inside the closure of `record`"]);
    expect_in_step(world, q)
}

pub(super) fn ranks_that_disagree_all_fail(world: &World, q: &Queue) -> Result<()> {
    let (last, mut a) = (world.size() - 1, Arrays::new(world, q)?);
    let differs = usize::from(world.rank() == last);
    let expect = |event: Event, first: &str, other: &str| {
        if last == 0 {
            return event.wait().expect("one rank agrees with itself");
        }
        let words = [format!("rank 0 called {first}"), format!("rank {last} called {other}")];
        expect_error(event.wait(), ErrorKind::Communication, &[&words[0], &words[1]]);
    };

    let event = world.broadcast(q, &mut HostArray::<u8>::zeroed(q, [0, 1 << 20][differs])?, 0)?;
    expect(event, "`broadcast` of 0 `u8`", "`broadcast` of 1048576 `u8`");

    let call = "`broadcast` of 1 `u32` for each rank";
    let event = world.broadcast(q, &mut a.one, differs * last)?;
    expect(event, &format!("{call}, with root 0"), &format!("{call}, with root {last}"));

    let mut float = HostArray::<f32>::zeroed(q, 1)?;
    let event = match differs {
        0 => world.broadcast(q, &mut HostArray::<u32>::zeroed(q, 1)?, 0)?,
        _ => world.broadcast(q, &mut float, 0)?,
    };
    expect(event, call, "`broadcast` of 1 `f32`");

    let call = format!("`all_reduce` of {} `u32` for each rank, by", last + 1);
    let event = world.all_reduce(q, &a.all, &mut a.other, [Combine::Add, Combine::Max][differs])?;
    expect(event, &format!("{call} `Add`"), &format!("{call} `Max`"));

    let mut fresh = Arrays::new(world, q)?;
    expect(
        WITH_DATA[[4, 6][differs]](world, q.command(), &mut fresh)?,
        "`all_gather`",
        "`all_to_all`",
    );
    expect_in_step(world, q)
}
