//! Programs as a person reads them.

use std::fmt::{self, Display, Formatter};

use super::{Operation, Program, Span, Step, Work};

impl Display for Span {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "a{}[{:?}]", self.array, self.range())
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.verb)?;
        self.uses().try_for_each(|(span, writes)| {
            write!(f, " &{}{span}", if writes { "mut " } else { "" })
        })
    }
}

fn list(operations: &[Operation]) -> String {
    operations.iter().map(Operation::to_string).collect::<Vec<_>>().join("; ")
}

impl Display for Work {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::One(operation) => operation.fmt(f),
            Self::Group(operations) => write!(f, "group {{ {} }}", list(operations)),
            Self::Replay(recording) => write!(f, "replay r{recording}"),
        }
    }
}

impl Step {
    /// The step, as the one numbered `id`.
    pub(crate) fn text(&self, id: usize) -> String {
        match self {
            Self::Allocate { kind, queue, len } => {
                format!("a{id} = {kind:?}Array(q{queue}, {len})")
            }
            Self::Address { array, device } => format!("a{array}.ptr(d{device})"),
            Self::Advise { array, advice } => format!("a{array}.advise({advice:?})"),
            Self::DropArray(array) => format!("drop(a{array})"),
            Self::Gate => format!("e{id} = gate"),
            Self::Open(gate) => format!("open the gate e{gate}"),
            Self::Cancel(gate) => format!("drop the gate e{gate}"),
            Self::Submit { queue, after, work, keep } => {
                let name = if *keep { format!("e{id}") } else { "_".into() };
                let after: String = after.iter().map(|event| format!(".after(e{event})")).collect();
                format!("{name} = q{queue}{after}: {work}")
            }
            Self::Record { queue, operations } => {
                format!("r{id} = q{queue}.record {{ {} }}", list(operations))
            }
            Self::DropRecording(recording) => format!("drop(r{recording})"),
            Self::Read { span, queue: None } => format!("{span}.to_vec()"),
            Self::Read { span, queue: Some(queue) } => format!("q{queue}.download({span})"),
            Self::Guard { span, writes: false } => format!("g{id} = {span}.read()"),
            Self::Guard { span, writes: true } => format!("g{id} = {span}.write()"),
            Self::Release { guard, forget: false } => format!("drop(g{guard})"),
            Self::Release { guard, forget: true } => format!("forget(g{guard})"),
            Self::Wait(event) => format!("e{event}.wait()"),
            Self::Poll(event) => format!("e{event}.is_complete()"),
            Self::DropEvent(event) => format!("drop(e{event})"),
            Self::Finish(queue) => format!("q{queue}.wait()"),
            Self::DropQueue(queue) => format!("drop(q{queue})"),
            Self::Trim(device) => format!("d{device}.trim()"),
            Self::Yield => "yield".into(),
        }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, limit) in self.limits.iter().enumerate() {
            writeln!(f, "     d{index}.set_memory_limit({limit})")?;
        }
        writeln!(f, "     fusion: {:?}", self.fusion)?;
        for (index, queue) in self.queues.iter().enumerate() {
            let options = [
                (queue.in_order, "in order"),
                (queue.profiling, "profiling"),
                (!queue.staging, "unstaged"),
            ];
            let options: String =
                options.iter().filter(|(on, _)| *on).map(|(_, name)| format!(", {name}")).collect();
            writeln!(f, "     q{index} = Queue(d{}{options})", queue.device)?;
        }
        let mut steps = self.steps.iter().enumerate().filter(|(_, s)| !matches!(s, Step::Yield));
        steps.try_for_each(|(id, step)| writeln!(f, "{id:3}  {}", step.text(id)))
    }
}
