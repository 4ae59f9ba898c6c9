//! A pipeline of upload, kernel and download: on one in-order queue, and then spread over four so
//! that copies overlap with kernels.
//!
//! A port of `src/overlap-sycl` in HeCBench (github.com/zjin-lcf/HeCBench), which is by NVIDIA,
//! under the BSD 3-Clause licence. Its sizes are `--size 4194304 --repeat 10 --increments 5`.
#![forbid(unsafe_code)]

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use usm::prelude::*;
use usm_examples::{check, count, length, mean, random, report, say, within};

const GROUP: usize = 256;
const QUEUES: u64 = 4;

/// Streams frames through a device, on one queue and then on four.
#[derive(Parser)]
struct Options {
    /// Elements in a frame
    #[arg(long, default_value_t = 1 << 13, value_parser = count())]
    size: usize,
    /// Frames to process
    #[arg(long, default_value_t = 10, value_parser = count())]
    repeat: usize,
    /// Rounds of the kernel's loop
    #[arg(long, default_value_t = 5, value_parser = within(1..=1_000_000))]
    increments: usize,
}

#[kernel]
fn increment(times: u32, input: &u32, output: &mut u32) {
    *output = *input;
    for _ in 0..times {
        *output += 1;
    }
}

/// A queue, and the arrays that a frame passes through on it.
struct Stream {
    q: Queue,
    source: HostArray<u32>,
    input: DeviceArray<u32>,
    output: DeviceArray<u32>,
    result: HostArray<u32>,
}

impl Stream {
    fn new(device: &Device, frame: &[u32]) -> usm::Result<Self> {
        let q = Queue::builder(device).in_order(true).fusion(false).build()?;
        Ok(Self {
            source: HostArray::from_slice(&q, frame)?,
            input: DeviceArray::zeroed(&q, frame.len())?,
            output: DeviceArray::zeroed(&q, frame.len())?,
            result: HostArray::zeroed(&q, frame.len())?,
            q,
        })
    }

    fn clear(&mut self) -> usm::Result<()> {
        self.q.fill(&mut self.input, 0)?;
        self.q.fill(&mut self.output, 0)?;
        self.result.write()?.fill(0);
        self.q.wait()
    }

    fn upload(&mut self) -> usm::Result<Event> {
        self.q.copy(&self.source, &mut self.input)
    }

    fn process(&mut self, increments: u32) -> usm::Result<Event> {
        let range = NdRange::covering([self.input.len()], [GROUP]);
        self.q.launch(range, increment(increments, &self.input, &mut self.output))
    }

    fn download(&mut self) -> usm::Result<Event> {
        self.q.copy(&self.output, &mut self.result)
    }
}

/// The time of one frame, when the frames go to the streams in turn.
fn pipeline(streams: &mut [Stream], frames: usize, increments: u32) -> Result<Duration> {
    streams.iter_mut().try_for_each(Stream::clear)?;
    streams[0].upload()?.wait()?;

    let start = Instant::now();
    for frame in 0..frames {
        let (this, next) = (frame % streams.len(), (frame + 1) % streams.len());
        streams[this].process(increments)?;
        streams[next].upload()?;
        streams[this].download()?;
    }
    streams.iter().try_for_each(|stream| stream.q.wait())?;
    let elapsed = start.elapsed();

    for Stream { source, result, .. } in streams.iter().take(frames) {
        check::equal("a frame", &result.read()?, source.read()?.iter().map(|x| x + increments))?;
    }
    Ok(elapsed.div_f64(frames as f64))
}

fn port(Options { size, repeat, increments }: Options, device: &Device) -> Result<()> {
    let bytes = length::<u32>(device, &[size])? * size_of::<u32>();
    let mut streams = (0..QUEUES)
        .map(|seed| Stream::new(device, &random(seed, size, |rng| rng.u32(..1 << 30))))
        .collect::<usm::Result<Vec<_>>>()?;

    for (label, used) in [("a frame on one queue", 1), ("a frame on four queues", streams.len())] {
        let frame = mean(1, || pipeline(&mut streams[..used], repeat, increments as u32))?;
        report(label, frame)?;
        say(format!("  {:.3} GB/s, up and down", 2e-9 * bytes as f64 / frame.as_secs_f64()))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
