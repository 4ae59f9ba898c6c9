//! The report as one self-contained page, which is written again whenever the report grows.

#[cfg(test)]
mod browser;
mod markup;

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::News;
use crate::bench::report::Report;

pub(in crate::bench) struct Page {
    path: PathBuf,
    file: File,
    /// A pipe or a terminal is not, and is written once, at the end.
    is_rewritable: bool,
    /// Whether this run made the file, and has put nothing in it yet.
    is_blank: bool,
}

impl Page {
    /// An older report in the file stays until there is something new to show.
    pub(in crate::bench) fn open(path: &Path) -> Result<Self> {
        let is_blank = path.symlink_metadata().is_err();
        let file = File::options().write(true).create(true).truncate(false).open(path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path: path.into(), is_rewritable: file.metadata()?.is_file(), is_blank, file })
    }

    pub(in crate::bench) fn update(&mut self, news: News, report: &Report) -> Result<()> {
        let is_due = matches!((news, self.is_rewritable), (News::End, _) | (News::Size, true));
        if !is_due || report.sweeps.iter().all(|sweep| sweep.sizes.is_empty()) {
            return Ok(());
        }
        let text = markup::page(report)?;
        self.is_blank = false;
        self.replace(&text).with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn replace(&mut self, text: &str) -> std::io::Result<()> {
        if !self.is_rewritable {
            return self.file.write_all(text.as_bytes());
        }
        self.file.rewind()?;
        self.file.write_all(text.as_bytes())?;
        self.file.set_len(text.len() as u64)
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        if self.is_blank {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_run_that_measures_nothing_leaves_no_new_file() {
        let folder = tempfile::tempdir().unwrap();
        let (old, new) = (folder.path().join("old"), folder.path().join("new"));
        std::fs::write(&old, "").unwrap();
        drop([&old, &new].map(|path| super::Page::open(path).unwrap()));
        assert!(old.exists() && !new.exists());
    }
}
