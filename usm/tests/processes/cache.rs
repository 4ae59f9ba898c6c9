//! The kernel cache on disk.

use std::fs;

use usm::Result;
use usm::prelude::*;

use crate::children::{Variables, files, run, start};

/// One edition of a program. All have the same names, and the same text but for what is given.
macro_rules! edition {
    ($q:expr, $offset:literal, $($kernel:tt)*) => {{
        #[function]
        fn offset() -> f32 {
            $offset
        }

        #[$($kernel)*]
        fn shift(y: &mut f32) {
            *y += offset();
        }

        let mut y = DeviceArray::from_slice($q, &[1.0])?;
        $q.launch(1, shift(&mut y))?;
        y.to_vec()?[0]
    }};
}

pub(crate) fn child(edition: &str) -> Result<()> {
    let q = &Queue::new(&Device::best()?)?;
    let result = match edition {
        "helper" => edition!(q, 20.0, kernel),
        "option" => edition!(q, 10.0, kernel(fast_math)),
        _ => edition!(q, 10.0, kernel),
    };
    print!("{result}");
    Ok(())
}

/// Its translation and its binary. NVIDIA's driver keeps its own binaries.
fn entries_of_a_kernel(device: &str) -> usize {
    if device.starts_with("cuda") { 1 } else { 2 }
}

pub(crate) fn the_cache_is_used_and_survives_damage(device: &str) {
    let folder = tempfile::tempdir().unwrap();
    let variables: Variables<'_> = &[("USM_DEVICE", &device), ("USM_CACHE", &folder.path())];
    for racer in [(); 2].map(|()| start("compute", variables)) {
        racer.finish();
    }
    let entries = files(folder.path());
    assert_eq!(entries.len(), entries_of_a_kernel(device));
    for entry in &entries {
        let stamp =
            || fs::metadata(entry).and_then(|data| Ok((data.modified()?, data.len()))).unwrap();

        let written = stamp();
        run("compute", variables);
        assert_eq!(stamp(), written, "a hit writes nothing");
        fs::File::options().write(true).open(entry).unwrap().set_len(written.1 / 2).unwrap();
        run("compute", variables);
        assert!(stamp().1 > written.1 / 2);
    }
    run("compute", &[("USM_DEVICE", &device), ("USM_CACHE", &entries[0].join("not-a-folder"))]);
}

pub(crate) fn a_changed_helper_or_option_misses_the_cache(device: &str) {
    let folder = tempfile::tempdir().unwrap();
    let variables: Variables<'_> = &[("USM_DEVICE", &device), ("USM_CACHE", &folder.path())];
    for (edition, result, kernels) in [
        ("first", "11", 1),
        ("helper", "21", 2),
        ("option", "11", 3),
        ("first", "11", 3),
        ("helper", "21", 3),
    ] {
        let printed = run(&format!("cache {edition}"), variables);
        assert_eq!(
            (&*printed, files(folder.path()).len()),
            (result, kernels * entries_of_a_kernel(device)),
            "{edition}"
        );
    }
}

/// Root may write anywhere, so a child of root gives up that privilege first.
#[cfg(target_os = "linux")]
pub(crate) fn unprivileged_child(edition: &str) -> Result<()> {
    const NOBODY: libc::uid_t = 65_534;
    // The driver's libraries may lie where only the user who runs the tests can read them.
    Device::best()?;
    // SAFETY: neither call has a precondition.
    assert!(unsafe { libc::geteuid() != 0 || libc::setuid(NOBODY) == 0 });
    child(edition)
}

#[cfg(target_os = "linux")]
pub(crate) fn a_read_only_cache_serves_what_it_has_and_takes_nothing(device: &str) {
    use std::os::unix::fs::PermissionsExt;

    let [folder, scratch] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let allow = |path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    run("cache first", &[("USM_DEVICE", &device), ("USM_CACHE", &folder.path())]);
    allow(folder.path(), 0o555);
    allow(scratch.path(), 0o777);
    let variables: Variables<'_> = &[
        ("USM_DEVICE", &device),
        ("USM_CACHE", &folder.path()),
        ("POCL_CACHE_DIR", &scratch.path()),
    ];
    let results = ["unprivileged first", "unprivileged helper"].map(|role| run(role, variables));
    allow(folder.path(), 0o755);
    assert_eq!(
        (results, files(folder.path()).len()),
        (["11", "21"].map(String::from), entries_of_a_kernel(device))
    );
}
