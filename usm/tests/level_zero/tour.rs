//! A program that uses each feature of the back end.

use std::fmt::Debug;

use usm::Result;
use usm::prelude::*;
use usm::raw::{self, Kind, Options, Place};

use crate::{device, increment};

const LEN: usize = 1000;

#[kernel]
fn mix(small: u8, half: f16, wide: i64, flag: bool, none: &[u32], out: &mut u32) {
    *out = small as u32 + half.to_f32() as u32 + wide as u32 + flag as u32 + none.len() as u32;
}

#[kernel]
fn halve(divisor: f64, value: &mut f64) {
    *value /= divisor;
}

#[kernel(fast_math)]
fn root(value: &mut f32) {
    *value = value.sqrt().round();
}

#[kernel]
async fn totals(item: NdItem<2>, value: &u32, sums: &[Cell<u32>]) {
    let of_sub_group = item.sub_group().reduce(*value, Combine::Add).await;
    let of_group = item.reduce(of_sub_group, Combine::Max).await;
    sums[0].fetch_max(of_group);
}

#[kernel]
fn follow(item: Item, data: Ptr<u32>) {
    let own = data.add(item.id()[0]);
    // SAFETY: the allocation has an element for each work-item.
    unsafe { own.write(own.read() + 1) };
}

struct Tour {
    q: Queue,
    /// Intel's driver checks every call while it simulates, but executes nothing.
    executes: bool,
}

impl Tour {
    #[track_caller]
    fn expect<T: PartialEq + Debug>(&self, found: Vec<T>, each: T) {
        assert!(!found.is_empty());
        assert!(!self.executes || found.iter().all(|one| *one == each), "{each:?}: {found:?}");
    }

    fn transfers(&self) -> Result<()> {
        let (q, other) = (&self.q, &Queue::new(self.q.device())?);
        let mut first = DeviceArray::from_slice(q, &[1; LEN])?;
        let (mut second, mut third) = (HostArray::zeroed(q, LEN)?, SharedArray::zeroed(q, LEN)?);
        other.launch(LEN, increment(&mut first))?;
        q.copy(&first, &mut second)?;
        other.copy(&second, &mut third)?;
        q.launch(LEN, increment(&mut third))?;
        self.expect(third.read()?.to_vec(), 3);

        let direct = Queue::builder(q.device()).staging(false).build()?;
        direct.upload(&[7; LEN], &mut first)?;
        let mut back = vec![0; LEN];
        direct.download(&first, &mut back)?;
        self.expect(back, 7);

        let mut wide = DeviceArray::zeroed(q, LEN)?;
        q.fill(&mut wide, [1_u32, 2, 3, 4])?;
        self.expect(wide.to_vec()?, [1, 2, 3, 4]);
        let mut odd = DeviceArray::zeroed(q, LEN)?;
        q.fill(&mut odd, [1_u8, 2, 3])?;
        self.expect(odd.to_vec()?, [1, 2, 3]);
        Ok(())
    }

    fn kernels(&self) -> Result<()> {
        let q = &self.q;
        let (none, mut values) = (DeviceArray::zeroed(q, 0)?, DeviceArray::zeroed(q, 256)?);
        q.launch(256, mix(1, f16::from_f32(2.0), 3, true, &none, &mut values))?;
        let mut sums = DeviceArray::zeroed(q, 1)?;
        q.launch(NdRange::new([4, 64], [2, 32]), totals(&values, &mut sums))?;
        self.expect(sums.to_vec()?, 7 * 32);

        let mut floats = DeviceArray::from_slice(q, &[16.0; LEN])?;
        let twice = q.record(|group| group.launch(LEN, root(&mut floats)))?;
        twice.replay()?;
        twice.replay()?;
        self.expect(floats.to_vec()?, 2.0);

        let mut doubles = DeviceArray::from_slice(q, &[3.0; LEN])?;
        match q.launch(LEN, halve(2.0, &mut doubles)) {
            Ok(_) => self.expect(doubles.to_vec()?, 1.5),
            Err(error) if q.device().supports(Capability::F64) => return Err(error),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported),
        }
        Ok(())
    }

    fn pointers(&self) -> Result<()> {
        let q = &Queue::builder(self.q.device()).in_order(true).build()?;
        let hints = [
            (Kind::Device, Options::new().alignment(4096)),
            (Kind::Host, Options::new().write_combined(true)),
            (Kind::Shared, Options::new().placement(Place::Device)),
            (Kind::Shared, Options::new().placement(Place::Host)),
        ];
        for (kind, options) in hints {
            let data = raw::allocate_with::<u32>(q.device(), kind, LEN, options)?;
            for advice in
                [Advice::ReadMostly, Advice::PreferHost, Advice::PreferDevice, Advice::Default]
            {
                raw::advise(q, data, LEN, advice)?;
            }
            let mut back = vec![0; LEN];
            // SAFETY: the queue orders the commands, and the last waits for all.
            unsafe {
                raw::fill(q, data, 5, LEN)?;
                raw::migrate(q, data, LEN, Place::Device)?;
                q.launch(LEN, follow(data))?;
                raw::migrate(q, data, LEN, Place::Host)?;
                raw::download(q, data, back.as_mut_ptr(), LEN)?;
                raw::free_blocking(q, data)?;
            }
            q.wait()?;
            self.expect(back, 6);
        }
        Ok(())
    }

    fn times(&self) -> Result<()> {
        let q = &Queue::builder(self.q.device()).profiling(true).build()?;
        let (from, mut to) = (HostArray::zeroed(q, 1 << 20)?, DeviceArray::zeroed(q, 1 << 20)?);
        let events = [q.copy(&from, &mut to)?, q.launch(1 << 20, increment(&mut to))?];
        let times = events.iter().map(|event| event.wait().and_then(|()| event.duration()));
        let times: Vec<_> = times.collect::<Result<_>>()?;
        self.expect(times.iter().map(|time| time.is_zero()).collect(), false);
        Ok(())
    }

    /// Only its two ends are ever touched.
    fn large_allocation(&self) -> Result<()> {
        let (q, len) = (&Queue::builder(self.q.device()).in_order(true).build()?, (1 << 30) + 1024);
        let data = raw::allocate::<u32>(q.device(), Kind::Device, len)?;
        let (end, mut back) = (data.add(len - LEN), vec![0; 2 * LEN]);
        // SAFETY: as in `pointers`.
        unsafe {
            for (part, out) in [data, end].into_iter().zip(back.chunks_mut(LEN)) {
                raw::fill(q, part, 8, LEN)?;
                q.launch(LEN, follow(part))?;
                raw::download(q, part, out.as_mut_ptr(), LEN)?;
            }
            raw::free_blocking(q, data)?;
        }
        self.expect(back, 9);
        q.wait()
    }

    /// Events are used again many times over.
    fn many_commands(&self) -> Result<()> {
        let queues = [&self.q, &Queue::new(self.q.device())?];
        let mut value = DeviceArray::zeroed(&self.q, 1)?;
        for round in 0..3000 {
            queues[round % 2].launch(1, increment(&mut value))?;
        }
        self.expect(value.to_vec()?, 3000);
        Ok(())
    }

    fn run(executes: bool) -> Result<()> {
        let tour = Self { q: Queue::new(&device()?)?, executes };
        println!("on {}, {}", tour.q.device().name(), tour.q.device().driver());
        tour.transfers()?;
        tour.kernels()?;
        tour.pointers()?;
        tour.times()?;
        tour.large_allocation()?;
        tour.many_commands()?;
        tour.q.wait()
    }
}

#[test]
#[ignore = "scripts/test-level-zero runs it"]
fn every_feature_works() -> Result<()> {
    Tour::run(true)
}

#[test]
#[ignore = "scripts/test-level-zero runs it"]
fn every_call_is_accepted() -> Result<()> {
    Tour::run(false)
}
