//! Memory that the host and a device have in common: atomics, and the user's own vectors.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use usm::Result;
use usm::prelude::*;

use crate::support::{add, expect_error, fail, increment, ramp};

cases! {
    atomics_are_shared_or_refused_by_name,
    the_host_and_a_kernel_lose_no_update if HostAtomics,
    a_running_kernel_and_the_host_answer_each_other if HostAtomics,
    a_vector_is_adopted_and_given_back,
    a_vector_is_copied_out_while_a_recording_holds_it,
    a_dropped_vector_outlives_its_reader,
    kernels_work_on_a_vector_where_it_is if SystemMemory,
}

fn atomics_are_shared_or_refused_by_name(q: &Queue) -> Result<()> {
    #[kernel]
    fn past_the_end(cells: &[Cell<u32>]) {
        cells[1].set(1);
    }

    let made = AtomicArray::<u32>::zeroed(q, 1);
    if !q.device().supports(Capability::HostAtomics) {
        expect_error(made, ErrorKind::Unsupported, &[q.device().name(), "atomics"]);
        return Ok(());
    }
    let mut cells = made?;
    q.launch(1, past_the_end(&mut cells))?;
    expect_error(cells.wait(), ErrorKind::KernelFault, &["`past_the_end`"]);
    assert!(AtomicArray::<f32>::zeroed(q, 0)?.is_empty());
    Ok(())
}

fn the_host_and_a_kernel_lose_no_update(q: &Queue) -> Result<()> {
    #[kernel]
    fn count(total: &[Cell<u32>]) {
        total[0].fetch_add(1);
    }

    let (mut total, mut own) = (AtomicArray::zeroed(q, 1)?, 0);
    let counted = q.launch(1 << 20, count(&mut total))?;
    while !counted.is_complete() {
        (0..100).for_each(|_| _ = total[0].fetch_add(1));
        own += 100;
    }
    assert_eq!(total[0].get(), (1 << 20) + own);
    Ok(())
}

fn a_running_kernel_and_the_host_answer_each_other(q: &Queue) -> Result<()> {
    /// Says that it has started, and doubles the host's answer. It gives up after some seconds.
    #[kernel]
    fn converse(words: &[Cell<u32>]) {
        words[0].atomic(Release, Scope::Device).store(1);
        for _ in 0..u32::MAX {
            if words[1].atomic(Acquire, Scope::Device).load() == 1 {
                words[3].set(2 * words[2].atomic(Relaxed, Scope::Device).load());
                break;
            }
        }
    }

    let mut words = AtomicArray::zeroed(q, 4)?;
    let talking = q.launch(1, converse(&mut words))?;
    while words[0].atomic(Acquire, Scope::Device).load() == 0 {
        std::thread::yield_now();
    }
    assert!(!talking.is_complete());
    words[2].set(21);
    words[1].atomic(Release, Scope::Device).store(1);
    words.wait()?;
    assert_eq!(words[3].get(), 42);
    Ok(())
}

fn a_vector_is_adopted_and_given_back(q: &Queue) -> Result<()> {
    let mut numbers = ramp(100);
    numbers.reserve(1000);
    let (address, capacity) = (numbers.as_ptr(), numbers.capacity());
    let (mut a, mut copy) = (SharedArray::from_vec(q, numbers), DeviceArray::zeroed(q, 100)?);
    q.copy(&a, &mut copy)?;
    for device in Device::all().iter().chain([q.device()]) {
        Queue::new(device)?
            .launch(100, add(&copy.to_vec().map(|same| SharedArray::from_vec(q, same))?, &mut a))?;
    }
    q.fill(&mut a.slice_mut(..1), 7)?;
    q.copy(&copy.slice(5..6), &mut a.slice_mut(1..2))?;
    let (numbers, times) = (a.into_vec()?, Device::all().len() as u32 + 2);
    assert_eq!((numbers.as_ptr(), numbers.capacity()), (address, capacity));
    assert_eq!(numbers[..4], [7, 5, 2 * times, 3 * times]);

    assert_eq!(SharedArray::<u64>::from_vec(q, Vec::new()).into_vec()?, []);
    assert_eq!(SharedArray::from_slice(q, &[1u8])?.into_vec()?, [1]);
    let mut broken = SharedArray::from_vec(q, vec![0]);
    q.launch(1, fail(&mut broken))?;
    expect_error(broken.into_vec(), ErrorKind::KernelFault, &["on purpose"]);
    Ok(())
}

fn a_vector_is_copied_out_while_a_recording_holds_it(q: &Queue) -> Result<()> {
    let (mut a, mut seen) = (SharedArray::from_vec(q, vec![1, 2]), DeviceArray::zeroed(q, 2)?);
    let step = q.record(|g| g.launch(2, increment(&mut a)).and_then(|()| g.copy(&a, &mut seen)))?;
    let numbers = a.into_vec()?;
    step.replay()?;
    assert_eq!((seen.to_vec()?, numbers), (vec![2, 3], vec![1, 2]));
    Ok(())
}

fn a_dropped_vector_outlives_its_reader(q: &Queue) -> Result<()> {
    let (mut out, gate) = (DeviceArray::zeroed(q, 1000)?, Gate::new());
    q.command()
        .after(&gate.event())
        .launch(1000, add(&SharedArray::from_vec(q, vec![2; 1000]), &mut out))?;
    let newcomer = std::hint::black_box(vec![9u32; 1000]);
    gate.open();
    assert_eq!((out.to_vec()?, newcomer[0]), (vec![2; 1000], 9));
    Ok(())
}

fn kernels_work_on_a_vector_where_it_is(q: &Queue) -> Result<()> {
    let (numbers, before) = (vec![1; 1000], q.device().statistics());
    let address = numbers.as_ptr().addr();
    let mut a = SharedArray::from_vec(q, numbers);
    assert_eq!(a.ptr(q.device())?.addr(), address);
    q.launch(1000, increment(&mut a))?;
    assert_eq!((a.into_vec()?, q.device().statistics()), (vec![2; 1000], before));
    Ok(())
}
