//! Running what is in the graph: binding, transfers, dispatch, retirement, host tasks and the exit.
//!
//! `advance` follows a command from one of those to the next: start there.

mod advance;
mod arrays;
mod assignment;
mod device;
mod dispatch;
mod event;
pub(crate) mod exit;
mod faults;
mod identity;
mod job;
mod observer;
mod postponed;
mod printing;
mod programs;
mod queue;
mod retire;
mod route;
mod submission;
mod tasks;
mod work;

pub(crate) use advance::start;
pub use arrays::{Buffer, HostAccess, Kind, View, allocate_raw, find_raw};
pub(crate) use arrays::{Home, Locked, Storage, has_room_for_mirrors, raw_range, take_raw};
pub use device::Device;
pub use event::{Event, Gate};
pub(crate) use faults::prepare_stream;
pub(crate) use identity::{Identity, names};
pub(crate) use job::{Job, Use};
pub(crate) use observer::{OBSERVER, Observer};
pub(crate) use postponed::Postponed;
pub(crate) use programs::{
    ArrayFacts, Checked, Program, Readiness, Signature, Urgency, fused_program, program_for,
};
pub(crate) use queue::CommandQueue;
pub use queue::{Fusion, QueueOptions};
pub(crate) use route::{Runner, check_device, is_foreign, route};
use submission::Submission;
pub(crate) use work::{Foreign, Launch, NativeWork, Reach, Script, Step, Task, Work, shown};
pub use work::{Kernel, NativeArray};

pub(crate) type Node = crate::graph::Node<Submission>;
pub(crate) type NodeRef = crate::graph::NodeRef<Submission>;
pub(crate) type Edges = crate::graph::Edges<Submission>;
pub(crate) type Worklist = crate::graph::Worklist<Submission>;
type History = crate::graph::History<Submission>;
type NodeSet = crate::graph::NodeSet<Submission>;
type Progress = crate::graph::Progress<Submission>;

type Block = crate::memory::Block<NodeRef>;
type Grant = crate::memory::Grant<NodeRef>;
type Pool = crate::memory::Pool<NodeRef>;
type Pools = crate::memory::Pools<NodeRef>;
type Promise = crate::memory::Promise<NodeRef>;
type Registry = crate::memory::Registry<NodeRef>;
type Reservation = crate::memory::Reservation<NodeRef>;
type Residency = crate::memory::Residency<NodeRef>;
