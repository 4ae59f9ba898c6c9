//! The timeline that `USM_TRACE` asks for, in the JSON array format of Chrome and Perfetto.
//!
//! Events are written as they end. The array is closed at exit; viewers also accept it open, so
//! the trace of a process that was killed lacks only its last few kilobytes.

use std::fmt::{self, Arguments, Display};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use crate::driver::Driver;
use crate::execute::{Device, Node, NodeRef, OBSERVER, Observer, names};
use crate::support::clock::Time;
use crate::support::{Because, ErrorKind, Result, clock, log};

/// The "process" of the host's own threads. Devices count from 1.
const HOST: u64 = 0;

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

/// Takes charge of a driver, and traces its device if that is asked for.
pub fn open(driver: Arc<dyn Driver>) -> Arc<Device> {
    if matches!(*SINK, Ok(None)) {
        return Device::new(driver);
    }
    OBSERVER.get_or_init(|| &Trace);
    let device = Device::new(driver);
    name_device(&device);
    device
}

struct Trace;

impl Observer for Trace {
    fn check(&self) -> Result<()> {
        SINK.as_ref().map(drop).map_err(|problem| ErrorKind::InvalidArgument.because(problem))
    }

    fn command(
        &self,
        node: &Node,
        span: &Range<Time>,
        bytes: usize,
        fused: &[Vec<String>],
        calls: &[&str],
    ) {
        command(node, span, bytes, fused, calls);
    }

    fn pending(&self, device: u64, bytes: usize, since: Time, holders: &[NodeRef]) {
        pending(device, bytes, since, &names(holders));
    }

    fn exit(&self) {
        with_file(|file| file.write_all(b"\n]\n").and_then(|()| file.flush()).map(|()| false));
    }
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

fn name_track(process: u64, track: u64, name: &str) {
    let name = Text(name);
    emit(
        'M',
        process,
        format_args!(r#""tid":{track},"name":"thread_name","args":{{"name":{name}}}"#),
    );
}

/// Names a device and its streams.
fn name_device(device: &Device) {
    let info = device.info();
    let name = Text(&format!("{}: {}", info.backend, info.name));
    emit('M', device.id, format_args!(r#""name":"process_name","args":{{"name":{name}}}"#));
    for stream in 0..info.streams() {
        let name = match stream.checked_sub(info.compute_streams) {
            None => format!("compute stream {stream}"),
            Some(copy) => format!("copy stream {copy}"),
        };
        name_track(device.id, stream_track(device.id, stream), &name);
    }
}

/// Viewers take the number of a track to be unique among all processes.
fn stream_track(device: u64, stream: usize) -> u64 {
    (device << 20) + stream as u64
}

/// A command that ran: on its stream, or else on this thread.
fn command(node: &Node, span: &Range<Time>, bytes: usize, fused: &[Vec<String>], calls: &[&str]) {
    static THREADS: AtomicU64 = AtomicU64::new(1);
    thread_local!(static TRACK: u64 = {
        let track = THREADS.fetch_add(1, Ordering::Relaxed);
        name_track(HOST, track, std::thread::current().name().unwrap_or_default());
        track
    });
    let (process, track) = match (&node.device, node.ticket()) {
        (Some(device), Some(ticket)) => (device.id, stream_track(device.id, ticket.stream)),
        _ => (HOST, TRACK.with(|track| *track)),
    };
    let identity = &node.identity;
    let category = if identity.is_transfer() { "migration" } else { "command" };
    let (name, what, queue) = (Text(identity.name()), Text(identity.what), identity.queue);
    let (start, length) = (Microseconds(span.start), Microseconds(span.end - span.start));
    let slice = format_args!(r#""tid":{track},"ts":{start},"dur":{length},"cat":"{category}""#);
    let details = format_args!(r#""operation":{what},"queue":{queue},"bytes":{bytes}"#);
    let fused = match fused {
        [] => String::new(),
        _ => {
            format!(r#","fused":[{}]"#, Vec::from_iter(fused.iter().map(|own| list(own))).join(","))
        }
    };
    let calls = match calls {
        [] => String::new(),
        _ => format!(r#","library calls":{}"#, list(calls)),
    };
    let details = format_args!("{details}{fused}{calls}");
    emit('X', process, format_args!(r#"{slice},"name":{name},"args":{{{details}}}"#));
}

/// A JSON array of strings.
fn list(names: &[impl AsRef<str>]) -> String {
    format!(
        "[{}]",
        Vec::from_iter(names.iter().map(|name| Text(name.as_ref()).to_string())).join(",")
    )
}

/// A block that was pending from `since` until now.
fn pending(device: u64, bytes: usize, since: Time, holders: &str) {
    static BLOCKS: AtomicU64 = AtomicU64::new(1);
    let (id, track) = (BLOCKS.fetch_add(1, Ordering::Relaxed), stream_track(device, 0));
    let block = format_args!(r#""tid":{track},"cat":"pending","name":"pending block","id":{id}"#);
    let details = format_args!(r#""args":{{"bytes":{bytes},"held by":{}}}"#, Text(holders));
    emit('b', device, format_args!(r#"{block},"ts":{},{details}"#, Microseconds(since)));
    emit('e', device, format_args!(r#"{block},"ts":{}"#, Microseconds(clock::now())));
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
