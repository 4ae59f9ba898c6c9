//! Follows the tutorial as its reader would. The build script and the test both include this file.
//!
//! | A block of | Is |
//! |---|---|
//! | `rust` | added to the program. A new `main` replaces the old one. |
//! | `diff` | a line of the program to replace, and what replaces it |
//! | `console` | commands, each after `$ `, with what they print |

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

/// A state of the reader's program, and the text of all `console` blocks that run it.
pub(crate) struct Stage {
    pub(crate) program: String,
    pub(crate) console: String,
}

pub(crate) fn stages() -> Vec<Stage> {
    let (mut items, mut main, mut stages) = (String::new(), "", Vec::<Stage>::new());
    for block in TUTORIAL.split("```").skip(1).step_by(2) {
        match block.split_once('\n').expect("a block starts with its language") {
            ("rust", code) if code.starts_with("fn main") => main = code,
            ("rust", code) => items += code,
            ("diff", lines) => {
                let lines = lines.strip_prefix('-').and_then(|lines| lines.split_once("\n+"));
                let (old, new) = lines.expect("a diff replaces one line");
                assert_eq!(items.matches(old).count(), 1, "`{old}` is to stand once");
                items = items.replace(old, new.trim_end());
            }
            ("console", text) => {
                let program = format!("{items}pub(crate) {main}");
                match stages.last_mut() {
                    Some(last) if last.program == program => last.console += text,
                    _ => stages.push(Stage { program, console: text.into() }),
                }
            }
            ("sh", _) => {}
            (language, _) => panic!("nothing would test a block of `{language}`"),
        }
    }
    stages
}
