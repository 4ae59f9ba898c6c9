//! What shows only from outside a process: starting without drivers, exiting with work in flight,
//! printing, and the environment variables. This program runs itself as each child.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Mutex;
use std::{env, fs};

use usm::Result;
use usm::prelude::*;

#[function]
fn stir(state: u32) -> u32 {
    state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223) % 0xffff_fffb
}

#[kernel]
fn churn(rounds: u32, value: &mut u32) {
    let mut running_state = *value;
    for _ in 0..rounds {
        running_state = stir(running_state);
    }
    *value = running_state;
}

#[kernel]
fn report(item: Item, scale: f32) {
    let ([i], offset) = (item.id(), -3i8);
    println!("item {i}: {} {:.2} {{100%}} \"{0}\" {}", offset, scale * 1.5, u64::MAX);
}

fn start_work() -> Result<(Queue, SharedArray<u32>, Event, Gate)> {
    let q = Queue::new(&Device::best()?)?;
    let (mut a, gate) = (SharedArray::zeroed(&q, 4096)?, Gate::new());
    let event = q.launch(4096, churn(2000, &mut a))?;
    q.command().after(&gate.event()).launch(4096, churn(1, &mut a))?;
    Ok((q, a, event, gate))
}

fn child(role: &str) -> Result<()> {
    type Work = (Queue, SharedArray<u32>, Event, Gate);
    static KEPT: Mutex<Option<Work>> = Mutex::new(None);
    thread_local!(static LOCAL: RefCell<Option<Work>> = const { RefCell::new(None) });
    match role {
        "drop" => drop(start_work()?),
        "static" => *KEPT.lock().unwrap() = Some(start_work()?),
        "thread-local" => LOCAL.set(Some(start_work()?)),
        "other-thread" => std::mem::forget(std::thread::spawn(start_work).join().unwrap()?),
        "exit" => std::process::exit(start_work().map(std::mem::forget).map_or(1, |()| 0)),
        "print" => Queue::new(&Device::best()?)?.launch(1, report(0.5))?.wait()?,
        "absences" => Device::absences()
            .iter()
            .for_each(|absence| println!("{}: {}", absence.backend(), absence.reason())),
        _ => {
            let (_, a, _, gate) = start_work()?;
            gate.open();
            assert_eq!(a.to_vec()?, [(0..2001).fold(0, |state, _| stir(state)); 4096]);
        }
    }
    Ok(())
}

fn command(role: &str, variables: &[(&str, &dyn AsRef<OsStr>)]) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env("CHILD_ROLE", role).env("USM_CACHE", "off").env_remove("USM_DEVICE");
    command.envs(variables.iter().map(|(name, value)| (name, value.as_ref())));
    command
}

/// What a child prints, which has to end well and quietly.
#[track_caller]
fn run(role: &str, variables: &[(&str, &dyn AsRef<OsStr>)]) -> String {
    let Output { status, stdout, stderr } = command(role, variables).output().unwrap();
    assert!(
        status.success() && stderr.is_empty(),
        "{role}: {status}: {}",
        String::from_utf8_lossy(&stderr)
    );
    String::from_utf8(stdout).unwrap()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn exits_are_quiet(device: &str) {
    for role in ["drop", "static", "thread-local", "other-thread", "exit"] {
        // With nothing cached, PoCL is still compiling when the process ends.
        let cold = tempfile::tempdir().unwrap();
        run(role, &[("USM_DEVICE", &device), ("POCL_CACHE_DIR", &cold.path())]);
    }
}

fn kernels_print(device: &str) {
    assert_eq!(
        run("print", &[("USM_DEVICE", &device)]),
        "item 0: -3 0.75 {100%} \"-3\" 18446744073709551615\n"
    );
}

fn the_dump_keeps_the_users_names(device: &str) {
    let folder = tempfile::tempdir().unwrap();
    run("compute", &[("USM_DEVICE", &device), ("USM_DUMP", &folder.path().join("new"))]);
    let [file] = &files(&folder.path().join("new"))[..] else { panic!("one kernel, one file") };
    let source = fs::read_to_string(file).unwrap();
    assert!(
        ["churn", "rounds", "running_state", "stir"].iter().all(|name| source.contains(name)),
        "{source}"
    );
}

fn the_cache_is_used_and_survives_damage(device: &str) {
    let folder = tempfile::tempdir().unwrap();
    let variables: &[(&str, &dyn AsRef<OsStr>)] =
        &[("USM_DEVICE", &device), ("USM_CACHE", &folder.path())];
    let racers = [(); 2].map(|()| command("compute", variables).spawn().unwrap());
    assert!(racers.map(|mut racer| racer.wait().unwrap().success()) == [true; 2]);
    let [entry] = &files(folder.path())[..] else { panic!("one kernel, one entry") };
    let stamp = || fs::metadata(entry).and_then(|data| Ok((data.modified()?, data.len()))).unwrap();

    let written = stamp();
    run("compute", variables);
    assert_eq!(stamp(), written, "a hit writes nothing");
    fs::File::options().write(true).open(entry).unwrap().set_len(written.1 / 2).unwrap();
    run("compute", variables);
    assert!(stamp().1 > written.1 / 2);
    run("compute", &[("USM_DEVICE", &device), ("USM_CACHE", &entry.join("not-a-folder"))]);
}

#[cfg(target_os = "linux")]
fn broken_libraries_are_absences(_: &str) {
    // The C library is a real one that has none of the drivers' functions.
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let real = maps
        .split_whitespace()
        .find(|word| word.contains("/libc.so") || word.contains("/libc-"))
        .unwrap();
    for (contents, reason) in [(Vec::new(), "cannot be loaded"), (fs::read(real).unwrap(), "lacks")]
    {
        let folder = tempfile::tempdir().unwrap();
        let names = ["libOpenCL.so.1", "libcuda.so", "libcuda.so.1"];
        names.iter().for_each(|name| fs::write(folder.path().join(name), &contents).unwrap());
        let variables: &[(&str, &dyn AsRef<OsStr>)] = &[("LD_LIBRARY_PATH", &folder.path())];
        let absences = run("absences", variables);
        assert_eq!(absences.lines().filter(|line| line.contains(reason)).count(), 2, "{absences}");
        run("compute", variables);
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
        let mut chosen: Vec<Test> = vec![exits_are_quiet, kernels_print];
        if device.backend() != "host" {
            chosen.extend([the_dump_keeps_the_users_names, the_cache_is_used_and_survives_damage]);
        }
        tests.extend(chosen.into_iter().map(|test| (test, device.selector())));
    }
    if Device::all().len() == 1 {
        assert!(env::var("CI").as_deref() != Ok("true"), "there is no driver to test");
        println!("skipped the dump and the cache: there is no driver");
    }
    #[cfg(target_os = "linux")]
    tests.push((broken_libraries_are_absences, String::new()));
    tests.iter().for_each(|(test, device)| test(device));
    println!("processes: {} passed, 0 failed", tests.len());
    Ok(())
}
