//! The order of commands, and what they hold.
//!
//! A command is *done* when it has run, but it stays *pending* until the host has seen so: through
//! its event, or through that of a command that had to follow it. Only then is what it uses free.
//! So whether a violation is caught does not depend on how fast the command ran.

use std::collections::{BTreeMap, BTreeSet};

use crate::heap::Kind;
use crate::report::{current_call, require, violation};
use crate::state::{Health, Id, PROGRESS, State};
use crate::worker::Work;

/// How a command is ordered in a list that is not in-order, events aside.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Order {
    #[default]
    Free,
    /// Later commands follow it.
    Gate,
    /// It follows earlier commands too.
    Barrier,
}

/// What an append asks for.
#[derive(Default)]
pub(crate) struct Request {
    pub(crate) work: Work,
    pub(crate) order: Order,
    /// The allocations and the kernel.
    pub(crate) uses: Vec<Id>,
    /// The kinds of which it uses every allocation.
    pub(crate) indirect: Vec<Kind>,
}

struct Command {
    call: &'static str,
    list: Id,
    request: Request,
    signal: Option<Id>,
    waits: Vec<Id>,
    /// The commands of its list that it follows, and those that follow it.
    earlier: Vec<Id>,
    later: Vec<Id>,
    /// How many of `earlier` and `waits` are still to come.
    obstacles: usize,
    is_done: bool,
}

#[derive(Default)]
pub(crate) struct Pending {
    commands: BTreeMap<Id, Command>,
    /// Each object, with each command that uses it.
    uses: BTreeSet<(Id, Id)>,
    /// Each context and kind of allocation, with each command that uses all of those.
    indirect: BTreeSet<(Id, Kind, Id)>,
}

impl Pending {
    fn users(&self, object: Id, since: Id) -> impl Iterator<Item = Id> {
        self.uses.range((object, since)..=(object, Id::LAST)).map(|&(_, command)| command)
    }

    pub(crate) fn require_unused(&self, object: Id, kind: &str) {
        if let Some(user) = self.users(object, Id::NULL).next() {
            let call = self.commands[&user].call;
            violation!("the {kind} is in use by a {call} that the host has not seen complete");
        }
    }

    pub(crate) fn require_unreachable(&self, context: Id, kind: Kind, allocation: Id) {
        let later = (context, kind, allocation)..=(context, kind, Id::LAST);
        require!(
            self.indirect.range(later).next().is_none(),
            "the allocation is in use by a kernel with indirect access to {kind:?} memory \
             that the host has not seen complete"
        );
    }

    pub(crate) fn is_done(&self, command: Id) -> bool {
        self.commands.get(&command).is_none_or(|command| command.is_done)
    }

    pub(crate) fn take_work(&mut self, command: Id) -> Work {
        std::mem::take(&mut self.command(command).request.work)
    }

    fn command(&mut self, id: Id) -> &mut Command {
        self.commands.get_mut(&id).expect("a command is pending until it is done")
    }
}

impl State {
    pub(crate) fn submit(
        &mut self,
        list: Id,
        mut request: Request,
        signal: Option<Id>,
        waits: Vec<Id>,
    ) -> Id {
        let (id, queue, pending) = (Id::new(), &mut self.lists[list], &mut self.pending);
        let mut earlier = Vec::from_iter(queue.gate);
        if request.order == Order::Barrier && !queue.is_in_order {
            earlier = pending.users(list, queue.barrier).collect();
            queue.barrier = id;
        }
        if request.order != Order::Free || queue.is_in_order {
            queue.gate = Some(id);
        }

        // One more than there are, until the command is in place.
        let mut obstacles = 1;
        for &command in &earlier {
            if !pending.is_done(command) {
                pending.command(command).later.push(id);
                obstacles += 1;
            }
        }
        for &event in &waits {
            if !self.events[event].is_signalled {
                self.events[event].waiting.push(id);
                obstacles += 1;
            }
        }
        if let Some(event) = signal {
            self.events[event].signaller = Some(id);
        }

        request.uses.extend(waits.iter().chain(&signal).chain([&list]));
        pending.uses.extend(request.uses.iter().map(|&object| (object, id)));
        pending.indirect.extend(request.indirect.iter().map(|&kind| (queue.context, kind, id)));
        let (call, later, is_done) = (current_call(), Vec::new(), false);
        let command =
            Command { call, list, request, signal, waits, earlier, later, obstacles, is_done };
        pending.commands.insert(id, command);
        self.remove_obstacle(id);
        id
    }

    fn remove_obstacle(&mut self, id: Id) {
        let command = self.pending.command(id);
        command.obstacles -= 1;
        if command.obstacles == 0 {
            self.lists[command.list].offer(id);
        }
    }

    /// Records that a command has run.
    pub(crate) fn finish(&mut self, id: Id) {
        let command = self.pending.command(id);
        command.is_done = true;
        let mut followers = std::mem::take(&mut command.later);
        let mut is_awaited = self.lists[command.list].is_synchronous;
        if let Some(event) = command.signal {
            let event = &mut self.events[event];
            event.is_signalled = true;
            is_awaited |= event.sleepers > 0;
            followers.append(&mut event.waiting);
        }
        followers.into_iter().for_each(|follower| self.remove_obstacle(follower));
        if is_awaited {
            PROGRESS.notify_all();
        }
    }

    /// Records that the host knows a command to be done, and so all that it had to follow.
    pub(crate) fn observe(&mut self, id: Id) {
        let mut seen = vec![id];
        while let Some(id) = seen.pop() {
            let Some(command) = self.pending.commands.remove(&id) else { continue };
            for object in command.request.uses {
                self.pending.uses.remove(&(object, id));
            }
            for kind in command.request.indirect {
                self.pending.indirect.remove(&(self.lists[command.list].context, kind, id));
            }
            seen.extend(command.earlier);
            // These events were in use until now, so none has been reset.
            seen.extend(command.waits.iter().filter_map(|&event| self.events[event].signaller));
        }
    }

    /// Abandons every command. None may be running.
    pub(crate) fn lose(&mut self) {
        self.health = Health::Lost;
        self.pending = Pending::default();
        PROGRESS.notify_all();
    }
}
