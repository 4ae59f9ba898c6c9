//! A fixed program for two devices, which uses every feature.

use usm::Advice;
use usm_model::program::{Ending, Fusion, Kind, Program, QueueSetup, Step, Verb, Work};

use crate::steps::{BLOCK, Steps, all, part, pass, prefetch, write};

// The first device has the first three queues.
const PLAIN: usize = 0;
const IN_ORDER: usize = 1;
const UNSTAGED: usize = 2;
const REMOTE: usize = 3;

/// The program. If it is `rough`, memory is tight, and commands fail in every planned way.
pub(crate) fn tour(rough: bool) -> Program {
    let mut s = Steps::default();
    let [device, temporary] = [(); 2].map(|()| s.array(Kind::Device, PLAIN));
    let [a, b, c] = [(); 3].map(|()| s.array(Kind::Shared, PLAIN));
    let (host, remote) = (s.array(Kind::Host, PLAIN), s.array(Kind::Device, REMOTE));

    s.run(PLAIN, write(Verb::Upload, all(device)));
    s.run(PLAIN, pass(Verb::Blend, all(device), all(temporary)));
    s.run(PLAIN, pass(Verb::Gather, all(temporary), all(a)));
    s.add(Step::DropArray(temporary));
    let heir = s.array(Kind::Device, PLAIN);
    s.run(UNSTAGED, write(Verb::Upload, part(heir, 2, 6)));
    s.run(IN_ORDER, write(Verb::Fill(12), part(b, 3, 9)));
    let timed = s.run(IN_ORDER, pass(Verb::Blend, all(heir), all(c)));
    s.add(Step::DropArray(heir));
    s.run(PLAIN, pass(Verb::Copy, all(device), all(remote)));
    s.run(REMOTE, pass(Verb::Blend, all(remote), all(a)));
    s.run(PLAIN, pass(Verb::Task(Ending::Well), all(a), all(host)));
    s.run(PLAIN, pass(Verb::Sum, all(host), part(b, 0, 1)));
    s.add(Step::Wait(timed));

    let gate = s.add(Step::Gate);
    let held = s.submit(IN_ORDER, &[gate], Work::One(write(Verb::Bump, part(c, 0, 6))));
    s.add(Step::Poll(held));
    let guard = s.add(Step::Guard { span: part(c, 6, 6), writes: true });
    let advice = if rough { Advice::ReadMostly } else { Advice::PreferDevice };
    s.add(Step::Advise { array: a, advice });
    s.run(PLAIN, prefetch(all(a)));
    s.add(Step::Open(gate));
    s.add(Step::Release { guard, forget: true });

    let operations = vec![
        write(Verb::Fill(4), part(device, 0, 4)),
        write(Verb::Upload, part(device, 4, 2)),
        pass(Verb::Blend, all(device), all(b)),
        pass(Verb::Copy, part(b, 0, 3), part(device, 9, 3)),
    ];
    s.submit(UNSTAGED, &[held], Work::Group(operations.clone()));
    let recording = s.add(Step::Record { queue: PLAIN, operations });
    for queue in [PLAIN, IN_ORDER] {
        s.submit(queue, &[], Work::Replay(recording));
    }
    s.add(Step::DropRecording(recording));
    s.add(Step::Read { span: all(device), queue: Some(UNSTAGED) });
    s.add(Step::Trim(0));

    s.add(Step::Address { array: remote, device: 1 });
    s.add(Step::Address { array: c, device: 1 });
    s.run(REMOTE, pass(Verb::Follow, all(remote), all(c)));
    s.add(Step::DropArray(remote));

    if rough {
        s.run(PLAIN, write(Verb::Fault, part(a, 0, 2)));
        s.run(PLAIN, pass(Verb::Copy, part(a, 0, 4), part(device, 0, 4)));
        s.run(PLAIN, write(Verb::Fill(3), part(a, 0, 3)));
        for (ending, start) in [(Ending::Error, 0), (Ending::Panic, 2)] {
            s.run(PLAIN, pass(Verb::Task(ending), all(c), part(host, start, 2)));
        }
        let gate = s.add(Step::Gate);
        s.submit(REMOTE, &[gate], Work::One(write(Verb::Store, part(b, 8, 2))));
        s.add(Step::Cancel(gate));
    }

    let queue =
        |device, in_order, staging| QueueSetup { device, in_order, profiling: in_order, staging };
    Program {
        fusion: Fusion::Eager,
        limits: vec![if rough { 5 * BLOCK } else { 1 << 20 }; 2],
        queues: vec![
            queue(0, false, true),
            queue(0, true, true),
            queue(0, false, false),
            queue(1, false, true),
        ],
        steps: s.0,
    }
}
