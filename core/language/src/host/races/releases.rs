//! What atomics and fences put in order.
//!
//! Each atomic cell has a *log* of the releases on it. A work-item that acquires there learns the log as
//! far as it goes. Say that `a` writes `x` and releases `flag`, `b` acquires that and releases `done`, and `c`
//! acquires that and reads `x`:
//!
//! ```text
//! log of flag   0: a's moment
//! log of done   0: b's moment, and it knew one entry of flag
//! c knows       one entry of done
//! ```
//!
//! The search from `c` reaches `a`'s moment, which follows the write. So that is no race.

#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::ops::Range;

use usm_ir::Scope;

use super::clock::{Moment, Stamp};

/// A work-item that knows more logs than this has them gathered into one.
const MOST_KNOWN: usize = 16;

/// So many entries of the log with this number.
#[derive(Clone, Copy)]
struct Prefix {
    log: usize,
    len: usize,
}

#[derive(Default)]
struct Log {
    len: usize,
    /// What the entry with each number knew.
    knew: Vec<(usize, Prefix)>,
}

#[derive(Clone)]
struct Release {
    moment: Moment,
    knew: Vec<Prefix>,
}

/// Of each pair, the first is for the scope of the work-group and the second for that of the device.
#[derive(Default)]
struct Member {
    knows: Vec<Prefix>,
    /// What its loads have read, which a fence acquires.
    has_read: [Vec<Prefix>; 2],
    /// Its last fence, which a store releases.
    fenced: [Option<Release>; 2],
}

#[derive(Default)]
pub(super) struct Releases {
    logs: Vec<Log>,
    /// The moments in a log that are of one work-group, each with the number of its entry.
    moments: HashMap<(usize, Stamp), Vec<(usize, Moment)>>,
    /// The log of each cell, for each scope. The first is the running work-group's.
    cells: [HashMap<usize, usize>; 2],
    members: HashMap<usize, Member>,
    /// What all of them know.
    shared: Vec<Prefix>,
}

fn scopes(scope: Scope) -> Range<usize> {
    0..if scope == Scope::WorkGroup { 1 } else { 2 }
}

/// Adds to what is known.
fn learn(logs: &mut Vec<Log>, known: &mut Vec<Prefix>, more: impl IntoIterator<Item = Prefix>) {
    for new in more {
        match known.iter_mut().find(|own| own.log == new.log) {
            Some(own) => own.len = own.len.max(new.len),
            None => known.push(new),
        }
        if known.len() > MOST_KNOWN {
            logs.push(Log { len: 1, knew: known.drain(..).map(|own| (0, own)).collect() });
            known.push(Prefix { log: logs.len() - 1, len: 1 });
        }
    }
}

impl Releases {
    pub(super) fn begin_group(&mut self) {
        self.cells[0].clear();
        self.members.clear();
        self.shared.clear();
    }

    fn release(&self, member: usize, moment: Moment) -> Release {
        let own = self.members.get(&member).map_or(&[][..], |own| &own.knows);
        Release { moment, knew: [own, &self.shared].concat() }
    }

    /// A member has read a cell atomically.
    pub(super) fn load(&mut self, member: usize, cell: usize, scope: Scope, acquires: bool) {
        for scope in scopes(scope) {
            if let Some(&log) = self.cells[scope].get(&cell) {
                let (own, len) = (self.members.entry(member).or_default(), self.logs[log].len);
                let known = if acquires { &mut own.knows } else { &mut own.has_read[scope] };
                learn(&mut self.logs, known, [Prefix { log, len }]);
            }
        }
    }

    /// A member has written a cell atomically. With a moment, that itself releases.
    pub(super) fn store(&mut self, member: usize, cell: usize, scope: Scope, now: Option<Moment>) {
        for scope in scopes(scope) {
            let fenced = || self.members.get(&member)?.fenced[scope].clone();
            let release = now.map(|now| self.release(member, now)).or_else(fenced);
            let Some(Release { moment, knew }) = release else { continue };
            let number = *self.cells[scope].entry(cell).or_insert_with(|| {
                self.logs.push(Log::default());
                self.logs.len() - 1
            });
            let log = &mut self.logs[number];
            let others = knew.into_iter().filter(|own| own.log != number);
            log.knew.extend(others.map(|own| (log.len, own)));
            self.moments.entry((number, moment.group)).or_default().push((log.len, moment));
            log.len += 1;
        }
    }

    pub(super) fn fence(&mut self, member: usize, scope: Scope, now: Moment) {
        let own = self.members.entry(member).or_default();
        for scope in scopes(scope) {
            learn(&mut self.logs, &mut own.knows, std::mem::take(&mut own.has_read[scope]));
        }
        let release = self.release(member, now);
        self.members.entry(member).or_default().fenced[scopes(scope)].fill(Some(release));
    }

    /// All members now know what any did.
    pub(super) fn barrier(&mut self) {
        for member in self.members.values_mut() {
            learn(&mut self.logs, &mut self.shared, std::mem::take(&mut member.knows));
        }
    }

    /// These members now know what any of them did.
    pub(super) fn sub_group_barrier(&mut self, lanes: Range<usize>) {
        let mut known = Vec::new();
        for (_, own) in self.members.iter().filter(|(member, _)| lanes.contains(member)) {
            learn(&mut self.logs, &mut known, own.knows.iter().copied());
        }
        for lane in lanes.filter(|_| !known.is_empty()) {
            self.members.entry(lane).or_default().knows.clone_from(&known);
        }
    }

    /// Whether a member has acquired a release that follows an access of the work-group `group`.
    #[cold]
    pub(super) fn knows(&self, member: usize, group: Stamp, access: Stamp) -> bool {
        let (mut open, mut seen) = (self.release(member, Moment::default()).knew, HashMap::new());
        let follows = |Prefix { log, len }: Prefix| {
            let mut moments = self.moments.get(&(log, group)).into_iter().flatten().rev();
            moments.any(|(entry, moment)| *entry < len && moment.follows(access))
        };
        if open.iter().copied().any(follows) {
            return true;
        }
        while let Some(prefix @ Prefix { log, len }) = open.pop() {
            let done = seen.entry(log).or_insert(0);
            if *done < len {
                if follows(prefix) {
                    return true;
                }
                let knew = &self.logs[log].knew;
                let [start, end] = [*done, len].map(|end| knew.partition_point(|own| own.0 < end));
                open.extend(knew[start..end].iter().map(|own| own.1));
                *done = len;
            }
        }
        false
    }
}
