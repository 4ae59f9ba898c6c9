//! What happens to generated code: it is dumped on request, and translations and drivers' binaries are
//! cached on disk.
//!
//! An entry is a checksum, the whole key and the contents. The key holds all that can change those, and is
//! compared in full, so neither a collision of names nor damage can run the wrong kernel. Every failure
//! here only costs a compilation.

use std::env::var_os;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use usm_compiler::Store;

use crate::support::Result;

/// Beyond this many bytes, the oldest entries are removed.
const CAPACITY: u64 = 512 << 20;

const EXTENSION: &str = "usm-kernel";

/// All that goes into one compilation.
pub struct Recipe<'a> {
    /// The name of the kernel.
    pub name: &'a str,
    /// The file extension of its language.
    pub extension: &'a str,
    /// The device, the versions of the driver and the compiler, and the options.
    pub toolchain: &'a str,
    /// The generated source.
    pub source: &'a [u8],
}

fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

fn variable(name: &str) -> Option<PathBuf> {
    var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn folder() -> Option<PathBuf> {
    if let Some(chosen) = variable("USM_CACHE") {
        return Some(chosen).filter(|chosen| !chosen.as_os_str().eq_ignore_ascii_case("off"));
    }
    let caches = if cfg!(windows) {
        variable("LOCALAPPDATA")
    } else if cfg!(target_os = "macos") {
        std::env::home_dir().map(|home| home.join("Library/Caches"))
    } else {
        let chosen = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")))
    };
    Some(caches?.join("usm"))
}

/// Whether `USM_DUMP` names a folder.
pub fn is_dumping() -> bool {
    variable("USM_DUMP").is_some()
}

/// Writes what `contents` gives for the kernel `name`, if `USM_DUMP` names a folder.
pub fn dump(name: &str, extension: &str, contents: impl FnOnce() -> Vec<u8>) {
    let Some(folder) = variable("USM_DUMP") else { return };
    // A file's name has at most 255 bytes.
    let (name, contents) = (&name[..name.floor_char_boundary(200)], contents());
    let file = folder.join(format!("{name}-{:08x}.{extension}", digest(&contents) as u32));
    if let Err(error) = fs::create_dir_all(&folder).and_then(|()| fs::write(file, contents)) {
        // The user asked for this, and may have no subscriber for a log.
        let _ = std::io::Write::write_fmt(
            &mut std::io::stderr(),
            format_args!("usm: USM_DUMP={}: {error}\n", folder.display()),
        );
    }
}

impl Recipe<'_> {
    /// The result of `load` on a cached binary; or else of `compile`, whose binary `save` gives.
    pub fn build<T>(
        &self,
        load: impl FnOnce(&[u8]) -> Result<T>,
        compile: impl FnOnce() -> Result<T>,
        save: impl FnOnce(&T) -> Option<Vec<u8>>,
    ) -> Result<T> {
        dump(self.name, self.extension, || self.source.into());
        self.build_in(folder().as_deref(), load, compile, save)
    }

    fn build_in<T>(
        &self,
        folder: Option<&Path>,
        load: impl FnOnce(&[u8]) -> Result<T>,
        compile: impl FnOnce() -> Result<T>,
        save: impl FnOnce(&T) -> Option<Vec<u8>>,
    ) -> Result<T> {
        let Some(folder) = folder else { return compile() };
        let key = [self.toolchain.as_bytes(), b"\0", self.source].concat();
        let cache = Cache { folder: folder.into(), name: self.name };
        if let Some(Ok(built)) = cache.load(&key).map(|binary| load(&binary)) {
            return Ok(built);
        }
        let built = compile()?;
        save(&built).inspect(|binary| cache.save(&key, binary));
        Ok(built)
    }
}

/// The folder of the cache, as one kernel uses it.
pub(crate) struct Cache<'a> {
    folder: PathBuf,
    name: &'a str,
}

impl<'a> Cache<'a> {
    /// There is none if it is turned off.
    pub(crate) fn for_kernel(name: &'a str) -> Option<Self> {
        folder().map(|folder| Self { folder, name })
    }

    fn path(&self, key: &[u8]) -> PathBuf {
        self.folder.join(format!("{:016x}.{EXTENSION}", digest(key)))
    }
}

impl Store for Cache<'_> {
    fn load(&self, key: &[u8]) -> Option<Vec<u8>> {
        let entry = fs::read(self.path(key)).ok()?;
        let (checksum, rest) = entry.split_first_chunk()?;
        (u64::from_le_bytes(*checksum) == digest(rest)).then_some(())?;
        Some(rest.strip_prefix(&key.len().to_le_bytes())?.strip_prefix(key)?.into())
    }

    fn save(&self, key: &[u8], bytes: &[u8]) {
        let Self { folder, name } = self;
        if let Err(error) =
            store(folder, &self.path(key), &[&key.len().to_le_bytes(), key, bytes].concat())
        {
            crate::support::log::log!(
                debug,
                "`{name}` is not cached in {}: {error}",
                folder.display()
            );
        }
    }
}

/// Writes under a name of its own and renames, so that no process reads half an entry.
fn store(folder: &Path, path: &Path, contents: &[u8]) -> std::io::Result<()> {
    static WRITES: AtomicUsize = AtomicUsize::new(0);
    let count = WRITES.fetch_add(1, Ordering::Relaxed);
    fs::create_dir_all(folder)?;
    let temporary = path.with_extension(format!("{}-{count}.{EXTENSION}", std::process::id()));
    fs::write(&temporary, [&digest(contents).to_le_bytes(), contents].concat())
        .and_then(|()| fs::rename(&temporary, path))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))?;
    if count.is_multiple_of(256) { prune(folder, CAPACITY) } else { Ok(()) }
}

fn prune(folder: &Path, capacity: u64) -> std::io::Result<()> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut entries: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
        .filter_map(|path| {
            fs::metadata(&path).and_then(|data| Ok((data.modified()?, data.len(), path))).ok()
        })
        .collect();
    entries.sort();
    let mut total: u64 = entries.iter().map(|(_, bytes, _)| bytes).sum();
    for (_, bytes, path) in entries {
        if total > capacity {
            fs::remove_file(path)?;
            total -= bytes;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{Because, ErrorKind};

    /// Builds with a compiler that copies its source, and says whether the cache served it.
    fn cached(folder: &Path, toolchain: &str, source: &str) -> bool {
        let recipe = Recipe { name: "k", extension: "c", toolchain, source: source.as_bytes() };
        let (binary, hit) = recipe
            .build_in(
                Some(folder),
                |binary| Ok((binary.to_vec(), true)),
                || Ok((source.into(), false)),
                |b| Some(b.0.clone()),
            )
            .unwrap();
        assert_eq!(binary, source.as_bytes());
        hit
    }

    fn files(folder: &Path) -> Vec<PathBuf> {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    #[test]
    fn only_the_same_source_and_toolchain_hit() {
        let folder = tempfile::tempdir().unwrap();
        let hits = [("v1", "a"), ("v1", "a"), ("v2", "a"), ("v1", "b"), ("v2", "a")]
            .map(|(t, s)| cached(folder.path(), t, s));
        assert_eq!(hits, [false, true, false, false, true]);
    }

    #[test]
    fn a_truncated_or_changed_entry_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        cached(folder.path(), "v1", "source");
        let path = &files(folder.path())[0];
        let whole = fs::read(path).unwrap();
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            for damaged in [&whole[..at], &changed] {
                fs::write(path, damaged).unwrap();
                assert!(!cached(folder.path(), "v1", "source"));
                assert_eq!(fs::read(path).unwrap(), whole);
            }
        }
    }

    #[test]
    fn an_entry_under_another_keys_name_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        cached(folder.path(), "v1", "a");
        cached(folder.path(), "v1", "b");
        let [first, second] = &files(folder.path())[..] else { panic!("two entries") };
        fs::copy(first, second).unwrap();
        assert_ne!(cached(folder.path(), "v1", "a"), cached(folder.path(), "v1", "b"));
    }

    #[test]
    fn a_binary_that_the_driver_rejects_is_compiled_again() {
        let folder = tempfile::tempdir().unwrap();
        cached(folder.path(), "v1", "a");
        let recipe = Recipe { name: "k", extension: "c", toolchain: "v1", source: b"a" };
        let rejected = |_: &[u8]| Err(ErrorKind::Driver.because("bad binary"));
        assert_eq!(recipe.build_in(Some(folder.path()), rejected, || Ok(7), |_| None).unwrap(), 7);
    }

    #[test]
    fn a_folder_that_cannot_be_written_only_misses() {
        let test = || {
            let file = tempfile::NamedTempFile::new().unwrap();
            assert_eq!([(); 2].map(|()| cached(&file.path().join("usm"), "v1", "a")), [false; 2]);
        };
        // It logs, and in this crate's tests the thread that does so is `shuttle`'s.
        shuttle::check_random(test, 1);
    }

    #[test]
    fn pruning_removes_only_entries() {
        let folder = tempfile::tempdir().unwrap();
        cached(folder.path(), "v1", "a");
        let other = folder.path().join("notes.txt");
        fs::write(&other, "mine").unwrap();
        prune(folder.path(), 0).unwrap();
        assert_eq!(files(folder.path()), [other]);
    }
}
