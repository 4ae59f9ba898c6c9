//! The scheduler on simulated devices, which the tests pause, starve and break.
//!
//! Every test also fails on a hang, on a violation, and on memory that is never freed.

mod behind_tasks;
mod contexts;
mod failure;
mod fairness;
mod frees;
mod fusion;
mod growth;
mod host_access;
mod host_memory;
mod lab;
mod mapping;
mod mirrors;
mod order;
mod pressure;
mod secrets;
mod sizes;
mod tally;
mod translations;
