//! The timeline that `USM_TRACE` asks for, in the JSON array format of Chrome and Perfetto.
//!
//! Events are written as they end. The array is closed at exit; viewers also accept it open, so
//! the trace of a process that was killed lacks only its last few kilobytes.

use std::fmt::{self, Arguments, Display};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Instant;

use crate::graph::Node;
use crate::{Because, Device, ErrorKind, Result, log};

/// The "process" of the host's own threads. Devices count from 1.
const HOST: u64 = 0;

/// Nanoseconds on the runtime's clock.
pub(crate) type Time = i64;

pub(crate) fn now() -> Time {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    ORIGIN.elapsed().as_nanos() as Time
}

/// The file, which is gone once it is closed or cannot be written.
type Sink = Mutex<Option<BufWriter<File>>>;

static SINK: LazyLock<Result<Option<Sink>, String>> = LazyLock::new(|| {
    let Some(path) = std::env::var_os("USM_TRACE").filter(|path| !path.is_empty()) else {
        return Ok(None);
    };
    let name = r#""name":"process_name","args":{"name":"host threads"}"#;
    let open = || {
        let mut file = BufWriter::new(File::create(&path)?);
        write!(file, "[\n{{\"ph\":\"M\",\"pid\":{HOST},{name}}}")?;
        file.flush().map(|()| Some(Mutex::new(Some(file))))
    };
    open().map_err(|error| format!("USM_TRACE: cannot write `{}`: {error}", path.display()))
});

pub(crate) fn is_on() -> bool {
    matches!(*SINK, Ok(Some(_)))
}

/// Fails if a trace was asked for and cannot be written.
pub(crate) fn check() -> Result<()> {
    SINK.as_ref().map(drop).map_err(|problem| ErrorKind::InvalidArgument.because(problem))
}

fn with_file(write: impl FnOnce(&mut BufWriter<File>) -> std::io::Result<bool>) {
    let Ok(Some(sink)) = &*SINK else { return };
    let mut sink = sink.lock().unwrap_or_else(PoisonError::into_inner);
    let stays_open = sink.as_mut().map_or(Ok(false), write).unwrap_or_else(|error| {
        log::loss(ErrorKind::Other, format!("USM_TRACE: the trace ends early: {error}"));
        false
    });
    sink.take_if(|_| !stays_open);
}

fn emit(phase: char, process: u64, fields: Arguments<'_>) {
    with_file(|file| {
        write!(file, ",\n{{\"ph\":\"{phase}\",\"pid\":{process},{fields}}}").map(|()| true)
    });
}

pub(crate) fn close() {
    with_file(|file| file.write_all(b"\n]\n").and_then(|()| file.flush()).map(|()| false));
}

fn name_track(process: u64, track: u64, name: &str) {
    let name = Text(name);
    emit(
        'M',
        process,
        format_args!(r#""tid":{track},"name":"thread_name","args":{{"name":{name}}}"#),
    );
}

/// Names a device and its lanes.
pub(crate) fn device(device: &Device) {
    let info = device.info();
    let name = Text(&format!("{}: {}", info.backend, info.name));
    emit('M', device.id, format_args!(r#""name":"process_name","args":{{"name":{name}}}"#));
    for lane in 0..info.lanes() {
        let name = match lane.checked_sub(info.compute_lanes) {
            None => format!("compute lane {lane}"),
            Some(copy) => format!("copy lane {copy}"),
        };
        name_track(device.id, lane_track(device.id, lane), &name);
    }
}

/// Viewers take the number of a track to be unique among all processes.
fn lane_track(device: u64, lane: usize) -> u64 {
    (device << 20) + lane as u64
}

/// A command that ran: on its lane, or else on this thread.
pub(crate) fn command(node: &Node, span: &Range<Time>, bytes: usize) {
    static THREADS: AtomicU64 = AtomicU64::new(1);
    thread_local!(static TRACK: u64 = {
        let track = THREADS.fetch_add(1, Ordering::Relaxed);
        name_track(HOST, track, std::thread::current().name().unwrap_or_default());
        track
    });
    let (process, track) = match (&node.device, node.ticket()) {
        (Some(device), Some(ticket)) => (device.id, lane_track(device.id, ticket.lane)),
        _ => (HOST, TRACK.with(|track| *track)),
    };
    let identity = &node.identity;
    let category = if identity.is_transfer() { "migration" } else { "command" };
    let (name, what, queue) = (Text(identity.name()), Text(identity.what), identity.queue);
    let (start, length) = (Microseconds(span.start), Microseconds(span.end - span.start));
    let slice = format_args!(r#""tid":{track},"ts":{start},"dur":{length},"cat":"{category}""#);
    let details = format_args!(r#""operation":{what},"queue":{queue},"bytes":{bytes}"#);
    emit('X', process, format_args!(r#"{slice},"name":{name},"args":{{{details}}}"#));
}

/// A block that was pending from `since` until now.
pub(crate) fn pending(device: u64, bytes: usize, since: Time, holders: &str) {
    static BLOCKS: AtomicU64 = AtomicU64::new(1);
    let (id, track) = (BLOCKS.fetch_add(1, Ordering::Relaxed), lane_track(device, 0));
    let block = format_args!(r#""tid":{track},"cat":"pending","name":"pending block","id":{id}"#);
    let details = format_args!(r#""args":{{"bytes":{bytes},"held by":{}}}"#, Text(holders));
    emit('b', device, format_args!(r#"{block},"ts":{},{details}"#, Microseconds(since)));
    emit('e', device, format_args!(r#"{block},"ts":{}"#, Microseconds(now())));
}

struct Microseconds(Time);

impl Display for Microseconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

/// A JSON string.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        self.0.chars().try_for_each(|character| match character {
            '"' | '\\' | ..' ' => write!(f, "\\u{:04x}", u32::from(character)),
            _ => write!(f, "{character}"),
        })?;
        f.write_str("\"")
    }
}
