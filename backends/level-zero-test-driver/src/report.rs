//! What the driver tells a test: violations, and a record of what was reached.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Arguments;
use std::fs::File;
use std::io::Write;
use std::sync::{LazyLock, Mutex};

use level_zero_sys::{ZE_RESULT_SUCCESS, ze_result_t};

use crate::settings::SETTINGS;

/// Success, or the code of an error that a correct program can meet.
pub(crate) type Outcome<T = ()> = Result<T, ze_result_t>;

thread_local! {
    static CALL: Cell<&'static str> = const { Cell::new("") };
}

/// Runs the body of the call with this name.
pub(crate) fn call(name: &'static str, body: impl FnOnce() -> Outcome) -> ze_result_t {
    CALL.set(name);
    note(name);
    body().err().unwrap_or(ZE_RESULT_SUCCESS)
}

pub(crate) fn current_call() -> &'static str {
    CALL.get()
}

/// Prints a line in one write, so that no other thread's output splits it.
pub(crate) fn say(message: Arguments<'_>) {
    let _ = std::io::stderr().write_all(format!("level-zero test driver: {message}\n").as_bytes());
}

pub(crate) fn abort(message: Arguments<'_>) -> ! {
    say(message);
    std::process::abort()
}

macro_rules! violation {
    ($($message:tt)*) => {
        $crate::report::abort(format_args!(
            "violation: {}: {}", $crate::report::current_call(), format_args!($($message)*)
        ))
    };
}

macro_rules! require {
    ($rule:expr, $($message:tt)*) => {
        if !$rule {
            $crate::report::violation!($($message)*)
        }
    };
}

pub(crate) use {require, violation};

/// A name's first use is written at once, so that even a process that is killed leaves it. The
/// others are counted, and written at exit.
struct Record {
    file: File,
    unwritten: BTreeMap<String, u64>,
}

static RECORD: LazyLock<Option<Mutex<Record>>> = LazyLock::new(|| {
    let path = SETTINGS.record.as_ref()?;
    let file = (File::options().create(true).append(true).open(path))
        .unwrap_or_else(|error| abort(format_args!("cannot open {}: {error}", path.display())));
    // SAFETY: the library is never unloaded, so the function is still there at exit.
    unsafe { libc::atexit(write_counts) };
    Some(Mutex::new(Record { file, unwritten: BTreeMap::new() }))
});

/// Counts a call, or a feature of one.
pub(crate) fn note(name: &str) {
    let Some(record) = &*RECORD else { return };
    let Record { file, unwritten } = &mut *record.lock().unwrap();
    if let Some(count) = unwritten.get_mut(name) {
        *count += 1;
    } else {
        unwritten.insert(name.into(), 0);
        write(file, name, 1);
    }
}

extern "C" fn write_counts() {
    let Some(record) = &*RECORD else { return };
    let Record { file, unwritten } = &mut *record.lock().unwrap();
    for (name, count) in unwritten.iter_mut().filter(|(_, count)| **count > 0) {
        write(file, name, std::mem::take(count));
    }
}

fn write(file: &mut File, name: &str, count: u64) {
    if let Err(error) = file.write_all(format!("{name} {count}\n").as_bytes()) {
        abort(format_args!("cannot write the record of calls: {error}"));
    }
}
