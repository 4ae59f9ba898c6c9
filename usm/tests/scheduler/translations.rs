//! How often a kernel is compiled, as its arguments change or stay the same.

use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use usm::__private::device_on;
use usm::Result;
use usm::prelude::*;
use usm_simulated::{Mode, Simulated};

/// A queue, and the IR of each kernel that its device compiles. It fuses nothing, as repeated
/// launches would otherwise be compiled as a chain too, or not, by how quickly they came.
fn watched() -> Result<(Queue, Receiver<String>)> {
    let (sender, compiled) = channel();
    let device = Simulated::builder(Mode::Discrete).on_compile(move |_, kernel| {
        sender.send(kernel.to_string()).unwrap();
        Ok(())
    });
    Ok((Queue::builder(&device_on(device.build())).fusion(false).build()?, compiled))
}

/// Enough work-items for specialising to be worth it.
const ITEMS: usize = 1 << 16;

#[kernel]
fn divide(by: u32, value: &mut u32) {
    *value /= by;
}

#[test]
fn launches_that_stay_in_bounds_share_one_translation_without_checks() -> Result<()> {
    #[kernel]
    fn shifted(item: Item, by: usize, a: &[u32], out: &mut u32) {
        *out = a[item.id()[0] + by];
    }

    let (q, compiled) = watched()?;
    for (items, by) in [(4, 1), (100, 0), (1, 77), (0, 5)] {
        let (a, mut out) = (DeviceArray::zeroed(&q, items + by)?, DeviceArray::zeroed(&q, items)?);
        q.launch(items, shifted(by, &a, &mut out))?.wait()?;
    }
    assert_eq!(Vec::from_iter(compiled.try_iter().map(|ir| ir.contains("Fault"))), [false]);

    let (a, mut out) = (DeviceArray::zeroed(&q, 4)?, DeviceArray::zeroed(&q, 4)?);
    q.prepare(4, &shifted(1, &a, &mut out))?;
    assert_eq!(Vec::from_iter(compiled.try_iter().map(|ir| ir.contains("Fault"))), [true]);
    Ok(())
}

#[test]
fn launches_that_each_break_other_conditions_wait_for_five_translations_at_most() -> Result<()> {
    #[kernel]
    fn pick(at: [usize; 8], a: &[u32], out: &mut u32) {
        *out =
            a[at[0]] + a[at[1]] + a[at[2]] + a[at[3]] + a[at[4]] + a[at[5]] + a[at[6]] + a[at[7]];
    }

    let (q, compiled) = watched()?;
    let (a, mut out) = (DeviceArray::zeroed(&q, 1)?, DeviceArray::zeroed(&q, 1)?);
    for inside in (0..8).chain(0..8) {
        let at = std::array::from_fn(|nth| if nth == inside { 0 } else { usize::MAX });
        q.prepare(1, &pick(at, &a, &mut out))?;
    }
    assert!((2..=5).contains(&compiled.try_iter().count()));
    Ok(())
}

#[test]
fn an_argument_that_stays_the_same_is_compiled_in_and_may_still_change() -> Result<()> {
    let (q, compiled) = watched()?;
    let mut values = DeviceArray::from_slice(&q, &[u32::MAX; ITEMS])?;
    for _ in 0..30 {
        q.launch(ITEMS, divide(2, &mut values))?;
    }
    let has_constant =
        || compiled.recv_timeout(Duration::from_secs(60)).map(|ir| !ir.contains("%by"));
    assert_eq!([has_constant(), has_constant()], [Ok(false), Ok(true)]);
    q.launch(ITEMS, divide(3, &mut values))?;
    assert!(values.to_vec()?.iter().all(|&value| value == 1));
    Ok(())
}

#[test]
fn an_argument_that_keeps_changing_compiles_nothing() -> Result<()> {
    let (q, compiled) = watched()?;
    for round in 0..300 {
        let items = ITEMS + round / 10;
        let (range, mut values) = (round / 10..items, DeviceArray::zeroed(&q, ITEMS)?);
        q.prepare([range], &divide(1 + round as u32 / 10, &mut values))?;
    }
    // Only the size of the range has stayed the same.
    let later = std::iter::from_fn(|| compiled.recv_timeout(Duration::from_millis(500)).ok());
    assert_eq!(Vec::from_iter(later.map(|ir| ir.contains("%by"))), [true, true]);
    Ok(())
}
