//! Which lines that are gone from the API the changelog accounts for.

/// The words that can come before the path that a line is about.
const KEYWORDS: [&str; 13] = [
    "unsafe", "async", "const", "impl", "fn", "struct", "enum", "trait", "type", "use", "mod",
    "macro", "proc",
];

/// A line without its generic parameters and arguments.
fn without_generics(line: &str) -> String {
    let mut depth = 0;
    let is_outside = |&c: &char| {
        let outside = depth == 0 && c != '<';
        depth += i32::from(c == '<') - i32::from(c == '>');
        outside
    };
    line.replace("->", "").chars().filter(is_outside).collect()
}

/// The path that a line is about, and for the `impl` of a trait, that trait.
fn subject(line: &str) -> (String, Option<String>) {
    let line = without_generics(line);
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let after_attributes = line.split("pub ").nth(1).unwrap_or(&line);
    let words = after_attributes.split(|c| !is_in_path(c)).map(|word| word.trim_end_matches(':'));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty() && !KEYWORDS.contains(word)));
    match words[..] {
        [implemented, "for", ty, ..] => (ty.into(), Some(implemented.into())),
        _ => (words.first().copied().unwrap_or_default().into(), None),
    }
}

/// The lines of `gone` that the newest section of `changelog` does not name in backticks. It names a
/// trait's implementation as `Trait for Type`. A type that is gone takes its members with it.
pub(crate) fn unnamed<'a>(gone: &'a str, changelog: &str) -> Vec<&'a str> {
    let newest = changelog.split("\n## ").nth(1).unwrap_or_default();
    let names = Vec::from_iter(newest.split('`').skip(1).step_by(2));
    let ends_in = |path: &str, name: &str| path == name || path.ends_with(&format!("::{name}"));
    let lines = Vec::from_iter(gone.lines().filter(|line| !line.is_empty()));
    let declared = lines.iter().filter(|line| line.contains("pub ")).map(|line| subject(line).0);
    let named =
        Vec::from_iter(declared.filter(|path| names.iter().any(|name| ends_in(path, name))));
    let is_named = |line: &&str| {
        let (path, implemented) = subject(line);
        let mut implementations = names.iter().filter_map(|name| name.split_once(" for "));
        named.iter().any(|own| path == *own || path.starts_with(&format!("{own}::")))
            || implemented.is_some_and(|own| {
                implementations.any(|(name, ty)| ends_in(&own, name) && ends_in(&path, ty))
            })
    };
    lines.into_iter().filter(|line| !is_named(line)).collect()
}

#[cfg(test)]
mod tests {
    use super::unnamed;

    const GONE: [&str; 5] = [
        "pub fn usm::Vec3<T>::cross(self, other: Self) -> Self",
        "#[repr(C)] pub struct usm::Vec4<T>",
        "pub usm::Vec4::w: T",
        "impl<T: Number> Mul for usm::Vec4<T>",
        "impl Send for usm::Queue",
    ];

    fn left(entry: &str) -> Vec<usize> {
        let changelog = format!("# Changelog\n\n## Unreleased\n\n{entry}\n\n## 0.1.0\n\n`Vec4`");
        let gone = GONE.join("\n");
        let left = unnamed(&gone, &changelog);
        (0..GONE.len()).filter(|&index| left.contains(&GONE[index])).collect()
    }

    #[test]
    fn only_what_the_newest_section_names_may_go() {
        assert_eq!(left("`Vec3::cross` is gone."), [1, 2, 3, 4]);
        assert_eq!(left("`Vec4` and `Send for Queue` are gone."), [0]);
        assert_eq!(left("`Vec3`, `Queue` and `Send` are mentioned, as is cross."), [0, 1, 2, 3, 4]);
    }
}
