//! Follows some parts of a launch, and says what is wrong in them.

#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering;

use usm_ir::{Level, Scope, Type};

use super::Extent;
use super::clock::{Clock, Stamp, member_of};
use super::releases::Releases;
use super::shadow::{Access, Finding, Place, Shadow, Use};
use crate::launch::{Arguments, Entry, Geometry, coordinates};

/// So many arrays are looked through in turn. Only pointers lead to more.
const FEW: usize = 8;

/// What is known of the parts so far.
pub(in crate::host) struct Detector {
    clock: Clock,
    releases: Releases,
    /// Whether anything has been released, or fenced.
    has_released: bool,
    arrays: Vec<Shadow>,
    /// The number of each array, by its address.
    starts: BTreeMap<usize, usize>,
    declared: Vec<Extent>,
    geometry: Geometry,
    /// The shape of a work-group, which is one work-item if the kernel has none.
    shape: [usize; 3],
    sub_group_size: usize,
}

fn line(at: Option<Place>) -> String {
    at.map_or_else(String::new, |at| format!("{}:{}", at.file(), at.line()))
}

/// Ends the part. The panic hook is not called, since another thread may yet find an earlier fault.
fn fault(message: String) -> ! {
    if !cfg!(panic = "unwind") {
        panic!("{message}");
    }
    std::panic::resume_unwind(Box::new(message))
}

impl Detector {
    pub(super) fn new(entry: &Entry, launch: &Arguments, declared: &[Extent]) -> Self {
        let shape = if entry.needs_groups { launch.group } else { [1; 3] };
        let (geometry, sub_group_size) = (launch.geometry, entry.options.sub_group_size);
        Self {
            clock: Clock::new(geometry.groups(shape).iter().product(), sub_group_size),
            releases: Releases::default(),
            has_released: false,
            arrays: Vec::new(),
            starts: BTreeMap::new(),
            declared: declared.to_vec(),
            geometry,
            shape,
            sub_group_size,
        }
    }

    #[inline(always)]
    fn find(&self, address: usize) -> Option<usize> {
        let has =
            |own: &Shadow| address.wrapping_sub(own.bytes.start) < own.bytes.end - own.bytes.start;
        if self.arrays.len() <= FEW {
            return self.arrays.iter().position(has);
        }
        let (_, &number) = self.starts.range(..=address).next_back()?;
        has(&self.arrays[number]).then_some(number)
    }

    fn add(&mut self, shadow: Shadow) {
        self.starts.insert(shadow.bytes.start, self.arrays.len());
        self.arrays.push(shadow);
    }

    pub(super) fn declare(
        &mut self,
        bytes: Range<usize>,
        element: usize,
        layout: fn() -> Type,
        is_local: bool,
        name: Option<&'static str>,
    ) {
        if !bytes.is_empty() && self.find(bytes.start).is_none() {
            let mut shadow = Shadow::new(bytes, element, is_local);
            (shadow.layout, shadow.name) = (Some(layout), name);
            self.add(shadow);
        }
    }

    /// Each part has local memory of its own.
    pub(super) fn forget_local_memory(&mut self) {
        self.starts.clear();
        let global = std::mem::take(&mut self.arrays).into_iter().filter(|own| !own.is_local);
        global.for_each(|shadow| self.add(shadow));
    }

    pub(super) fn begin_group(&mut self, group: usize) {
        self.clock.begin_group(group);
        if self.has_released {
            self.releases.begin_group();
        }
    }

    #[inline]
    pub(super) fn resume(&mut self, member: usize) {
        self.clock.resume(member);
    }

    fn member(&self) -> usize {
        member_of(self.clock.now.stamp)
    }

    pub(super) fn barrier(&mut self, level: Level) {
        if level == Level::Group {
            self.clock.barrier();
            self.releases.barrier();
        } else {
            let first = self.member() & !(self.sub_group_size - 1);
            self.clock.sub_group_barrier();
            self.releases.sub_group_barrier(first..first + self.sub_group_size);
        }
    }

    pub(super) fn synchronise(&mut self, cell: usize, how: Use, order: Ordering, scope: Scope) {
        let acquires = matches!(order, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst);
        let releases = matches!(order, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst);
        let (member, now) = (self.member(), self.clock.now);
        if self.has_released && how != Use::Store {
            self.releases.load(member, cell, scope, acquires);
        }
        if (self.has_released || releases) && how != Use::Load {
            self.has_released = true;
            self.releases.store(member, cell, scope, releases.then_some(now));
            self.clock.tick();
        }
    }

    pub(super) fn fence(&mut self, scope: Scope) {
        self.has_released = true;
        self.releases.fence(self.member(), scope, self.clock.now);
        self.clock.tick();
    }

    /// The fast path of `note`. If it returns false, it has changed nothing, and `note` has to be called.
    #[inline(always)]
    pub(super) fn note_quickly<const LEN: usize>(
        &mut self,
        address: usize,
        how: Use,
        at: Place,
    ) -> bool {
        let has = |own: &&mut Shadow| own.bytes.contains(&address);
        self.arrays.iter_mut().take(FEW).find(has).is_some_and(|array| {
            (how == Use::Read || array.is_writable)
                && array.note_quickly::<LEN>(
                    address - array.bytes.start,
                    (how, at),
                    &self.clock.now,
                )
        })
    }

    #[inline(never)]
    pub(super) fn note(&mut self, address: usize, len: usize, how: Use, at: Place) {
        let Some(number) = self.find(address) else { return };
        if !matches!(how, Use::Read | Use::Load) && !self.arrays[number].is_writable {
            self.check_writable(address, at);
        }
        let Self { clock, releases, arrays, .. } = self;
        let (array, now) = (&mut arrays[number], &clock.now);
        let is_released =
            |access| releases.knows(member_of(now.stamp), clock.start_of(access), access);
        let bytes = [address - array.bytes.start, len.min(array.bytes.end - address)];
        if let Err(finding) = array.note(bytes, (how, at), now, is_released) {
            let own = (now.stamp, Some(at));
            fault(self.describe(finding, number, bytes, how, own));
        }
    }

    pub(super) fn follow(&mut self, address: usize, len: usize, at: Place) {
        let holds = |bytes: &Range<usize>| bytes.contains(&address) && len <= bytes.end - address;
        if self.find(address).is_some_and(|number| holds(&self.arrays[number].bytes)) {
            return;
        }
        match self.declared.iter().find(|own| holds(&own.bytes)) {
            Some(Extent { bytes, is_writable }) => {
                let mut shadow = Shadow::new(bytes.clone(), len, false);
                shadow.is_writable = *is_writable;
                self.add(shadow);
            }
            None => self.report_stray(address, len, at),
        }
    }

    /// Takes over what another detector has seen of later parts, or describes a race between the two.
    pub(in crate::host) fn absorb(&mut self, later: Self) -> Result<(), String> {
        for shadow in later.arrays.into_iter().filter(|own| !own.is_local) {
            match self.find(shadow.bytes.start) {
                Some(number) => self.arrays[number].absorb(shadow).map_err(
                    |(offset, how, access, finding)| {
                        self.describe(finding, number, [offset, 1], how, access)
                    },
                )?,
                None => self.add(shadow),
            }
        }
        Ok(())
    }

    /// The id of the work-item that has this stamp.
    fn item(&self, stamp: Stamp) -> String {
        let Geometry { dimensions, start, .. } = self.geometry;
        let group = coordinates(self.clock.group_of(stamp), self.geometry.groups(self.shape));
        let own = coordinates(member_of(stamp), self.shape);
        let id = (3 - dimensions..3)
            .map(|axis| start[axis] + group[axis] * self.shape[axis] + own[axis]);
        format!("work-item {:?}", Vec::from_iter(id))
    }

    #[cold]
    fn describe(
        &self,
        finding: Finding,
        number: usize,
        bytes: [usize; 2],
        how: Use,
        (now, at): Access,
    ) -> String {
        let (array, item) = (&self.arrays[number], self.item(now));
        let array_name = match (array.name, array.is_local) {
            (Some(name), true) => format!("the local memory `{name}`"),
            (Some(name), false) => format!("`{name}`"),
            (None, true) => "local memory".into(),
            (None, false) => "an array that a `Ptr` leads to".into(),
        };
        let cell = format!("index {} of {array_name}", array.index(bytes));
        let here = line(at);
        let does = match how {
            Use::Read => "reads",
            Use::Write => "writes",
            _ => "atomically uses",
        };
        let (did, (stamp, there)) = match finding {
            Finding::Unwritten => {
                return format!("{item} {does} {cell} at {here}, and nothing has written that");
            }
            Finding::Write(other) => ("writes", other),
            Finding::Use(other) => ("uses", other),
        };
        let cure = match self.clock.group_of(stamp) == self.clock.group_of(now) {
            true => "with no barrier between",
            false if self.shape == [1; 3] => "and nothing orders the two",
            false => "from another work-group",
        };
        let (other, there) = (self.item(stamp), line(there));
        format!(
            "a race on {cell}: {other} {did} it at {there}, and {item} {does} it at {here}, {cure}"
        )
    }

    #[cold]
    fn report_stray(&self, address: usize, len: usize, at: Place) -> ! {
        let distance =
            |own: &&Extent| address.abs_diff(own.bytes.start).min(address.abs_diff(own.bytes.end));
        let nearest = self.declared.iter().min_by_key(distance);
        // Further off, the answer would depend on where the arrays happen to lie.
        let nearest = nearest.filter(|own| distance(own) <= own.bytes.len().min(4096));
        let target = match nearest {
            Some(Extent { bytes, .. }) => {
                let (offset, len) = (address.wrapping_sub(bytes.start) as isize, len.max(1));
                let index = offset.div_euclid(len as isize);
                format!("to index {index} of an array of {}", bytes.len() / len)
            }
            None if address == 0 => "that is null".into(),
            None => "outside the arrays that its command declares with `reads` and `writes`".into(),
        };
        fault(format!(
            "{} follows a `Ptr` {target}, at {}",
            self.item(self.clock.now.stamp),
            line(Some(at))
        ))
    }

    #[cold]
    fn check_writable(&self, address: usize, at: Place) {
        if !self.declared.iter().any(|own| own.is_writable && own.bytes.contains(&address)) {
            let (item, at) = (self.item(self.clock.now.stamp), line(Some(at)));
            fault(format!(
                "{item} writes through a `Ptr` at {at}, to an array that its command only reads"
            ))
        }
    }
}
