//! Random programs.
//!
//! The generator proposes steps, and keeps those that the model allows. Each program has its own
//! odds for every sort of step, with some sorts left out, so that rare mixtures become common.

#![forbid(unsafe_code)]

mod chain;

use fastrand::Rng;
use usm::Advice;

use crate::program::{
    Ending, Fusion, Kind, Operation, PATTERN_WIDTHS, Program, QueueSetup, Span, Step, Verb, Work,
};
use crate::rules::{BLOCK, Model, Traits};
use crate::set::{IDS, Id, Set};

const MAX_COMMANDS: usize = 50;

/// Adds some steps, or none if it finds nothing to work on.
type Move = fn(&mut Generator) -> Option<()>;

/// Each move with its usual weight.
const MOVES: &[(u32, Move)] = &[
    (30, Generator::operate),
    (4, |g| g.allocate(None, None).map(drop)),
    (3, |g| g.on(g.model.live.arrays, Step::DropArray)),
    (5, Generator::churn),
    (5, Generator::chain),
    (2, |g| g.push(Step::Gate)),
    (2, |g| g.on(g.model.live.gates, Step::Open)),
    (1, |g| g.on(g.model.live.gates, Step::Cancel)),
    (3, Generator::group),
    (2, Generator::record),
    (4, Generator::replay),
    (1, |g| g.on(g.model.live.recordings, Step::DropRecording)),
    (3, Generator::read),
    (3, Generator::guard),
    (2, Generator::release),
    (1, Generator::follow),
    (1, Generator::advise),
    (1, |g| g.on(g.model.live.events, Step::Wait)),
    (2, |g| g.on(g.model.live.events, Step::Poll)),
    (1, |g| g.on(g.model.live.events, Step::DropEvent)),
    (1, |g| g.on(g.model.live.queues, Step::Finish)),
    (1, |g| g.on((0..g.model.traits.len()).collect(), Step::Trim)),
    (1, Generator::drop_queue),
    (1, |g| g.push(Step::Yield)),
];

const VERBS: &[(u32, Verb)] = &[
    (8, Verb::Bump),
    (5, Verb::Store),
    (10, Verb::Blend),
    (8, Verb::Gather),
    (3, Verb::Sum),
    (1, Verb::Fault),
    (10, Verb::Copy),
    (5, Verb::Fill(0)),
    (6, Verb::Upload),
    (3, Verb::Prefetch),
    (4, Verb::Task(Ending::Well)),
    (1, Verb::Task(Ending::Error)),
    (1, Verb::Task(Ending::Panic)),
];

const KINDS: &[(u32, Kind)] = &[(3, Kind::Device), (1, Kind::Host), (5, Kind::Shared)];

/// Choices with weights.
struct Odds<T>(Vec<(u32, T)>);

impl<T: Copy> Odds<T> {
    /// The usual weights, each scaled at random. The first is never zero.
    fn new(rng: &mut Rng, usual: &[(u32, T)]) -> Self {
        let mut odds = usual.to_vec();
        odds[1..].iter_mut().for_each(|(weight, _)| *weight *= [0, 1, 1, 1, 3][rng.usize(..5)]);
        Self(odds)
    }

    fn pick(&self, rng: &mut Rng) -> T {
        let mut left = rng.u32(..self.0.iter().map(|(weight, _)| weight).sum::<u32>());
        let mut choices = self
            .0
            .iter()
            .skip_while(|(weight, _)| left.checked_sub(*weight).map(|rest| left = rest).is_some());
        choices.next().expect("the weights add up to more than the draw").1
    }
}

struct Generator {
    rng: Rng,
    model: Model,
    steps: Vec<Step>,
    verbs: Odds<Verb>,
    kinds: Odds<Kind>,
    /// Of every four events, how many are kept.
    keeping: u8,
    /// Whether to ask for more memory than has to be there.
    greedy: bool,
}

/// The program that `seed` stands for, on devices with these traits.
pub(crate) fn generate(seed: u64, traits: &[Traits]) -> Program {
    let mut rng = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let limits =
        traits.iter().map(|_| BLOCK * [2, 3, 3, 4, 4, 5, 6, 8, 12, 400, 400][rng.usize(..11)]);
    let limits = limits.collect();
    let queues = (0..traits.len() + rng.usize(..3)).map(|index| QueueSetup {
        device: if index < traits.len() { index } else { rng.usize(..traits.len()) },
        in_order: rng.u8(..5) == 0,
        profiling: rng.u8(..5) == 0,
        staging: rng.u8(..5) != 0,
    });
    // Left to itself, a queue has only just learnt to fuse when so short a program ends.
    let fusion = if seed.is_multiple_of(4) { Fusion::On } else { Fusion::Eager };
    let mut program = Program { limits, queues: queues.collect(), fusion, steps: Vec::new() };

    let moves = Odds::new(&mut rng, MOVES);
    let mut g = Generator {
        model: Model::new(traits, &program),
        steps: Vec::new(),
        verbs: Odds::new(&mut rng, VERBS),
        kinds: Odds::new(&mut rng, KINDS),
        keeping: [1, 3, 4, 4][rng.usize(..4)],
        greedy: rng.u8(..5) == 0,
        rng,
    };
    for _ in 0..g.rng.usize(2..9) {
        g.allocate(None, None);
    }
    let commands = g.rng.usize(4..=MAX_COMMANDS);
    for _ in 0..8 * commands {
        if g.model.commands.len() >= commands {
            break;
        }
        if g.model.live.arrays.len() < 2 {
            g.allocate(None, None);
        }
        moves.pick(&mut g.rng)(&mut g);
    }
    g.end();
    program.steps = g.steps;
    program
}

impl Generator {
    fn push(&mut self, step: Step) -> Option<()> {
        let (id, model) = (self.steps.len(), &mut self.model);
        let has_room = match step {
            Step::Open(_) | Step::Cancel(_) | Step::DropArray(_) | Step::DropRecording(_) => true,
            Step::Submit { .. } => id < IDS && model.commands.len() < MAX_COMMANDS,
            _ => id < IDS,
        };
        let fits = model.must_fit(&step);
        (has_room && model.allows(&step) && (fits || self.greedy)).then_some(())?;
        let succeeds = fits && !model.must_refuse(&step);
        if succeeds {
            model.apply(id, &step);
        }
        self.steps.push(step);
        succeeds.then_some(())
    }

    fn one_in(&mut self, n: u8) -> bool {
        self.rng.u8(..n) == 0
    }

    fn pick(&mut self, set: Set) -> Option<Id> {
        (!set.is_empty()).then(|| set.iter().nth(self.rng.usize(..set.len())))?
    }

    fn on(&mut self, set: Set, step: fn(Id) -> Step) -> Option<()> {
        let id = self.pick(set)?;
        self.push(step(id))
    }

    fn queue(&mut self) -> Option<(usize, usize)> {
        self.pick(self.model.live.queues).map(|queue| (queue, self.model.queues[queue].device))
    }

    fn queue_on(&mut self, device: usize) -> Option<usize> {
        self.pick(self.model.live.queues.filter(|queue| self.model.queues[queue].device == device))
    }

    fn allocate(&mut self, kind: Option<Kind>, queue: Option<usize>) -> Option<Id> {
        let kind = kind.unwrap_or_else(|| self.kinds.pick(&mut self.rng));
        let queue = queue.or_else(|| Some(self.queue()?.0))?;
        let len = match self.rng.u8(..24) {
            0 => 0,
            1 | 2 => self.rng.usize(62..70),
            _ => self.rng.usize(1..16),
        };
        self.push(Step::Allocate { kind, queue, len }).map(|()| self.steps.len() - 1)
    }

    /// A part of one of some arrays, of at most `most` elements.
    fn span(&mut self, arrays: Set, most: usize) -> Option<Span> {
        let array = self.pick(arrays)?;
        let whole = self.model.whole(array);
        let len = most.min(match self.rng.u8(..20) {
            0 => 0,
            1..10 => whole.len,
            _ => self.rng.usize(whole.len.min(1)..=whole.len),
        });
        Some(Span { start: self.rng.usize(..=whole.len - len), len, ..whole })
    }

    /// An operation on some of `sources` and `targets`.
    fn operation(&mut self, mut verb: Verb, sources: Set, targets: Set) -> Option<Operation> {
        let reads =
            !matches!(verb, Verb::Bump | Verb::Store | Verb::Fault | Verb::Fill(_) | Verb::Upload);
        let mut from = if reads { Some(self.span(sources, usize::MAX)?) } else { None };
        let mut to = self.span(targets, if verb == Verb::Sum { 1 } else { usize::MAX })?;
        match (&mut verb, &mut from) {
            (Verb::Prefetch, _) => return Some(Operation { verb, from, to: None, salt: 0 }),
            (Verb::Sum, _) if to.len == 0 => return None,
            (Verb::Blend | Verb::Copy | Verb::Follow, Some(from)) => {
                to.len = to.len.min(from.len);
                from.len = to.len;
            }
            (Verb::Fill(width), _) => {
                *width = self.rng.choice(PATTERN_WIDTHS)?;
                to.len = (0..=to.len).rfind(|len| (4 * len).is_multiple_of(*width))?;
            }
            _ => {}
        }
        let operation = Operation { verb, from, to: Some(to), salt: self.rng.u32(..) };
        from.is_none_or(|from| !from.overlaps(to)).then_some(operation)
    }

    fn submit(&mut self, queue: usize, work: Work) -> Option<()> {
        let mut after = Vec::new();
        let odds =
            [(self.model.live.gates, 4), (self.model.live.events, 8), (self.model.gates, 40)];
        for (events, n) in odds {
            while self.one_in(n)
                && let Some(event) = self.pick(events)
            {
                after.push(event);
            }
        }
        let keep = self.rng.u8(..4) < self.keeping;
        self.push(Step::Submit { queue, after, work, keep })
    }

    /// Submits one operation, whose source and target are among these if that is possible.
    fn operate_on(&mut self, queue: usize, verb: Verb, sources: Set, targets: Set) -> Option<()> {
        let (model, device) = (&self.model, self.model.queues[queue].device);
        let arrays = model.live.arrays.filter(|array| model.suits(verb, device, array));
        let operation = self.operation(verb, sources & arrays, targets & arrays)?;
        self.submit(queue, Work::One(operation))
    }

    fn operate(&mut self) -> Option<()> {
        let (queue, verb) = (self.queue()?.0, self.verbs.pick(&mut self.rng));
        self.operate_on(queue, verb, Set::ALL, Set::ALL)
    }

    /// Uses a device array, drops it while it is busy, and at once writes a new one that may have
    /// its block. The other users may be other queues.
    fn churn(&mut self) -> Option<()> {
        let ((queue, device), model) = (self.queue()?, &self.model);
        let own = model.live.arrays.filter(|a| !model.is_on_host(a) && model.reaches(device, a));
        let old = self.pick(own).or_else(|| self.allocate(Some(Kind::Device), Some(queue)))?;
        for _ in 0..self.rng.u8(1..4) {
            let user = if self.one_in(3) { self.queue_on(device)? } else { queue };
            match self.rng.choice([Verb::Bump, Verb::Blend, Verb::Gather, Verb::Copy])? {
                Verb::Bump => self.operate_on(user, Verb::Bump, Set::ALL, Set::of(old)),
                verb => self.operate_on(user, verb, Set::of(old), Set::ALL - Set::of(old)),
            };
        }
        self.push(Step::DropArray(old))?;
        let new = self.allocate(Some(Kind::Device), Some(queue))?;
        let (user, verb) = (self.queue_on(device)?, self.verbs.pick(&mut self.rng));
        self.operate_on(user, verb, Set::ALL, Set::of(new))
    }

    fn operations(&mut self, device: usize) -> Vec<Operation> {
        let arrays = self.model.live.arrays.filter(|array| self.model.reaches(device, array));
        // Few arrays, so that the operations depend on each other.
        let arrays: Set = (0..self.rng.u8(1..4)).filter_map(|_| self.pick(arrays)).collect();
        let operations =
            (0..self.rng.u8(1..6)).filter_map(|_| match self.verbs.pick(&mut self.rng) {
                Verb::Prefetch | Verb::Task(_) => None,
                verb => self.operation(verb, arrays, arrays),
            });
        operations.collect()
    }

    fn group(&mut self) -> Option<()> {
        let (queue, device) = self.queue()?;
        let operations = self.operations(device);
        self.submit(queue, Work::Group(operations))
    }

    fn record(&mut self) -> Option<()> {
        let (queue, device) = self.queue()?;
        let operations = self.operations(device);
        self.push(Step::Record { queue, operations })
    }

    fn replay(&mut self) -> Option<()> {
        let recording = self.pick(self.model.live.recordings)?;
        let queue =
            self.queue_on(self.model.queues[self.model.recordings[recording].queue].device)?;
        self.submit(queue, Work::Replay(recording))
    }

    fn follow(&mut self) -> Option<()> {
        let ((queue, device), model) = (self.queue()?, &self.model);
        let arrays = model.live.arrays.filter(|array| model.reaches(device, array));
        let (from, to) = (self.pick(arrays)?, self.pick(arrays)?);
        self.push(Step::Address { array: from, device })?;
        self.push(Step::Address { array: to, device })?;
        self.operate_on(queue, Verb::Follow, Set::of(from), Set::of(to))
    }

    fn read(&mut self) -> Option<()> {
        let span = self.span(self.model.live.arrays, usize::MAX)?;
        let queue = if self.rng.bool() { Some(self.queue()?.0) } else { None };
        self.push(Step::Read { span, queue })
    }

    fn guard(&mut self) -> Option<()> {
        let arrays = self.model.live.arrays.filter(|array| self.model.is_on_host(array));
        let (span, writes) = (self.span(arrays, usize::MAX)?, self.rng.bool());
        self.push(Step::Guard { span, writes })?;
        if self.rng.bool() { self.release() } else { Some(()) }
    }

    fn release(&mut self) -> Option<()> {
        let (guard, forget) = (self.pick(self.model.guards.ids())?, self.one_in(3));
        self.push(Step::Release { guard, forget })
    }

    fn advise(&mut self) -> Option<()> {
        use Advice::{Default, PreferDevice, PreferHost, ReadMostly};
        let advice = self.rng.choice([Default, ReadMostly, PreferHost, PreferDevice])?;
        let array = self.pick(self.model.live.arrays)?;
        self.push(Step::Advise { array, advice })
    }

    fn drop_queue(&mut self) -> Option<()> {
        (self.model.live.queues.len() > 1 && self.one_in(4)).then_some(())?;
        self.on(self.model.live.queues, Step::DropQueue)
    }

    /// Opens or drops the gates that are left, in any order, and now and then drops all else first.
    fn end(&mut self) {
        if self.one_in(8) {
            let recordings = self.model.live.recordings.iter().map(Step::DropRecording);
            for step in self.model.live.arrays.iter().map(Step::DropArray).chain(recordings) {
                self.push(step);
            }
        }
        while !self.model.live.gates.is_empty() {
            let step = if self.one_in(3) { Step::Cancel } else { Step::Open };
            self.on(self.model.live.gates, step);
        }
    }
}
