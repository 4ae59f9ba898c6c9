//! Running an index kernel as plain Rust.

use std::any::Any;
use std::cell::Cell;
use std::task::{Context, Waker};

use super::case::{Case, Role};
use super::launch::{Contents, Launch};
use super::panics::{Panic, catch};
use super::plain::{Grid, Item, Tile};
use super::store::Store;
use crate::team::Work;

/// Runs a work-item with its element and its chunk, or returns it if it has barriers.
pub(super) type Oracle =
    for<'a> fn(Member<'a>, Option<&'a mut u32>, &'a mut [u32]) -> Option<Work<'a>>;

/// The work-items that panicked, each with its first panic.
pub(super) type Panics = Vec<([usize; 2], Panic)>;

/// A work-item, and the arguments that it shares.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    item: Item<'a, 2>,
    launch: &'a Launch,
    /// Without those that are exclusive.
    arrays: &'a [Option<&'a dyn Any>],
}

#[allow(dead_code, reason = "a small set of seeds does not use it all")]
impl<'a> Member<'a> {
    pub(super) fn item<const D: usize>(self) -> Item<'a, D> {
        let Item { id, size, group, tile } = self.item;
        Item { id, size, group, tile }
    }

    pub(super) fn number(self, at: usize) -> i64 {
        self.launch.numbers[at]
    }

    pub(super) fn read<T: 'static>(self, at: usize) -> &'a [T] {
        self.arrays[at].and_then(|array| array.downcast_ref::<Vec<T>>()).expect("its own type")
    }

    pub(super) fn cells<T: 'static>(self, at: usize) -> &'a [Cell<T>] {
        self.read(at)
    }

    pub(super) fn grid(self, at: usize) -> Grid<'a, u32, 2> {
        Grid { data: self.read(at), shape: self.launch.extents[at] }
    }

    pub(super) fn local(self, at: usize) -> &'a [Cell<u32>] {
        self.item.tile.cells(self.launch.extents[at][1])
    }
}

/// The places in a box, row by row.
fn places([rows, columns]: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    (0..rows * columns).map(move |at| [at / columns, at % columns])
}

fn words(store: &mut dyn Store) -> &mut [u32] {
    (store as &mut dyn Any).downcast_mut::<Vec<u32>>().expect("elements and chunks are `u32`")
}

impl Case {
    /// The arrays after a launch, or at most `most` of its panics.
    ///
    /// No index depends on what a kernel writes, so one work-item's panic changes no other's.
    pub(super) fn expected(
        &self,
        launch: &Launch,
        contents: &Contents,
        most: usize,
    ) -> Result<Contents, Panics> {
        let copy = |at: usize| {
            let is_shared = matches!(self.arrays[at].role, Role::Cells | Role::Total);
            contents[at].prefix(self.len(launch, at), is_shared)
        };
        let mut stores: Contents = (0..contents.len()).map(copy).collect();
        let (mut outs, mut chunks, mut arrays) = (Vec::new(), Vec::new(), Vec::new());
        for ((array, store), [_, width]) in self.arrays.iter().zip(&mut stores).zip(&launch.extents)
        {
            let mut shared = None;
            match array.role {
                Role::Out => outs = words(&mut **store).iter_mut().map(Some).collect(),
                Role::Chunks => chunks = words(&mut **store).chunks_mut(*width).collect(),
                _ => shared = Some(&**store as &dyn Any),
            }
            arrays.push(shared);
        }

        let (&Launch { start, size, .. }, mut panics) = (launch, Panics::new());
        let group = self.group.unwrap_or([1, 1]);
        for first in places([0, 1].map(|axis| size[axis].div_ceil(group[axis]))) {
            let (tile, mut waiting) = (Tile::default(), Vec::new());
            for local in places(group) {
                let [y, x] = [0, 1].map(|axis| first[axis] * group[axis] + local[axis]);
                let at = (y < size[0] && x < size[1]).then_some(y * size[1] + x);
                if at.is_none() && !self.waits {
                    continue;
                }
                let id = [start[0] + y, start[1] + x];
                let item = Item { id, size, group, tile: &tile };
                let member = Member { item, launch, arrays: &arrays };
                let out = at.and_then(|at| outs[at].take());
                let own = at.and_then(|at| chunks.get_mut(at)).map(std::mem::take);
                match catch(|| (self.oracle)(member, out, own.unwrap_or_default())) {
                    Ok(work) => waiting.extend(work.map(|work| (id, work))),
                    Err(panic) => panics.push((id, panic)),
                }
            }
            finish(waiting, &mut panics);
            if panics.len() >= most {
                break;
            }
        }
        if panics.is_empty() { Ok(stores) } else { Err(panics) }
    }
}

/// Runs the members of a work-group to their ends. Those that panic are left behind.
fn finish(mut members: Vec<([usize; 2], Work<'_>)>, panics: &mut Panics) {
    let context = &mut Context::from_waker(Waker::noop());
    while !members.is_empty() {
        members.retain_mut(|(id, work)| {
            let polled = catch(|| work.as_mut().poll(context));
            polled.map_err(|panic| panics.push((*id, panic))).is_ok_and(|poll| poll.is_pending())
        });
    }
}
