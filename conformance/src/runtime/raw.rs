//! Raw allocations, of each kind that the device offers.

#![allow(unsafe_code)]

use usm::Result;
use usm::prelude::*;
use usm::raw::{self, Kind, Options, Place};

use crate::support::expect_error;

cases! {
    each_kind_is_allocated_or_refused_by_name,
    queries_find_any_interior_pointer if Addresses,
    copies_and_fills_go_between_all_kinds if Addresses,
    kernels_follow_pointers_that_nothing_declares if Addresses,
    the_host_follows_host_and_shared_pointers if Addresses,
    bad_ranges_are_refused if Addresses,
    a_double_or_interior_free_is_an_error if Addresses,
    a_free_waits_for_earlier_commands_on_every_queue if Addresses,
    a_free_waits_only_for_its_events if Addresses,
}

const KINDS: [Kind; 3] = [Kind::Device, Kind::Host, Kind::Shared];

fn offered(q: &Queue) -> Vec<Kind> {
    KINDS.into_iter().filter(|&kind| raw::offers(q.device(), kind)).collect()
}

fn in_order(q: &Queue) -> Result<Queue> {
    Queue::builder(q.device()).in_order(true).build()
}

/// An allocation that holds `values`, and that nothing is using.
fn holding<T: Data>(q: &Queue, kind: Kind, values: &[T]) -> Result<Ptr<T>> {
    let start = raw::allocate(q.device(), kind, values.len())?;
    // SAFETY: the allocation is new, and the copy is waited for.
    unsafe { raw::upload(q, values.as_ptr(), start, values.len()) }?.wait().map(|()| start)
}

/// The contents of an allocation once the queue has finished. It is then freed.
fn last_look<T: Data + Default, const N: usize>(q: &Queue, start: Ptr<T>) -> Result<[T; N]> {
    let mut values = [T::default(); N];
    q.wait()?;
    // SAFETY: nothing else is using the allocation, and the copy is waited for.
    unsafe {
        raw::download(q, start, values.as_mut_ptr(), N)?.wait()?;
        raw::free_blocking(q, start).map(|()| values)
    }
}

fn each_kind_is_allocated_or_refused_by_name(q: &Queue) -> Result<()> {
    let device = q.device();
    assert_eq!(raw::offers(device, Kind::Device), device.supports(Capability::Addresses));
    for kind in KINDS {
        if !raw::offers(device, kind) {
            let words = [device.name(), &format!("{kind:?}")];
            expect_error(raw::allocate::<u8>(device, kind, 1), ErrorKind::Unsupported, &words);
            continue;
        }
        assert!(raw::allocate::<u8>(device, kind, 0)?.is_null());
        expect_error(
            raw::allocate::<u32>(device, kind, usize::MAX / 2),
            ErrorKind::OutOfMemory,
            &[],
        );
        let aligned =
            |bytes| raw::allocate_with::<u8>(device, kind, 1, Options::new().alignment(bytes));
        expect_error(aligned(48), ErrorKind::InvalidArgument, &["power of two"]);
        let start = aligned(1 << 16)?;
        assert!(start.addr().is_multiple_of(1 << 16));
        // SAFETY: nothing uses it.
        unsafe { raw::free(q, start) }?;
    }
    let placed =
        raw::allocate_with::<u8>(device, Kind::Device, 1, Options::new().placement(Place::Host));
    expect_error(placed, ErrorKind::InvalidArgument, &["placement"]);
    Ok(())
}

fn queries_find_any_interior_pointer(q: &Queue) -> Result<()> {
    for kind in offered(q) {
        let placement = (kind == Kind::Shared).then_some(Place::Device);
        let options =
            placement.into_iter().fold(Options::new().write_combined(true), Options::placement);
        let start = raw::allocate_with::<u32>(q.device(), kind, 10, options)?;
        for inside in [raw::cast(start), raw::cast::<_, u8>(start).add(39)] {
            let found = raw::query(&Device::select("host")?, inside).expect("an allocation");
            assert_eq!((found.kind, found.base, found.bytes), (kind, raw::cast(start), 40));
            assert_eq!(
                (&found.device, found.write_combined, found.placement),
                (q.device(), true, placement)
            );
            assert_eq!(found.device.selector(), q.device().selector());
        }
        assert!(raw::query(q.device(), start.add(10)).is_none());
        // SAFETY: nothing else uses it.
        unsafe { raw::fill(q, start, 3, 10) }?;
        assert_eq!(last_look(q, start)?, [3; 10]);
        assert!(raw::query(q.device(), start).is_none());
    }
    assert!(raw::query(q.device(), raw::from_host(q)).is_none());
    Ok(())
}

fn copies_and_fills_go_between_all_kinds(q: &Queue) -> Result<()> {
    let q = &in_order(q)?;
    for (from, to) in
        offered(q).into_iter().flat_map(|from| offered(q).into_iter().map(move |to| (from, to)))
    {
        let (source, target) = (holding(q, from, &[1u8, 2, 3, 4])?, holding(q, to, &[0u8; 14])?);
        // SAFETY: the queue orders all of these.
        unsafe {
            raw::fill(q, raw::cast(target.add(1)), [7u8, 8, 9], 2)?;
            raw::fill(q, raw::cast(target.add(7)), [5u8, 6], 2)?;
            raw::copy(q, source.add(1), target.add(11), 2)?;
            raw::copy(q, target.add(1), target, 1)?;
            raw::copy(q, Ptr::NULL, target, 0)?;
            raw::migrate(q, target.add(2), 9, Place::Host)?;
            raw::advise(q, target, 14, Advice::ReadMostly)?;
            raw::migrate(q, target, 14, Place::Device)?;
            raw::free(q, source)?;
        }
        assert_eq!(
            last_look(q, target)?,
            [7, 7, 8, 9, 7, 8, 9, 5, 6, 5, 6, 2, 3, 0],
            "{from:?} to {to:?}"
        );
    }
    Ok(())
}

/// Adds one to the first element of each allocation in a table.
#[kernel]
fn bump_all(item: Item, table: Ptr<Ptr<u32>>) {
    // SAFETY: the table has a valid pointer for each work-item, and they all differ.
    unsafe {
        let own = table.add(item.id()[0]).read();
        own.write(own.read() + 1);
    }
}

fn kernels_follow_pointers_that_nothing_declares(q: &Queue) -> Result<()> {
    let q = &in_order(q)?;
    let targets = offered(q)
        .into_iter()
        .map(|kind| holding(q, kind, &[10u32]))
        .collect::<Result<Vec<_>>>()?;
    let table = holding(q, Kind::Device, &targets)?;
    q.launch(targets.len(), bump_all(table))?;
    let again = q.record(|g| g.launch(targets.len(), bump_all(table)))?;
    again.replay()?;
    // The allocations that there are change between two replays.
    assert_eq!(last_look(q, holding(q, Kind::Device, &[1u8])?)?, [1]);
    again.replay()?;
    // SAFETY: only those commands use it.
    unsafe { raw::free(q, table) }?;
    targets.into_iter().try_for_each(|target| last_look(q, target).map(|got| assert_eq!(got, [13])))
}

fn the_host_follows_host_and_shared_pointers(q: &Queue) -> Result<()> {
    for kind in offered(q) {
        let target = holding(q, kind, &[1u32])?;
        let table = holding(q, Kind::Device, &[target])?;
        if kind == Kind::Device {
            expect_error(raw::to_host(target), ErrorKind::InvalidArgument, &["device memory"]);
        } else {
            let value = raw::to_host(target)?;
            assert_eq!(raw::from_host(value), target);
            // SAFETY: the kernel is submitted after the write, and has ended before the read.
            unsafe {
                *value += 40;
                q.launch(1, bump_all(table))?.wait()?;
                assert_eq!(*value, 42);
            }
        }
        // SAFETY: nothing uses them.
        unsafe { raw::free(q, table).and_then(|_| raw::free(q, target)) }?;
    }
    Ok(())
}

fn bad_ranges_are_refused(q: &Queue) -> Result<()> {
    let refused =
        |result, words: &[&str]| expect_error::<Event>(result, ErrorKind::InvalidArgument, words);
    let (start, array) = (holding(q, Kind::Device, &[1u32; 8])?, DeviceArray::<u32>::zeroed(q, 8)?);
    // SAFETY: none of these is submitted.
    unsafe {
        refused(
            raw::fill(q, start.add(5), 0, 4),
            &["16 bytes", "20 bytes into an allocation of 32"],
        );
        refused(raw::fill(q, start, 0, usize::MAX), &["elements"]);
        refused(raw::copy(q, start, start.add(3), 4), &["overlap"]);
        refused(raw::copy(q, start, array.ptr(q.device())?, 8), &["no raw allocation"]);
        refused(raw::upload(q, std::ptr::null(), start, 1), &["null"]);
        refused(raw::migrate(q, start, 9, Place::Device), &["36 bytes"]);
        for device in Device::all().iter().filter(|device| *device != q.device()) {
            let other = Queue::new(device)?;
            refused(raw::fill(&other, start, 0, 1), &[device.name(), q.device().name()]);
            refused(raw::free(&other, start), &["another device"]);
        }
    }
    assert_eq!(last_look(q, start)?, [1; 8]);
    Ok(())
}

fn a_double_or_interior_free_is_an_error(q: &Queue) -> Result<()> {
    for kind in offered(q) {
        let (start, gate) = (holding(q, kind, &[0u32; 4])?, Gate::new());
        // SAFETY: nothing uses the allocation.
        unsafe {
            expect_error(raw::free(q, start.add(1)), ErrorKind::InvalidArgument, &["4 bytes into"]);
            raw::free_after(q, start, &[gate.event()])?;
            expect_error(
                raw::free_blocking(q, start),
                ErrorKind::InvalidArgument,
                &["already freed"],
            );
            gate.open();
            raw::free_blocking(q, Ptr::<u8>::NULL)?;
            expect_error(raw::free(q, start), ErrorKind::InvalidArgument, &["already freed"]);
        }
    }
    Ok(())
}

fn a_free_waits_for_earlier_commands_on_every_queue(q: &Queue) -> Result<()> {
    let (other, gate) = (Queue::new(q.device())?, Gate::new());
    let target = holding(q, Kind::Device, &[1u32])?;
    let table = holding(q, Kind::Device, &[target])?;
    other.command().after(&gate.event()).launch(1, bump_all(table))?;
    // This uses no raw memory, so it holds up no free of another queue.
    let unrelated = Gate::new();
    other.command().after(&unrelated.event()).fill(&mut HostArray::zeroed(q, 1)?, 0u8)?;
    let pending = q.device().memory().pending;
    // SAFETY: only that kernel uses the table.
    let freed = unsafe { raw::free(q, table) }?;
    assert!(!freed.is_complete() && q.device().memory().pending > pending);
    let newcomer = holding(q, Kind::Device, &[0usize])?;
    gate.open();
    freed.wait()?;
    assert_eq!(q.device().memory().pending, pending);
    assert_eq!((last_look(q, target)?, last_look(q, newcomer)?), ([2], [0]));
    unrelated.open();
    other.wait()
}

fn a_free_waits_only_for_its_events(q: &Queue) -> Result<()> {
    let (unrelated, own, before) = (Gate::new(), Gate::new(), q.device().memory().live);
    q.command().after(&unrelated.event()).host_task((), |()| ())?;
    let start = holding(q, Kind::Device, &[0u8])?;
    // SAFETY: only the fill uses the allocation.
    let (filled, freed) = unsafe {
        let filled = raw::fill(q.command().after(&own.event()), start, 1, 1)?;
        (filled.clone(), raw::free_after(q, start, &[filled])?)
    };
    assert!(!freed.is_complete());
    drop(own);
    freed.wait()?;
    expect_error(filled.wait(), ErrorKind::Cancelled, &[]);
    assert_eq!((q.device().memory().live, q.device().pending_blocks().len()), (before, 0));
    unrelated.open();
    Ok(())
}
