//! Running children, and outliving them.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::protocol::{Found, MODE, Message, Outcome, Target};
use super::report::Case;

/// How many of the lines that a child printed last are quoted when it dies.
const LAST_WORDS: usize = 3;

/// Loading drivers, and letting go of them, may take this long whatever the limit for a case.
const START_AND_END: Duration = Duration::from_secs(60);

/// The name under which a crash or a hang outside any case is reported.
const START: &str = "process::start";
const EXIT: &str = "process::exit";

type Ending = (Outcome, String);

struct Child {
    process: std::process::Child,
    /// Its standard output and its standard error, together.
    lines: Receiver<String>,
    last_words: VecDeque<String>,
}

impl Child {
    fn start(arguments: &[String], mode: Option<&str>) -> Result<Self> {
        let ((reader, writer), (sender, lines)) = (io::pipe()?, mpsc::channel());
        let process = Command::new(std::env::current_exe()?)
            .arg("check-child")
            .args(arguments)
            .envs(mode.map(|mode| (MODE, mode)))
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .context("cannot start a child process")?;
        std::thread::spawn(move || {
            let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).trim().to_owned()))
        });
        Ok(Self { process, lines, last_words: VecDeque::new() })
    }

    /// The next message; or nothing if the child has ended well; or else how it ended.
    fn next(&mut self, limit: Duration) -> Result<Option<Message>, Ending> {
        let began = Instant::now();
        self.last_words.clear();
        loop {
            let left = limit.checked_sub(began.elapsed()).ok_or(RecvTimeoutError::Timeout);
            match left.and_then(|left| self.lines.recv_timeout(left)) {
                Ok(line) => match Message::parse(&line) {
                    Some(message) => return Ok(Some(message)),
                    None => self.overhear(line),
                },
                Err(RecvTimeoutError::Timeout) => {
                    return Err((
                        Outcome::TimedOut,
                        self.quoted(format!("it did not end within {limit:?}")),
                    ));
                }
                Err(RecvTimeoutError::Disconnected) => match self.process.try_wait() {
                    Ok(None) => std::thread::sleep(Duration::from_millis(1)),
                    Ok(Some(status)) if status.success() => return Ok(None),
                    Ok(Some(status)) => {
                        return Err((
                            Outcome::Crashed,
                            self.quoted(format!("the process ended with {status}")),
                        ));
                    }
                    Err(error) => return Err((Outcome::Crashed, error.to_string())),
                },
            }
        }
    }

    /// The next message, which the child owes.
    fn expect(&mut self, limit: Duration) -> Result<Message, Ending> {
        match self.next(limit)? {
            Some(Message::Refused(reason)) => Err((Outcome::Failed, reason)),
            Some(message) => Ok(message),
            None => Err((Outcome::Crashed, self.quoted("the process ended early".into()))),
        }
    }

    fn overhear(&mut self, line: String) {
        self.last_words.extend(Some(line).filter(|line| !line.is_empty()));
        if self.last_words.len() > LAST_WORDS {
            self.last_words.pop_front();
        }
    }

    fn quoted(&self, what: String) -> String {
        self.last_words.iter().fold(what, |text, line| format!("{text}\n{line:.400}"))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // It may have ended already. One that is stuck in a driver may never, so it is not waited for.
        let _ = self.process.kill();
        let _ = self.process.try_wait();
    }
}

/// The targets, or how the search for them ended.
pub(super) fn discover(device: Option<&str>, limit: Duration) -> Result<Result<Found, Case>> {
    let arguments = Vec::from_iter(device.map(|selector| format!("--device={selector}")));
    match Child::start(&arguments, None)?.expect(limit.max(START_AND_END)) {
        Ok(Message::Found(found)) => Ok(Ok(found)),
        Ok(_) => bail!("a child process did not list the devices"),
        Err((Outcome::Failed, reason)) => bail!(reason),
        Err(ending) => Ok(Err(Case::new(START, ending))),
    }
}

/// Runs the cases that `filters` choose, which have these names. Any that does not pass or skip
/// ends its child, and another carries on from the next.
pub(super) fn run(
    target: &mut Target,
    filters: &[String],
    names: &[&str],
    limit: Duration,
    note_progress: impl Fn(),
) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    'children: while cases.len() < names.len() {
        let order = [
            format!("--target={}", serde_json::to_string(target)?),
            format!("--skip={}", cases.len()),
            "--".into(),
        ];
        let mut child = Child::start(&[&order, filters].concat(), target.mode.as_deref())?;
        match child.expect(limit.max(START_AND_END)) {
            Ok(Message::Opened(memory)) => target.memory = memory,
            Ok(_) => bail!("a child process did not open its device"),
            Err(ending) => {
                let unrun = (Outcome::Skipped, String::from("the device did not open"));
                cases
                    .extend(names[cases.len()..].iter().map(|name| Case::new(name, unrun.clone())));
                cases.push(Case::new(START, ending));
                break;
            }
        }
        for name in &names[cases.len()..] {
            let ending = match child.expect(limit) {
                Ok(Message::Ended(outcome, detail)) => (outcome, detail),
                Ok(_) => bail!("a child process did not report on {name}"),
                Err(ending) => ending,
            };
            cases.push(Case::new(name, ending));
            note_progress();
            if cases.last().is_some_and(Case::is_failure) {
                continue 'children;
            }
        }
        cases.extend(
            child.next(limit.max(START_AND_END)).err().map(|ending| Case::new(EXIT, ending)),
        );
    }
    Ok(cases)
}
