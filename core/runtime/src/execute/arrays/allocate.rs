//! Finding memory: reuse, wait, trim, evict, and only then fail.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::eviction::evict_one;
use super::mirrors::mirror_size;
use crate::driver::{RawKind, Request, Sharing, Space};
use crate::execute::tasks::{check_wait, wait_for_release, wait_with_patience};
use crate::execute::{
    Block, Device, Grant, Home, Kind, NodeRef, Pool, Promise, Storage, exit, names,
};
use crate::graph::Phase;
use crate::memory::{Purpose, Shortage, Supply, Usage, ram};
use crate::support::sync::thread;
use crate::support::{Because, Error, ErrorKind, Result, system};

/// Rounds a request up so that similar sizes share blocks: by less than a quarter, and 2 MiB.
fn size_class(bytes: usize) -> Option<usize> {
    let step = (bytes.checked_next_power_of_two()? / 8).clamp(256, 2 << 20);
    bytes.checked_next_multiple_of(step)
}

/// The size of each pending block, and those of its holders that have not retired.
pub(crate) fn pending_in(pool: &Pool) -> Vec<(usize, Vec<NodeRef>)> {
    let mut blocks = pool.pending();
    blocks.iter_mut().for_each(|(_, holders)| holders.retain(|node| node.phase() < Phase::Retired));
    blocks
}

/// The unretired holders of all pending blocks.
fn holders_in(pool: &Pool) -> Vec<NodeRef> {
    pending_in(pool).into_iter().flat_map(|(_, holders)| holders).collect()
}

/// Waits for the users of one pending block, if they have all reached `phase`. That phase is past
/// `BehindHostTask`, so the wait ends without the user's help. Says whether there was such a block.
fn finish_one(pool: &Pool, phase: Phase) -> bool {
    let holders = pool.next_to_finish(|node| node.phase() >= phase);
    holders.iter().flatten().for_each(|node| node.wait());
    // The thread that dropped the array may not have let go of the block yet.
    thread::yield_now();
    holders.is_some()
}

/// As [`finish_one`], for a block that is held by host tasks, or by what follows them.
fn finish_behind_task(pool: &Pool, insists: bool) -> bool {
    if insists {
        wait_for_release(&holders_in(pool));
    }
    let can_end = |holders: &Vec<NodeRef>| {
        holders.iter().all(|node| node.phase() >= Phase::BehindHostTask)
            && check_wait(holders).is_ok()
    };
    let holders = pending_in(pool).into_iter().map(|(_, holders)| holders).find(can_end);
    holders.is_some_and(|holders| wait_with_patience(&holders, insists))
}

/// Tries `relieve` on the pools of all devices that share the host's RAM with `own`, until it helps.
fn relieve_others(own: &Arc<Pool>, relieve: impl Fn(&Arc<Pool>) -> bool) -> bool {
    let helps = |pool: &Arc<Pool>| pool.is_in_ram() && !Arc::ptr_eq(pool, own) && relieve(pool);
    exit::devices().iter().any(|device| device.pools.all().into_iter().any(helps))
}

/// Why no memory was found.
struct Lack {
    error: Error,
    /// Whether the host has the memory, and the driver only cannot pin it.
    is_of_pins: bool,
}

impl From<Error> for Lack {
    fn from(error: Error) -> Self {
        Self { error, is_of_pins: false }
    }
}

/// Gets the device's own memory as near to its limit as it can now.
pub(crate) fn meet_limit(device: &Arc<Device>) {
    let pool = &device.pools.device;
    while pool.is_over_limit()
        && (pool.trim() || finish_one(pool, Phase::Free) || evict_one(device, &[]))
    {}
}

/// A block for a new array of `queue`. It waits for any work that no gate holds, but for a
/// host task only a few seconds.
pub(super) fn allocate_array(
    device: &Arc<Device>,
    kind: Kind,
    bytes: usize,
    queue: Option<u64>,
) -> Result<(Grant, Home)> {
    let find = |pool, home| {
        let grant =
            find_memory(device, pool, bytes, Purpose::Array(queue), Phase::BehindHostTask, &[]);
        grant.map(|grant| (grant, home))
    };
    if kind == Kind::Device {
        return find(&device.pools.device, Home::Allocated).map_err(|lack| lack.error);
    }
    device.dropped_behind_tasks.wait();
    // Kernels work on a mirror of the first, and never on the second.
    let needs_no_pin = matches!(kind, Kind::Shared | Kind::Staging);
    let found = match find(&device.pools.host, Home::Allocated) {
        Err(Lack { is_of_pins: true, .. }) if needs_no_pin => {
            find(&device.pools.unpinned, Home::Unpinned)
        }
        found => found,
    };
    found.map_err(|lack| lack.error)
}

/// Room for a device array that may never need its block, if no earlier command could be short of it.
pub(super) fn promise_block(device: &Device, bytes: usize) -> Option<Promise> {
    let pool = &device.pools.device;
    let bytes = block_size(device, pool, bytes).ok().filter(|_| device.check().is_ok())?;
    let room = room_beside(pool, pool.usage(), bytes);
    let is_spare = device.postponed.mirror_bytes.load(Relaxed) <= room
        && device.mirrors.reservations.exceeding(room, |_| true).is_none();
    is_spare.then(|| pool.promise(bytes))?
}

/// The block for a promise that has just been given up. Its room is there, so it waits only for work
/// that has its memory, and enters nothing that is postponed: the caller may be doing that.
pub(super) fn allocate_promised(
    device: &Arc<Device>,
    bytes: usize,
    queue: Option<u64>,
) -> Result<Grant> {
    let (pool, purpose) = (&device.pools.device, Purpose::Array(queue));
    find_memory(device, pool, bytes, purpose, Phase::Bound, &[]).map_err(|lack| lack.error)
}

/// The bytes that would be left for mirrors, once so many more were taken.
pub(super) fn room_beside(pool: &Pool, Usage { live, pending, .. }: Usage, bytes: usize) -> usize {
    pool.limit().saturating_sub(live + pending).saturating_sub(bytes)
}

/// A block for a mirror, which has to be installed next. For a command that `uses` these, it
/// waits only for work that has its memory, since the rest may be in line behind this request.
pub(super) fn allocate_mirror(
    device: &Arc<Device>,
    bytes: usize,
    uses: Option<&[Arc<Storage>]>,
) -> Result<Grant> {
    let wait_from = if uses.is_some() { Phase::Bound } else { Phase::BehindHostTask };
    let (pool, keep) = (&device.pools.device, uses.unwrap_or_default());
    find_memory(device, pool, bytes, Purpose::Mirror, wait_from, keep).map_err(|lack| lack.error)
}

/// A block for a mirror, if one is to be had without waiting.
pub(super) fn allocate_at_once(device: &Device, bytes: usize) -> Option<Grant> {
    let (pool, bytes) =
        (&device.pools.device, block_size(device, &device.pools.device, bytes).ok()?);
    pool.reuse(bytes, Purpose::Mirror).or_else(|| pool.grow(bytes, Purpose::Mirror).ok())
}

/// A block for a raw allocation. Only one of the device's kind counts as the device's own memory.
pub(super) fn allocate_for(device: &Arc<Device>, request: Request) -> Result<Arc<Block>> {
    let pool =
        if request.kind == RawKind::Device { &device.pools.device } else { &device.pools.host };
    let purpose = Purpose::Raw(request);
    let grant = find_memory(device, pool, request.bytes, purpose, Phase::BehindHostTask, &[]);
    grant.map(|grant| grant.block).map_err(|lack| lack.error)
}

/// Memory for the runtime itself, which the limit does not count. The flag is false if it is
/// ordinary memory, which kernels cannot reach, because the driver could pin no more.
pub(crate) fn allocate_own(
    device: &Arc<Device>,
    space: Space,
    bytes: usize,
) -> Result<(Arc<Block>, bool)> {
    let kind = if space == Space::Device { Kind::Device } else { Kind::Staging };
    match device.pools.own[space as usize].grow(bytes, Purpose::Array(None)) {
        Ok(grant) => Ok((grant.block, true)),
        Err(Shortage::Refused(error)) if error.kind() != ErrorKind::OutOfMemory => Err(error),
        Err(_) => allocate_array(device, kind, bytes, None)
            .map(|(own, home)| (own.block, home == Home::Allocated)),
    }
}

/// Finds a block in `pool`, taking the steps of `docs/memory.md`, "When memory is short".
///
/// It waits only for commands that have reached `wait_from`, and never evicts a mirror of an array
/// in `keep`.
fn find_memory(
    device: &Arc<Device>,
    pool: &Arc<Pool>,
    bytes: usize,
    purpose: Purpose,
    wait_from: Phase,
    keep: &[Arc<Storage>],
) -> Result<Grant, Lack> {
    let bytes = block_size(device, pool, bytes)?;
    let is_device = pool.supply() == Supply::Driver(Space::Device);
    let (unaided, waits_for_tasks) =
        (wait_from.max(Phase::Free), wait_from == Phase::BehindHostTask);
    let mut may_enter = waits_for_tasks || matches!(purpose, Purpose::Mirror);
    loop {
        device.check()?;
        let outset = pool.outset();
        let (pending, room) = (outset.usage.pending, room_beside(pool, outset.usage, bytes));
        // What is in line for mirrors comes first, unless this is such a request.
        if is_device
            && device.postponed.mirror_bytes.load(Relaxed) > room
            && std::mem::take(&mut may_enter)
        {
            device.postponed.enter_all();
            continue;
        }
        if is_device
            && waits_for_tasks
            && let Some(earlier) =
                device.mirrors.reservations.exceeding(room, |node| node.phase() >= wait_from)
            && wait_with_patience(&[earlier], false)
        {
            continue;
        }
        if let Some(mut grant) = pool.reuse(bytes, purpose) {
            // They are all with one driver, so the last on each stream stands for the rest.
            let users = &mut grant.inherited;
            users.sort_unstable_by_key(|node| node.ticket().map(|t| (t.stream, Reverse(t.number))));
            users.dedup_by_key(|node| node.ticket().map(|ticket| ticket.stream));
            return Ok(grant);
        }
        // A system that overcommits never says that memory is short, so do not wait to be told.
        if pending > pool.slack()
            && (finish_one(pool, unaided) || waits_for_tasks && finish_behind_task(pool, false))
        {
            continue;
        }
        let shortage = match pool.grow(bytes, purpose) {
            Ok(grant) => return Ok(grant),
            Err(Shortage::Refused(error)) if error.kind() != ErrorKind::OutOfMemory => {
                return Err(error.into());
            }
            Err(shortage) => shortage,
        };
        // An array that was dropped under a postponed command is not pending yet.
        if std::mem::take(&mut may_enter) {
            exit::devices().iter().for_each(|each| each.postponed.enter_all());
            continue;
        }
        let is_of_ram = pool.is_in_ram() && !matches!(shortage, Shortage::Limit);
        let has_mirrors = is_device || is_of_ram && device.info().is_integrated;
        let in_any_pool = |relieve: &dyn Fn(&Arc<Pool>) -> bool| {
            relieve(pool) || is_of_ram && relieve_others(pool, relieve)
        };
        let relieved = in_any_pool(&|pool| finish_one(pool, unaided) || pool.trim())
            || has_mirrors && evict_one(device, keep)
            || waits_for_tasks && in_any_pool(&|pool| finish_behind_task(pool, true));
        if !relieved && !pool.has_moved(&outset, |node| node.phase() >= unaided) {
            return Err(out_of_memory(device, pool, bytes, &shortage));
        }
        thread::yield_now();
    }
}

/// The size of the block that a mirror of the array takes.
pub(super) fn mirror_block(device: &Device, storage: &Storage) -> usize {
    size_class(mirror_size(device, storage)).unwrap_or(usize::MAX)
}

fn block_size(device: &Device, pool: &Pool, bytes: usize) -> Result<usize> {
    let (largest, limit) = (device.info().max_allocation, pool.limit());
    let most = largest.min(limit);
    if bytes > most {
        let bound = if limit < largest { "memory limit" } else { "largest allocation" };
        return Err(ErrorKind::OutOfMemory.because(format!(
            "cannot allocate {bytes} bytes for {}, whose {bound} is {most} bytes; split the \
             data over several arrays",
            device.name()
        )));
    }
    Ok(size_class(bytes).map_or(most, |class| class.min(most)))
}

fn out_of_memory(device: &Device, pool: &Pool, bytes: usize, shortage: &Shortage) -> Lack {
    let (name, live) = (device.name(), pool.usage().live);
    let is_of_pins = matches!(shortage, Shortage::Refused(_))
        && pool.supply() == Supply::Driver(Space::Host)
        && device.info().sharing <= Sharing::Discrete;
    let memory = if pool.supply() == Supply::Driver(Space::Device) { "device" } else { "host" };
    let start = format!("cannot allocate {bytes} bytes of {memory} memory for {name}");
    let message = match shortage {
        Shortage::Refused(refusal) if is_of_pins => format!(
            "{start}: the driver can pin no more ({refusal}). A system may limit pinned memory, \
             as WSL does, and a `SharedArray` does without. Arrays hold {live} bytes of it"
        ),
        Shortage::Ram => format!(
            "{start}, which draws on the host's RAM of {} bytes: all devices hold {} of those, \
             of which arrays of this kind hold {live}",
            system::physical_memory(),
            ram::taken()
        ),
        _ => format!("{start}, whose limit is {}: arrays hold {live} bytes", pool.limit()),
    };
    Lack { error: ErrorKind::OutOfMemory.because(message + &advice(pool)), is_of_pins }
}

/// How the message of a shortage ends.
fn advice(pool: &Pool) -> String {
    let holders = holders_in(pool);
    let (reason, remedy) = match holders.iter().map(|node| node.phase()).min() {
        None => return "; drop some, or use smaller ones".into(),
        Some(Phase::Held) => ("are behind a closed gate", "open it, or use smaller arrays"),
        Some(Phase::BehindHostTask) => {
            ("need a host task", "let it end first, or use smaller arrays")
        }
        Some(_) => ("have not started", "use smaller arrays"),
    };
    let (pending, holders) = (pool.usage().pending, names(&holders));
    format!(
        ", and {pending} more are dropped but held by commands that {reason} ({holders}); {remedy}"
    )
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn classes_waste_little_and_keep_round_sizes() {
        let classes = [1, 257, 4096, 400_012, 16 << 20, (5 << 30) + 1].map(size_class);
        assert_eq!(classes, [256, 512, 4096, 458_752, 16 << 20, (5 << 30) + (2 << 20)].map(Some));
        assert_eq!(size_class(usize::MAX), None);
    }
}
