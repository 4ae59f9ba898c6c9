//! What a child tells its parent: a line of JSON for each message, among whatever drivers print.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

const MARK: &str = "usm-check: ";

/// The variable that forces a memory mode.
pub(super) const MODE: &str = "USM_OPENCL_MEMORY";

/// A device in one mode.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Target {
    pub(super) device: String,
    pub(super) driver: String,
    /// As it is in the user's own environment. Forcing a mode may change the index.
    pub(super) selector: String,
    /// The value of the variable, on a back end that has modes.
    pub(super) mode: Option<String>,
    /// The mode in words.
    pub(super) memory: String,
    /// How many earlier devices have the same name and driver.
    pub(super) twin: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Absence {
    pub(super) backend: String,
    pub(super) reason: String,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Found {
    pub(super) targets: Vec<Target>,
    pub(super) absences: Vec<Absence>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    Passed,
    Skipped,
    Failed,
    Crashed,
    TimedOut,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Found(Found),
    /// The device is open, and this is its mode in words.
    Opened(String),
    /// The next case has ended, with this to say.
    Ended(Outcome, String),
    /// The child cannot do what it was asked to.
    Refused(String),
}

impl Message {
    pub(super) fn send(&self, out: &mut impl Write) -> io::Result<()> {
        // A driver may have left a line unfinished.
        let line = format!("\n{MARK}{}\n", serde_json::to_string(self)?);
        out.write_all(line.as_bytes()).and_then(|()| out.flush())
    }

    pub(super) fn parse(line: &str) -> Option<Self> {
        serde_json::from_str(line.strip_prefix(MARK)?).ok()
    }
}
