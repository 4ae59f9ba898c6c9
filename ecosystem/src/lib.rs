//! Tests of `usm` with other crates. As a member of the workspace, this package turns on the
//! features for them in every build of the whole workspace, so that nothing is built twice.

/// Compiles and runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/ecosystem.md")]
struct Manual;
