//! Prints the public API of `usm`, one item a line, from rustdoc's JSON in the given folder.
//!
//! Rustdoc shows a re-export from another crate as just a name. So this follows each into the
//! internal crate that defines it, and lists its methods, fields and trait implementations too.
//!
//! With `--unnamed-in CHANGELOG`, it prints those lines of its input that the changelog does not name.

mod removals;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use public_api::{Builder, PublicItem};
use serde_json::Value;

const INTERNAL: [&str; 3] = ["usm_ir", "usm_language", "usm_runtime"];

/// Traits that stable Rust cannot name.
const UNSTABLE: [&str; 3] = ["::Freeze", "::StructuralPartialEq", "::UnsafeUnpin"];

struct Crate {
    json: Value,
    items: Vec<PublicItem>,
}

impl Crate {
    fn read(folder: &Path, name: &str) -> Result<Self> {
        let path = folder.join(name).with_extension("json");
        let text = std::fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        let api = Builder::from_rustdoc_json(path).omit_blanket_impls(true).build()?;
        Ok(Self { json: serde_json::from_str(&text)?, items: api.into_items().collect() })
    }

    fn table(&self, name: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.json[name].as_object().into_iter().flatten()
    }

    /// Where each item that it re-exports is defined, as a list that starts with the crate.
    fn re_exports(&self) -> impl Iterator<Item = &Value> {
        let targets =
            self.table("index").filter_map(|(_, item)| item["inner"]["use"]["id"].as_u64());
        targets.map(|id| &self.json["paths"][id.to_string()]["path"])
    }

    /// Whether an item only serves a trait that users cannot name, or repeats a trait's method.
    fn is_detail(&self, item: &PublicItem, exported: &[&Value]) -> bool {
        let inner = |id: u32| &self.json["index"][id.to_string()]["inner"];
        let trait_of = |id| inner(id)["impl"]["trait"]["id"].as_u64();
        let is_hidden = |id: u64| {
            let path = &self.json["paths"][id.to_string()]["path"];
            match path[0].as_str() {
                Some("usm") => self.items.iter().all(|item| u64::from(item.id().0) != id),
                name => {
                    name.is_none_or(|name| INTERNAL.contains(&name)) && !exported.contains(&path)
                }
            }
        };
        match item.parent_id().and_then(|parent| trait_of(parent.0)) {
            Some(id) => is_hidden(id) || inner(item.id().0)["assoc_type"].is_null(),
            None => trait_of(item.id().0).is_some_and(is_hidden),
        }
    }

    /// The item that is defined there, and all that belongs to it.
    fn family(&self, path: &Value) -> Result<impl Iterator<Item = &PublicItem>> {
        let roots = self.table("paths").filter(|(_, summary)| summary["path"] == *path);
        let roots: HashSet<u32> = roots.map(|(id, _)| id.parse()).collect::<Result<_, _>>()?;
        let mut ids = roots.clone();
        ensure!(self.items.iter().any(|item| ids.contains(&item.id().0)), "{path} was not found");
        let mut children = HashMap::<_, Vec<_>>::new();
        for item in &self.items {
            children.entry(item.parent_id().map(|id| id.0)).or_default().push(item.id().0);
        }
        let mut unvisited = Vec::from_iter(ids.iter().copied());
        while let Some(id) = unvisited.pop() {
            let own = children.remove(&Some(id)).unwrap_or_default();
            unvisited.extend(own.into_iter().filter(|&child| ids.insert(child)));
        }
        // A trait's provided method has one id, whichever implementation it appears in.
        Ok(self.items.iter().filter(move |item| {
            roots.contains(&item.id().0) || item.parent_id().is_some_and(|id| ids.contains(&id.0))
        }))
    }
}

/// Leaves out where internal and foreign items are defined, which is no part of the promise.
fn shorten(line: &str) -> String {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let short = |word: &str| {
        let mut segments = word.split("::");
        let root = segments.next().unwrap_or_default();
        if !INTERNAL.contains(&root) && !["core", "alloc", "std"].contains(&root) {
            return word.to_owned();
        }
        let rest = Vec::from_iter(segments);
        let first_type = rest.iter().position(|name| name.starts_with(char::is_uppercase));
        rest[first_type.unwrap_or(rest.len().saturating_sub(1))..].join("::")
    };
    line.split_inclusive(|c| !is_in_path(c)).map(short).collect()
}

fn main() -> Result<()> {
    if let [_, flag, changelog] = &Vec::from_iter(std::env::args_os())[..]
        && flag == "--unnamed-in"
    {
        let (gone, changelog) =
            (std::io::read_to_string(std::io::stdin())?, std::fs::read_to_string(changelog)?);
        removals::unnamed(&gone, &changelog).iter().for_each(|line| println!("{line}"));
        return Ok(());
    }
    let usage = "usage: usm-api FOLDER, or usm-api --unnamed-in CHANGELOG";
    let folder = PathBuf::from(std::env::args_os().nth(1).context(usage)?);
    let usm = Crate::read(&folder, "usm")?;
    let exported = Vec::from_iter(usm.re_exports());
    let own = usm.items.iter().filter(|item| !usm.is_detail(item, &exported));
    let mut lines = BTreeSet::from_iter(own.map(ToString::to_string));
    for name in INTERNAL {
        let internal = Crate::read(&folder, name)?;
        for path in exported.iter().filter(|path| path[0] == name) {
            let family = internal.family(path)?.filter(|item| !internal.is_detail(item, &exported));
            lines.extend(family.map(ToString::to_string));
        }
    }
    // The prelude repeats whole items, of which only the names are news.
    let is_repeat = |line: &str| {
        let subject = line.split("usm::prelude::").nth(1).unwrap_or_default();
        subject.split([' ', '(']).next().is_some_and(|path| path.contains("::"))
    };
    let is_promised = |line: &&String| {
        !is_repeat(line)
            && !line.contains(" !core::")
            // A trait that is imported without a name is listed again under that path.
            && !["::_::", "::_: ", "::_<"].iter().any(|path| line.contains(path))
            && !UNSTABLE.iter().any(|name| line.contains(name))
    };
    for line in BTreeSet::from_iter(lines.iter().filter(is_promised).map(|line| shorten(line))) {
        println!("{line}");
    }
    Ok(())
}
