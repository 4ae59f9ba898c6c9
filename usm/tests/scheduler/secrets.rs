//! What a block held before is never seen, and nothing comes between an algorithm's kernels.

use std::sync::{Arc, Mutex};

use usm::prelude::*;
use usm::{Recording, algorithms};

use crate::lab::*;

const SECRET: u32 = 987_654_321;

/// Leaves a block of the secret in the pool, for the next array to take.
fn leave_a_secret(q: &Queue) -> usm::Result<()> {
    q.fill(&mut DeviceArray::zeroed(q, N)?, SECRET)?;
    q.wait()
}

#[test]
fn no_replay_comes_between_the_kernels_of_a_sort() {
    #[kernel]
    fn stir(x: &mut u32) {
        *x = x.wrapping_mul(2_654_435_761) >> 11;
    }

    check(|lab| {
        // Another thread replays whenever the sort is about to use a new kernel.
        let recording = Arc::new(Mutex::new(None::<(Recording, u32)>));
        let theirs = recording.clone();
        let (_, q) = lab.open(discrete().on_compile(move |_, _| {
            theirs.lock().unwrap().iter_mut().try_for_each(|(recording, replays)| {
                *replays += 1;
                recording.replay().map(drop)
            })
        }))?;
        let mut expected = Vec::from_iter(0..N as u32);
        let mut keys = DeviceArray::from_slice(&q, &expected)?;
        let stirring = q.record(|g| g.launch(N, stir(&mut keys)))?;
        *recording.lock().unwrap() = Some((stirring, 0));
        leave_a_secret(&q)?;
        assert_eq!(algorithms::sort(&q, &mut keys)?.name(), "sort");

        let (_, replays) = recording.lock().unwrap().take().unwrap();
        assert!(replays > 1);
        for _ in 0..replays {
            expected.iter_mut().for_each(|x| *x = x.wrapping_mul(2_654_435_761) >> 11);
        }
        expected.sort_unstable();
        assert!(keys.to_vec()? == expected);
        Ok(())
    });
}

#[test]
fn a_kernel_after_a_fault_cannot_show_what_the_fault_left_unwritten() {
    #[kernel]
    fn replace(divisor: u32, y: &mut u32) {
        *y = 1 / divisor;
    }

    #[kernel]
    fn show(y: &u32, seen: &[Cell<u32>]) {
        assert!(*y != SECRET, "it is {}", *y);
        seen[0].fetch_max(*y);
    }

    check(|lab| {
        static SHOWN: Mutex<Vec<String>> = Mutex::new(Vec::new());
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            SHOWN.lock().unwrap().extend(panic.payload_as_str().map(String::from));
            report(panic);
        }));

        let ((device, q), host) = (lab.open(discrete())?, Queue::new(&Device::select("host")?)?);
        for q in [&q, &host] {
            let mut seen = DeviceArray::zeroed(q, 1)?;
            leave_a_secret(q)?;
            let mut y = DeviceArray::zeroed(q, N)?;
            device.pause();
            q.launch(N, replace(0, &mut y))?;
            q.launch(N, show(&y, &mut seen))?;
            device.resume();
            expect_error(seen.to_vec(), ErrorKind::KernelFault, &["divide by zero"]);
        }
        let shown = SHOWN.lock().unwrap().join("\n");
        assert!(
            shown.contains("divide by zero") && !shown.contains(&SECRET.to_string()),
            "{shown}"
        );
        Ok(())
    });
}
