//! Gives the cache of translations a digest of the code that makes them.
//!
//! Two checkouts of one version may differ. The neighbouring crates are absent only in a published package,
//! and there the version settles what they are.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Result;
use std::path::Path;

fn add(path: &Path, digest: &mut DefaultHasher) -> Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|bytes| bytes.hash(digest));
    }
    let mut inside =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    inside.retain(|path| path.is_dir() || path.extension().is_some_and(|own| own == "rs"));
    inside.sort();
    inside.iter().try_for_each(|path| add(path, digest))
}

fn main() -> Result<()> {
    let mut digest = DefaultHasher::new();
    for folder in ["src", "../ir/src", "../language/src"]
        .map(Path::new)
        .into_iter()
        .filter(|own| own.is_dir())
    {
        println!("cargo::rerun-if-changed={}", folder.display());
        add(folder, &mut digest)?;
    }
    println!("cargo::rustc-env=USM_SOURCE_DIGEST={:016x}", digest.finish());
    Ok(())
}
