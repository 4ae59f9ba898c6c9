//! Drivers that refuse calls, and devices that die.

use std::thread;

use usm::prelude::*;
use usm_simulated::{Call, Failure};

use crate::lab::*;

#[test]
fn a_refused_transfer_fails_its_reader_and_is_tried_again() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (a, mut b) = (SharedArray::from_slice(&q, &[4])?, DeviceArray::from_slice(&q, &[0])?);
        q.wait()?;
        device.inject(Failure::next(Call::Enqueue));
        expect_error(q.launch(1, add(&a, &mut b))?.wait(), ErrorKind::Driver, &["injected"]);
        q.fill(&mut b, 1)?;
        q.launch(1, add(&a, &mut b))?;
        assert_eq!(b.to_vec()?, [5]);
        Ok(())
    });
}

#[test]
fn an_upload_that_fails_halfway_is_never_shown() {
    check(|lab| {
        const LEN: usize = 1 << 18;
        let (device, q) = lab.open(discrete())?;
        let (mut a, gate) = (DeviceArray::<u32>::zeroed(&q, LEN)?, Gate::new());
        device.inject(Failure::nth(3).of(Call::Allocate));
        q.command().after(&gate.event()).upload(&vec![1; LEN], &mut a).unwrap_err();
        gate.open();
        expect_error(a.slice(..1).to_vec(), ErrorKind::Driver, &["injected"]);
        q.wait()
    });
}

#[test]
fn readers_report_the_first_cause_at_every_stage_of_its_command() {
    #[kernel]
    fn add_and_fail(x: &u32, y: &mut u32) {
        *y += *x;
        assert!(*y == u32::MAX, "a later cause");
    }

    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let mut broken = DeviceArray::zeroed(&q, 1)?;
        let read = |broken: &DeviceArray<u32>| {
            Queue::new(q.device())?
                .launch(1, add_and_fail(broken, &mut DeviceArray::zeroed(&q, 1)?))
        };
        device.pause();
        let writer = q.launch(1, fail(&mut broken))?;
        let before_it_runs = read(&broken)?;
        device.withhold_reports();
        device.resume_work();
        eventually("the writer has run", || device.counts().commands_waiting == 0);
        let before_it_retires = read(&broken)?;
        device.resume();
        writer.wait().unwrap_err();
        for reader in [before_it_runs, before_it_retires, read(&broken)?] {
            expect_error(reader.wait(), ErrorKind::KernelFault, &["`fail`", "failed on purpose"]);
        }
        Ok(())
    });
}

#[test]
fn a_lost_device_fails_what_it_was_writing_and_keeps_its_busy_blocks() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (mut input, mut a) = (HostArray::from_slice(&q, &[3; N])?, DeviceArray::zeroed(&q, N)?);
        device.pause();
        let events = [q.launch(N, add(&input, &mut a))?, q.launch(N, increment(&mut a))?];
        device.inject(Failure::next(Call::Progress));
        events.iter().for_each(|event| expect_error(event.wait(), ErrorKind::DeviceLost, &[]));
        expect_error(Queue::new(q.device()), ErrorKind::DeviceLost, &[]);
        expect_error(a.to_vec(), ErrorKind::DeviceLost, &[]);
        expect_error(input.write(), ErrorKind::DeviceLost, &[]);
        assert_eq!(*input.read()?, [3; N]);
        drop(a);
        q.device().trim();
        assert_eq!((q.device().memory().pooled, device.counts().device_bytes), (0, BLOCK));
        Ok(())
    });
}

#[test]
fn every_wait_returns_when_a_device_dies_and_others_carry_on() {
    check(|lab| {
        let (doomed, q) = lab.open(discrete().name("doomed").memory(3 * BLOCK))?;
        let (survivor, other) = lab.open(discrete())?;
        let input = SharedArray::from_slice(&other, &[3; N])?;
        let (mut shared, mut own) = (SharedArray::zeroed(&other, N)?, DeviceArray::zeroed(&q, N)?);
        let (mut derived, mut unrelated) =
            (DeviceArray::zeroed(&other, N)?, DeviceArray::zeroed(&other, N)?);
        doomed.pause();
        survivor.excuse_junk();
        let event = q.launch(N, add(&input, &mut shared))?;
        q.launch(N, increment(&mut own))?;
        let task = q.host_task(&shared, |_| unreachable!("its input has failed"))?;
        other.launch(N, add(&shared, &mut derived))?;

        let waits: [&(dyn Fn() -> usm::Result<()> + Sync); 7] = [
            &|| event.wait(),
            &|| task.wait(),
            &|| shared.read().map(drop),
            &|| own.to_vec().map(drop),
            &|| derived.to_vec().map(drop),
            &|| DeviceArray::<u32>::zeroed(&q, N).map(drop),
            // Another call may have reported the cause first.
            &|| q.wait().and_then(|()| event.wait()),
        ];
        thread::scope(|scope| {
            let waiters = waits.map(|wait| scope.spawn(wait));
            dawdle();
            doomed.die();
            for waiter in waiters {
                expect_error(waiter.join().unwrap(), ErrorKind::DeviceLost, &["doomed"]);
            }
        });
        other.launch(N, add(&input, &mut unrelated))?;
        assert_eq!(unrelated.to_vec()?, [3; N]);
        Ok(())
    });
}

#[test]
fn each_command_on_a_lost_device_is_reported() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (mut a, mut b) = (DeviceArray::zeroed(&q, 1)?, DeviceArray::zeroed(&q, 1)?);
        device.die();
        for array in [&mut a, &mut b] {
            q.fill(array, 1u8)?;
            expect_error(q.wait(), ErrorKind::DeviceLost, &[]);
        }
        Ok(())
    });
}
