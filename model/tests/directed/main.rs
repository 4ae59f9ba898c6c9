//! Programs that are written down, and failures that are injected.

mod corners;
mod injection;
mod steps;
mod tour;
