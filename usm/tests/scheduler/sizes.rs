//! Sizes beyond 32 bits, and beyond a driver's limits.

use usm::prelude::*;
use usm_simulated::Logged;

use crate::lab::*;

#[test]
fn a_range_of_more_than_four_billion_bytes_reaches_the_driver_whole() {
    check(|lab| {
        const LEN: usize = (1 << 32) + 3;
        let (device, q) = lab.open(discrete().memory(16 << 30).logged())?;
        let (mut a, mut b) = (DeviceArray::zeroed(&q, 5 << 30)?, SharedArray::zeroed(&q, LEN)?);
        // Nothing ever runs, so the memory is never touched.
        device.pause();
        q.fill(&mut a.slice_mut(1..=LEN), 7_u8)?;
        q.copy(&a.slice(1..=LEN), &mut b)?;
        let mut log = device.log();
        device.die();
        log.retain(|entry| !matches!(entry, Logged::Allocate(..)));
        assert_eq!(log, [Logged::Fill(LEN), Logged::Within(LEN)]);
        Ok(())
    });
}

#[test]
fn launches_and_fills_are_cut_to_the_narrowest_limits() {
    #[kernel]
    fn number(item: Item<3>, out: &mut [u32; 2]) {
        let ([z, y, x], [_, height, width]) = (item.id(), item.size());
        out[0] += ((z * height + y) * width + x) as u32;
    }

    check(|lab| {
        let narrow = discrete().max_groups([1, 2, 3]).max_fill_pattern(1);
        let (device, q) = lab.open(narrow.info(|info| info.max_group_size = 4))?;
        let mut a = DeviceArray::zeroed(&q, 3 * 5 * 17)?;
        q.fill(&mut a, [1000, 77])?;
        q.launch([3, 5, 17], number(&mut a))?;
        assert_eq!(a.to_vec()?, Vec::from_iter((1000..1255).map(|i| [i, 77])));
        assert_eq!(device.counts().launches, 3 * 3 * 2);
        Ok(())
    });
}

#[test]
fn a_work_group_that_was_left_open_shrinks_to_the_kernels_own_limit() {
    check(|lab| {
        let (sender, compiled) = std::sync::mpsc::channel();
        let narrow = discrete().group_limit(48).on_compile(move |_, kernel| {
            sender.send(kernel.group).unwrap();
            Ok(())
        });
        let (_, q) = lab.open(narrow)?;
        let mut a = DeviceArray::zeroed(&q, 1024)?;
        q.launch(1024, increment(&mut a))?;
        assert_eq!(a.to_vec()?, [1; 1024]);
        assert_eq!(Vec::from_iter(compiled.try_iter()), [[1, 1, 256], [1, 1, 32]]);

        let chosen = q.launch(NdRange::new([1024], [64]), increment(&mut a));
        expect_error(chosen, ErrorKind::InvalidArgument, &["`increment`", "64", "at most 48"]);
        Ok(())
    });
}
