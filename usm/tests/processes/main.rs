//! What shows only from outside a process: starting without drivers, exiting with work in flight,
//! printing, logging, and the environment variables. This program runs itself as each child.

mod cache;
mod children;
mod dump;
#[path = "../common/itself.rs"]
mod itself;
mod losses;
mod printing;
mod shutdown;
#[cfg(target_os = "linux")]
mod start;
mod teardown;

use std::env;

use usm::{Device, Result};

fn child(role: &str) -> Result<()> {
    match role.split_once(' ').unwrap_or((role, "")) {
        ("compute", _) => children::compute(Device::best()?),
        ("print", what) => printing::child(what),
        ("losses", how) => losses::child(how),
        ("cache", edition) => cache::child(edition),
        ("shutdown", how) => shutdown::child(how),
        ("teardown", how) => teardown::child(how),
        #[cfg(target_os = "linux")]
        ("start", _) => start::child(),
        #[cfg(target_os = "linux")]
        ("unprivileged", edition) => cache::unprivileged_child(edition),
        _ => panic!("there is no role `{role}`"),
    }
}

/// Takes the selector of a device.
type Test = fn(&str);

fn main() -> Result<()> {
    if let Ok(role) = env::var("CHILD_ROLE") {
        return child(&role);
    }
    let mut tests: Vec<(Test, String)> = Vec::new();
    for device in Device::all() {
        let mut chosen: Vec<Test> = vec![
            dump::the_dump_keeps_the_users_names,
            shutdown::exits_are_quiet,
            shutdown::device_queue_array_and_event_drop_in_every_order,
            printing::kernels_print_as_rust_does_and_in_order,
        ];
        if device.backend() != "host" {
            chosen.extend([
                printing::a_full_buffer_says_how_many_lines_it_lost,
                cache::the_cache_is_used_and_survives_damage,
                cache::a_changed_helper_or_option_misses_the_cache,
                #[cfg(target_os = "linux")]
                cache::a_read_only_cache_serves_what_it_has_and_takes_nothing,
            ]);
        }
        tests.extend(chosen.into_iter().map(|test| (test, device.selector())));
    }
    if Device::all().len() == 1 {
        assert!(env::var("CI").as_deref() != Ok("true"), "there is no driver to test");
        println!("skipped the cache: there is no driver");
    }
    let without_a_device: &[Test] = &[
        losses::what_no_call_returns_is_told_once,
        #[cfg(target_os = "linux")]
        start::missing_drivers_are_absences,
        #[cfg(target_os = "linux")]
        start::broken_libraries_are_absences,
        teardown::an_exit_waits_for_the_driver_but_not_for_ever,
    ];
    tests.extend(without_a_device.iter().map(|&test| (test, String::new())));
    tests.iter().for_each(|(test, device)| test(device));
    println!("processes: {} passed, 0 failed", tests.len());
    Ok(())
}
