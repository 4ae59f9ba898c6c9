//! What shows the runtime at work. It observes the other layers, and changes nothing in them.

mod graphviz;
mod statistics;
mod trace;

pub use graphviz::graphviz;
pub use statistics::{Statistics, statistics};
pub use trace::open;
