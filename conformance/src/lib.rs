//! One test suite for every device of `usm`.
//!
//! This crate is internal and has no stable API. Its binary runs the suite on each device that it
//! finds, and needs nothing else, so it can be copied to another machine.

#![deny(unsafe_code)]

/// Lists the cases of a module. `name<Kind>` is one case for each kind of array, and
/// `name<HostVisible>` one for each kind that the host can reach. `name if Capability` is reported
/// as skipped on a device without that capability.
macro_rules! cases {
    ($($name:ident $(<$kinds:ident>)? $(if $needs:ident)?,)*) => {
        pub(crate) fn cases(list: &mut Vec<$crate::Case>) {$(
            let needs = [$(usm::Capability::$needs)?].first().copied();
            let name = concat!(module_path!(), "::", stringify!($name));
            cases!(@each list, name, needs, $name $($kinds)?);
        )*}
    };
    (@each $list:ident, $text:ident, $needs:ident, $name:ident) => {
        $list.push($crate::Case::new($text, "", $needs, $name));
    };
    (@each $list:ident, $text:ident, $needs:ident, $name:ident Kind) => {
        $list.push($crate::Case::new($text, "/device", $needs, $name::<usm::kind::Device>));
        cases!(@each $list, $text, $needs, $name HostVisible);
    };
    (@each $list:ident, $text:ident, $needs:ident, $name:ident HostVisible) => {
        $list.push($crate::Case::new($text, "/host", $needs, $name::<usm::kind::Host>));
        $list.push($crate::Case::new($text, "/shared", $needs, $name::<usm::kind::Shared>));
    };
}

mod algorithms;
mod blas;
mod kernels;
mod random;
mod runner;
mod runtime;
mod support;

pub use runner::{Outcome, RUNS_4_BILLION_ITEMS, Selection, Tally, run, silence_planned_panics};
pub use support::is_small;
use usm::{Capability, Queue};

/// One test. It fails by returning an error or by panicking.
pub struct Case {
    name: String,
    needs: Option<Capability>,
    run: fn(&Queue) -> usm::Result<()>,
}

impl Case {
    /// Its module, its function, and its kind of array if it has one.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn new(
        path: &str,
        kind: &str,
        needs: Option<Capability>,
        run: fn(&Queue) -> usm::Result<()>,
    ) -> Self {
        Self { name: format!("{}{kind}", path.trim_start_matches("usm_conformance::")), needs, run }
    }
}

/// The cases whose names contain one of `filters`, or all if there is none.
pub fn cases(filters: &[String]) -> Vec<Case> {
    let mut list = Vec::new();
    runtime::cases(&mut list);
    kernels::cases(&mut list);
    algorithms::cases(&mut list);
    blas::cases(&mut list);
    random::cases(&mut list);
    list.retain(|case| {
        filters.is_empty() || filters.iter().any(|filter| case.name.contains(filter))
    });
    list
}
