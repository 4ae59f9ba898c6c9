//! Whether the cost of a submit depends on how much has come before it, and what a recording saves.
//! It honours `USM_DEVICE`.
//!
//! Every command reads one array and updates another, over one work-item. Compare the throughputs
//! within a group.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::task::{Context, Wake, Waker};
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use usm::Result;
use usm::prelude::*;

const COMMANDS: [u64; 4] = [1_000, 10_000, 100_000, 1_000_000];
const ARRAYS: [u64; 3] = [10, 1_000, 100_000];
const ROWS: [u64; 3] = [500, 5_000, 50_000];
const TASKS: [u64; 3] = [500, 5_000, 50_000];

/// Fewer commands than make a submitter wait for the device.
const BATCH: u64 = 500;

#[kernel]
fn add(x: &u32, y: &mut u32) {
    *y += *x;
}

/// Counts the commands that are run on it, so that each measurement can be checked.
struct Counter {
    array: DeviceArray<u32>,
    expected: u32,
}

impl Counter {
    fn new(q: &Queue) -> Result<Self> {
        Ok(Self { array: DeviceArray::zeroed(q, 1)?, expected: 0 })
    }

    fn submit(&mut self, q: &Queue, one: &DeviceArray<u32>, count: u64) -> Result<Duration> {
        self.expected = self.expected.wrapping_add(count as u32);
        let began = Instant::now();
        for _ in 0..count {
            q.launch(1, add(one, &mut self.array))?;
        }
        Ok(began.elapsed())
    }

    /// Holds back all that is submitted from now until the gate is opened.
    fn hold(&mut self, q: &Queue) -> Result<Gate> {
        let gate = Gate::new();
        q.command().after(&gate.event()).fill(&mut self.array, self.expected)?;
        Ok(gate)
    }

    fn check(&self) -> Result<()> {
        self.array.to_vec().map(|got| assert_eq!(got, [self.expected]))
    }
}

#[kernel]
fn add_first(table: &[u32], y: &mut u32) {
    *y += table[0];
}

/// The time of a batch of commands that read a table whole and by rows, while a task has to write it.
fn rows_behind_a_task(q: &Queue, rows: usize) -> Result<Duration> {
    let (mut table, mut out) = (SharedArray::zeroed(q, rows)?, DeviceArray::zeroed(q, rows)?);
    let (sender, receiver) = mpsc::channel();
    q.host_task(&mut table, move |table| table.fill(receiver.recv().unwrap()))?;
    let began = Instant::now();
    for i in 0..rows {
        q.launch(1, add_first(&table, &mut out.slice_mut(i..=i)))?;
        q.launch(1, add_first(&table.slice(i..=i), &mut out.slice_mut(i..=i)))?;
    }
    sender.send(1).unwrap();
    q.wait()?;
    let time = began.elapsed().mul_f64(BATCH as f64 / (2 * rows) as f64);
    out.to_vec().map(|got| assert_eq!(got, vec![2; rows])).map(|()| time)
}

/// The time of a batch of commands that are awaited in turn, while so many other tasks are to run.
fn awaits_behind_tasks(q: &Queue, one: &DeviceArray<u32>, tasks: u64) -> Result<Duration> {
    struct Bell(mpsc::Sender<()>);

    impl Wake for Bell {
        fn wake(self: Arc<Self>) {
            let _ = self.0.send(());
        }
    }

    let (other, is_over) = (Queue::new(q.device())?, Arc::new(AtomicBool::new(false)));
    for is_over in std::iter::repeat_n(is_over.clone(), tasks as usize) {
        other.host_task((), move |()| {
            if !is_over.load(Relaxed) {
                std::thread::sleep(Duration::from_millis(4));
            }
        })?;
    }
    let (mut count, (bell, rung)) = (DeviceArray::zeroed(q, 1)?, mpsc::channel());
    let (waker, began) = (Waker::from(Arc::new(Bell(bell))), Instant::now());
    for _ in 0..BATCH {
        let mut event = q.launch(1, add(one, &mut count))?;
        while Pin::new(&mut event).poll(&mut Context::from_waker(&waker)).is_pending() {
            rung.recv().unwrap();
        }
    }
    let time = began.elapsed();
    is_over.store(true, Relaxed);
    other.wait()?;
    count.to_vec().map(|got| assert_eq!(got, [BATCH as u32])).map(|()| time)
}

/// Measures each size. `prepare` sets one up, and returns what times a batch of submits.
fn compare<B: FnMut() -> Result<Duration>>(
    criterion: &mut Criterion,
    name: &str,
    sizes: &[u64],
    mut prepare: impl FnMut(u64) -> Result<B>,
) -> Result<()> {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(BATCH));
    for &size in sizes {
        let mut batch = prepare(size)?;
        group.bench_function(BenchmarkId::from_parameter(size), |bencher| {
            bencher.iter_custom(|batches| (0..batches).map(|_| batch().unwrap()).sum());
        });
    }
    group.finish();
    Ok(())
}

fn main() -> Result<()> {
    let q = &Queue::builder(&Device::best()?).fusion(false).build()?;
    println!("on {} ({})", q.device().name(), q.device().driver());
    let one = &DeviceArray::from_slice(q, &[1])?;
    let criterion = &mut Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();

    // So many commands in a row with no wait, as the time of a batch among them.
    compare(criterion, "in a row", &COMMANDS, |commands| {
        let mut counter = Counter::new(q)?;
        Ok(move || {
            let began = Instant::now();
            counter.submit(q, one, commands)?;
            q.wait()?;
            let each = began.elapsed().div_f64((commands / BATCH) as f64);
            counter.check().map(|()| each)
        })
    })?;

    // A batch behind a gate, while so many readers of the same array are behind another.
    compare(criterion, "unfinished", &COMMANDS, |commands| {
        let other = Queue::new(q.device())?;
        let (mut backlog, mut counter) = (Counter::new(&other)?, Counter::new(&other)?);
        let closed = backlog.hold(&other)?;
        backlog.submit(&other, one, commands)?;
        Ok(move || {
            let (_still_closed, gate) = (&closed, counter.hold(&other)?);
            let time = counter.submit(&other, one, BATCH)?;
            gate.open();
            counter.check().map(|()| time)
        })
    })?;

    // A batch that goes straight to the driver, while so many arrays are live that have been used.
    compare(criterion, "live arrays", &ARRAYS, |arrays| {
        let mut live = (0..arrays).map(|_| Counter::new(q)).collect::<Result<Vec<_>>>()?;
        live.iter_mut().try_for_each(|counter| counter.submit(q, one, 1).map(drop))?;
        q.wait()?;
        let mut turn = 0;
        Ok(move || {
            turn = (turn + 1) % live.len();
            let time = live[turn].submit(q, one, BATCH)?;
            live[turn].check().map(|()| time)
        })
    })?;
    // A batch that is launched one by one, and the same batch as replays of 100 commands.
    compare(criterion, "recorded together", &[1, 100], |together| {
        let Counter { mut array, mut expected } = Counter::new(q)?;
        let step =
            q.record(|g| (0..together).try_for_each(|_| g.launch(1, add(one, &mut array))))?;
        Ok(move || {
            let began = Instant::now();
            for _ in 0..BATCH / together {
                if together == 1 { q.launch(1, add(one, &mut array)) } else { step.replay() }?;
            }
            q.wait()?;
            let time = began.elapsed();
            expected = expected.wrapping_add(BATCH as u32);
            array.to_vec().map(|got| assert_eq!(got, [expected])).map(|()| time)
        })
    })?;
    compare(criterion, "rows behind a task", &ROWS, |rows| {
        Ok(move || rows_behind_a_task(q, rows as usize))
    })?;
    compare(criterion, "awaits behind tasks", &TASKS, |tasks| {
        Ok(move || awaits_behind_tasks(q, one, tasks))
    })?;
    criterion.final_summary();
    Ok(())
}
