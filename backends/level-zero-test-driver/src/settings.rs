//! The device that the environment asks for.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

use level_zero_sys::*;

use crate::report::abort;

/// A group of engines.
pub(crate) struct Engine {
    pub(crate) computes: bool,
    pub(crate) widest_pattern: usize,
}

/// What differs between the kinds of GPU that the driver stands in for.
pub(crate) struct Profile {
    pub(crate) name: &'static str,
    pub(crate) is_integrated: bool,
    pub(crate) engines: &'static [Engine],
    pub(crate) has_host_atomics: bool,
    pub(crate) largest_group: u32,
    pub(crate) ticks_per_second: u64,
    pub(crate) timestamp_bits: u32,
}

const COMPUTE: Engine = Engine { computes: true, widest_pattern: 128 };

const DISCRETE: Profile = Profile {
    name: "discrete",
    is_integrated: false,
    engines: &[COMPUTE, Engine { computes: false, widest_pattern: 1 }],
    has_host_atomics: false,
    largest_group: 1024,
    ticks_per_second: 12_500_000,
    timestamp_bits: 36,
};

const INTEGRATED: Profile = Profile {
    name: "integrated",
    is_integrated: true,
    engines: &[COMPUTE],
    has_host_atomics: true,
    largest_group: 512,
    ticks_per_second: 19_200_000,
    timestamp_bits: 64,
};

pub(crate) struct Settings {
    pub(crate) api: ze_api_version_t,
    pub(crate) profile: Profile,
    /// Whether host and shared memory have every capability, whatever the profile says.
    pub(crate) is_concurrent: bool,
    pub(crate) memory: usize,
    pub(crate) largest_allocation: usize,
    pub(crate) most_groups: u32,
    /// The number of the launch that loses the device, counted from 1.
    pub(crate) fatal_launch: Option<u64>,
    /// Whether polling an event, and asking the context, hide that the device is lost.
    pub(crate) is_loss_a_hang: bool,
    pub(crate) record: Option<PathBuf>,
}

pub(crate) static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let memory = number("MEMORY").unwrap_or(4 << 30);
    Settings {
        api: choice("API", [("newest", ZE_API_VERSION_CURRENT), ("1.3", ZE_API_VERSION_1_3)]),
        profile: choice("PROFILE", [DISCRETE, INTEGRATED].map(|profile| (profile.name, profile))),
        is_concurrent: choice("CONCURRENT", [("no", false), ("yes", true)]),
        memory,
        largest_allocation: number("MAX_ALLOCATION").unwrap_or(memory / 2),
        most_groups: number("MAX_GROUP_COUNT").unwrap_or(u32::MAX),
        fatal_launch: number("LOSE_AT_LAUNCH"),
        is_loss_a_hang: choice("LOSS", [("reported", false), ("hang", true)]),
        record: variable("CALLS").map(PathBuf::from),
    }
});

fn variable(name: &str) -> Option<String> {
    std::env::var(format!("ZE_TEST_DRIVER_{name}")).ok().filter(|value| !value.is_empty())
}

fn refuse(name: &str, value: &str, wanted: &str) -> ! {
    abort(format_args!("ZE_TEST_DRIVER_{name} is `{value}`, and not {wanted}"))
}

fn number<T: FromStr>(name: &str) -> Option<T> {
    variable(name).map(|text| text.parse().unwrap_or_else(|_| refuse(name, &text, "a number")))
}

/// The first choice is the default.
fn choice<T>(name: &str, [first, second]: [(&str, T); 2]) -> T {
    match variable(name) {
        Some(text) if text == second.0 => second.1,
        Some(text) if text != first.0 => {
            refuse(name, &text, &format!("`{}` or `{}`", first.0, second.0))
        }
        _ => first.1,
    }
}
