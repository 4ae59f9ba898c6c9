//! The graph alone. A command here is a name, and the test plays the driver.

use std::ops::Range;

use super::Access::{Overwrite, Read, Update};
use super::{
    Access, Command, Edges, History, Next, NodeRef, Phase, Progress, Worklist, unfinished_from,
};
use crate::support::sync::Mutex;
use crate::support::{Because, Error, ErrorKind};

/// Commands whose names start alike share a driver. One whose name starts with `task` is a host task.
struct Named {
    name: &'static str,
    progress: Mutex<Progress<Self>>,
    used: (Range<usize>, Access),
}

impl Command for Named {
    fn with_edges(&self, visit: impl FnOnce(&Edges<Self>)) {
        visit(&self.progress.lock().edges);
    }
}

type Node = NodeRef<Named>;

/// One array of eight bytes, and the commands that have started.
struct Graph {
    history: History<Named>,
    started: Vec<&'static str>,
}

impl Graph {
    fn submit(
        &mut self,
        name: &'static str,
        range: Range<usize>,
        access: Access,
        after: &[&Node],
    ) -> Node {
        let node = held(name, range.clone(), access);
        let mut progress = node.progress.lock();
        after.iter().for_each(|event| progress.edges.add(event, true));
        self.history.record(&node, &range, access, &mut progress.edges);
        drop(progress);
        self.run(Worklist { nodes: [node.clone()].into_iter().collect(), wakers: Vec::new() });
        node
    }

    fn run(&mut self, mut woken: Worklist<Named>) {
        while let Some(node) = woken.nodes.pop() {
            let (is_task, mut progress) = (node.name.starts_with("task"), node.progress.lock());
            loop {
                match progress.next(&node, is_task, |before| before.name[..1] == node.name[..1]) {
                    Next::Wait => break,
                    Next::Enter(phase) => node.enter(phase, &mut woken),
                    Next::Bind => progress.is_bound = true,
                    Next::Skip => break self.retire(&node, &mut progress, &mut woken),
                    Next::Run => {
                        if !is_task {
                            node.enter(Phase::Dispatched, &mut woken);
                        }
                        break self.started.push(node.name);
                    }
                }
            }
        }
    }

    fn retire(&mut self, node: &Node, progress: &mut Progress<Named>, woken: &mut Worklist<Named>) {
        progress.settle(node);
        if !node.used.0.is_empty() {
            self.history.retire(node, &node.used.0, node.used.1);
        }
        node.enter(Phase::Retired, woken);
    }

    fn end(&mut self, node: &Node, failure: Option<&Error>) {
        let (mut woken, mut progress) = (Worklist::default(), node.progress.lock());
        progress.failure = failure.cloned();
        self.retire(node, &mut progress, &mut woken);
        drop(progress);
        self.run(woken);
    }
}

fn held(name: &'static str, range: Range<usize>, access: Access) -> Node {
    NodeRef::new(Named { name, progress: Mutex::default(), used: (range, access) })
}

fn gate() -> Node {
    held("gate", 0..0, Read)
}

fn predecessors(node: &Node) -> Vec<(&'static str, bool)> {
    node.progress.lock().edges.iter().map(|(before, passes)| (before.name, passes)).collect()
}

/// This crate's locks are `shuttle`'s in its tests, even on one thread.
fn with_graph(test: fn(&mut Graph)) {
    shuttle::check_random(
        move || test(&mut Graph { history: History::new(8), started: Vec::new() }),
        1,
    );
}

#[test]
fn a_write_follows_the_last_write_and_the_reads_since_of_its_own_bytes() {
    with_graph(|graph| {
        graph.submit("a", 0..8, Overwrite, &[]);
        let left = graph.submit("b", 0..4, Read, &[]);
        graph.submit("c", 4..8, Read, &[]);
        let update = graph.submit("d", 2..4, Update, &[]);
        let fill = graph.submit("e", 2..6, Overwrite, &[]);
        assert_eq!(predecessors(&left), [("a", true)]);
        assert_eq!(predecessors(&update), [("a", true), ("b", false)]);
        assert_eq!(predecessors(&fill), [("d", false), ("a", false), ("b", false), ("c", false)]);
    });
}

#[test]
fn a_command_starts_behind_its_own_driver_and_waits_for_another() {
    with_graph(|graph| {
        let [first, second, _] =
            ["a1", "a2", "b1"].map(|name| graph.submit(name, 0..8, Update, &[]));
        graph.end(&first, None);
        assert_eq!(graph.started, ["a1", "a2"]);
        graph.end(&second, None);
        assert_eq!(graph.started, ["a1", "a2", "b1"]);
    });
}

#[test]
fn a_phase_says_what_a_command_still_depends_on() {
    with_graph(|graph| {
        let gate = gate();
        let task = graph.submit("task", 0..8, Update, &[&gate]);
        let [first, second] = ["a", "b"].map(|name| graph.submit(name, 0..8, Update, &[]));
        let phases = || [&task, &first, &second].map(|node| node.phase());
        assert_eq!(phases(), [Phase::Held; 3]);
        let all = unfinished_from([&second], Phase::Dispatched);
        assert_eq!(Vec::from_iter(all.iter().map(|node| node.name)), ["gate", "task", "a", "b"]);

        graph.end(&gate, None);
        assert_eq!(phases(), [Phase::BehindHostTask; 3]);
        graph.end(&task, None);
        assert_eq!(phases(), [Phase::Retired, Phase::Dispatched, Phase::Free]);
    });
}

#[test]
fn a_failure_marks_its_bytes_until_they_are_overwritten() {
    with_graph(|graph| {
        let cause = ErrorKind::KernelFault.because("planned").quiet();
        let writer = graph.submit("a", 0..4, Update, &[]);
        graph.end(&writer, Some(&cause));
        let reader = graph.submit("b", 3..5, Read, &[]);
        assert!(
            reader.phase() == Phase::Retired && reader.failure().is_some_and(|own| own.is(&cause))
        );

        graph.submit("c", 4..8, Read, &[]);
        let fill = graph.submit("d", 0..4, Overwrite, &[]);
        graph.end(&fill, None);
        graph.submit("e", 0..4, Read, &[]);
        assert_eq!(graph.started, ["a", "c", "d", "e"]);
    });
}

#[test]
fn a_cancelled_command_retires_only_after_all_its_predecessors() {
    with_graph(|graph| {
        let (gate, cause) = (gate(), ErrorKind::Cancelled.because("planned").quiet());
        let running = graph.submit("a1", 0..8, Read, &[]);
        let cancelled = graph.submit("a2", 0..8, Update, &[&gate]);
        graph.end(&gate, Some(&cause));
        assert_eq!((cancelled.phase(), &graph.started[..]), (Phase::Free, &["a1"][..]));
        graph.end(&running, None);
        assert!(cancelled.failure().is_some_and(|own| own.is(&cause)));
    });
}
