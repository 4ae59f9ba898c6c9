//! Half fills a hash table on the device, deletes half of the keys, and lists the rest.
//!
//! A port of `src/linearprobing-sycl` in HeCBench (github.com/zjin-lcf/HeCBench), by Zheming Jin,
//! under the BSD 3-Clause licence. It takes the two numbers of batches, and has `--exponent 26`.
#![forbid(unsafe_code)]

mod table;

use std::collections::HashMap;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use fastrand::Rng;
use usm::prelude::*;
use usm_examples::{check, count, length, random, report, time, within};

use table::{EMPTY, Entry};

const GROUP: usize = 256;

/// Inserts, deletes and lists the entries of a hash table.
#[derive(Parser)]
struct Options {
    /// The table has 2 to this power slots
    #[arg(long, default_value_t = 14, value_parser = within(2..=30))]
    exponent: usize,
    /// Launches that the insertions are split among
    #[arg(long, default_value_t = 4, value_parser = count())]
    insert_batches: usize,
    /// Launches that the deletions are split among
    #[arg(long, default_value_t = 2, value_parser = count())]
    delete_batches: usize,
}

/// Entries, and how many of them a launch takes.
struct Batches {
    entries: Vec<Entry>,
    size: usize,
}

impl Batches {
    /// Keys of which a few come twice. Those of one batch race, so they are given the same value.
    fn random(len: usize, batches: usize) -> Self {
        let (size, end) = (len.div_ceil(batches), u32::try_from(128 * len).unwrap_or(EMPTY));
        let keys = random(1, len, |rng| rng.u32(..end)).into_iter().enumerate();
        let entry = |(i, key)| Entry { key, value: table::hash(key ^ (i / size) as u32) % EMPTY };
        Self { entries: keys.map(entry).collect(), size }
    }

    fn random_half(&self, batches: usize) -> Self {
        let mut entries = self.entries.clone();
        Rng::with_seed(2).shuffle(&mut entries);
        entries.truncate(entries.len() / 2);
        Self { size: entries.len().div_ceil(batches), entries }
    }

    /// Uploads and launches each batch. Returns the mean time of a launch.
    fn apply(
        &self,
        q: &Queue,
        mut launch: impl FnMut(NdRange, &DeviceArray<Entry>) -> usm::Result<Event>,
    ) -> Result<Duration> {
        let batches = self.entries.chunks(self.size);
        let (mut total, launches) = (Duration::ZERO, batches.len());
        for batch in batches {
            let batch = DeviceArray::from_slice(q, batch)?;
            total += time(q, || launch(NdRange::covering([batch.len()], [GROUP]), &batch))?;
        }
        Ok(total.div_f64(launches as f64))
    }
}

type Times = [(&'static str, Duration); 4];

/// The life of one table. Returns what is left in it.
fn exercise(
    q: &Queue,
    capacity: usize,
    inserted: &Batches,
    deleted: &Batches,
) -> Result<(Vec<Entry>, Times)> {
    let start = Instant::now();
    let mut slots = DeviceArray::zeroed(q, capacity)?;
    q.fill(&mut slots, Entry { key: EMPTY, value: EMPTY })?;

    let insert = inserted.apply(q, |range, new| q.launch(range, table::insert(new, &mut slots)))?;
    let delete = deleted.apply(q, |range, old| q.launch(range, table::delete(old, &mut slots)))?;

    let mut entries = DeviceArray::zeroed(q, inserted.entries.len())?;
    let (mut len, range) = (DeviceArray::zeroed(q, 1)?, NdRange::covering([capacity], [GROUP]));
    let collect = time(q, || q.launch(range, table::collect(&slots, &mut entries, &mut len)))?;
    let entries = entries.slice(..len.to_vec()?[0] as usize).to_vec()?;

    let times = [
        ("inserting a batch", insert),
        ("deleting a batch", delete),
        ("listing the entries", collect),
        ("everything, with copies", start.elapsed()),
    ];
    Ok((entries, times))
}

fn port(options: Options, device: &Device) -> Result<()> {
    let (q, capacity) = (Queue::new(device)?, length::<Entry>(device, &[1 << options.exponent])?);
    let inserted = Batches::random(capacity / 2, options.insert_batches);
    let deleted = inserted.random_half(options.delete_batches);

    exercise(&q, capacity, &inserted, &deleted)?; // This compiles the kernels.
    let (mut entries, times) = exercise(&q, capacity, &inserted, &deleted)?;
    times.into_iter().try_for_each(|(label, time)| report(label, time))?;

    let mut map: HashMap<_, _> = inserted.entries.iter().map(|&entry| (entry.key, entry)).collect();
    for entry in &deleted.entries {
        map.remove(&entry.key);
    }
    let mut expected: Vec<_> = map.into_values().collect();
    expected.sort_unstable();
    entries.sort_unstable();
    check::equal("the sorted entries", &entries, expected)
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
