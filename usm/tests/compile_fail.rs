//! What is unsupported or unsafe does not compile, and says so once, on the user's own line.

use std::fs;

#[test]
fn each_mistake_gives_its_message() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/compile_fail/*.rs");
    // What the macro cannot see in the spelling is caught by rustc, in more than one place.
    cases.compile_fail("tests/compile_fail/several/*.rs");
}

/// The line of the mistake is marked in each case.
#[test]
fn each_message_is_one_error_on_the_marked_line() {
    let paths = fs::read_dir("tests/compile_fail").unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect();
    assert!(cases.len() >= 25);
    for case in cases {
        let (source, messages) = (
            fs::read_to_string(&case).unwrap(),
            fs::read_to_string(case.with_extension("stderr")).unwrap(),
        );
        let line = 1 + source.lines().position(|line| line.ends_with("// here")).unwrap();
        assert_eq!(
            messages.lines().filter(|line| line.starts_with("error")).count(),
            1,
            "{case:?}"
        );
        let headline = messages.lines().next().unwrap();
        assert!(
            !headline.contains("__usm") || source.contains("__usm"),
            "{case:?} shows a generated name"
        );
        assert!(messages.lines().nth(1).unwrap().contains(&format!(".rs:{line}:")), "{case:?}");
    }
}
