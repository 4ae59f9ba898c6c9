//! The state of writing one index kernel, and the holes of its rules.
//!
//! All of a kernel's variables have one integer type. A hole has one value throughout a rule.
//!
//! | Hole | Becomes |
//! |---|---|
//! | `$T` | that type |
//! | `$v` | the rule's subject |
//! | `$u` | any variable |
//! | `$n`, `$m` | counts: arguments or lengths, from 0 to [`MOST_COUNT`] in every launch |
//! | `$k` | 2, 3 or 4 |
//! | `$(x)` | `x`, a `$T`, as a `usize` |
//! | `$F(x)` | `x`, a `usize`, as a `$T` |
//!
//! A rule that starts with `signed:` or `unsigned:` is only for such types. A parameter is declared
//! if the body names it: see `signature.rs`.

use fastrand::Rng;

use crate::limits::MOST_COUNT;

/// A variable or an expression, of the kernel's type.
#[derive(Clone)]
pub(super) struct Term {
    pub(super) text: String,
    /// It is from zero to this, whatever the kernel is given. Only such a term may bound a loop.
    pub(super) ceiling: Option<usize>,
    /// The end of its range, which makes a natural stride.
    pub(super) extent: Option<String>,
}

impl Term {
    pub(super) fn any(text: impl Into<String>) -> Self {
        Self { text: text.into(), ceiling: None, extent: None }
    }

    pub(super) fn up_to(text: impl Into<String>, ceiling: usize) -> Self {
        Self { ceiling: Some(ceiling), ..Self::any(text) }
    }
}

/// The type of the elements of each array that has a choice.
pub(super) struct Elements {
    pub(super) a: &'static str,
    pub(super) b: &'static str,
    pub(super) p: &'static str,
    pub(super) w: &'static str,
}

pub(super) struct Writer {
    pub(super) rng: Rng,
    pub(super) ty: &'static str,
    pub(super) elements: Elements,
    pub(super) dimensions: usize,
    /// The shape of a work-group, if the kernel takes an `NdItem`.
    pub(super) group: Option<[usize; 2]>,
    /// Whether it has barriers.
    pub(super) waits: bool,
    /// Whether its range may start anywhere, so that its ids have no ceiling.
    pub(super) starts_far: bool,
    /// Whether `p` holds the bounds of loops.
    pub(super) has_rows: bool,
    /// The variables in scope, the newest last.
    pub(super) variables: Vec<Term>,
    /// The statements that may leave the current block.
    pub(super) exits: Vec<&'static str>,
    /// How often the current block may run in one work-item.
    pub(super) rounds: usize,
    /// The constants so far.
    pub(super) items: String,
    pub(super) names: usize,
}

/// An expression, in parentheses if it is more than one operand.
pub(super) fn operand(text: &str) -> String {
    let mut depth = 0;
    let is_split = text.chars().any(|c| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        c == ' ' && depth == 0
    });
    if is_split { format!("({text})") } else { text.into() }
}

/// Replaces each `hole(x)`, the innermost first.
pub(super) fn expand(rule: &str, hole: &str, with: impl Fn(&str) -> String) -> String {
    let mut text = rule.to_string();
    while let Some(start) = text.rfind(&format!("{hole}(")) {
        let (open, mut depth) = (start + hole.len(), 0);
        let closes = |c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        };
        let close = open + text[open..].find(closes).expect("a hole is closed");
        text.replace_range(start..=close, &with(&text[open + 1..close]));
    }
    text
}

impl Writer {
    pub(super) fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// One of the rules that suit the kernel's type.
    pub(super) fn rule(&mut self, rules: &[&'static str]) -> &'static str {
        let (own, other) = match self.ty.starts_with('i') {
            true => ("signed: ", "unsigned: "),
            false => ("unsigned: ", "signed: "),
        };
        let suitable: Vec<_> = rules.iter().filter(|rule| !rule.starts_with(other)).collect();
        self.pick(&suitable).trim_start_matches(own)
    }

    pub(super) fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub(super) fn count(&mut self) -> Term {
        let rule = self.pick(&["n", "n", "n", "n", "m", "m", "m", "$F(c.len())"]);
        Term::up_to(operand(&self.fill(rule, "")), MOST_COUNT)
    }

    pub(super) fn variable(&mut self) -> Term {
        self.variables[self.rng.usize(..self.variables.len())].clone()
    }

    /// Mostly the newest variable, which the next index is sure to use.
    pub(super) fn subject(&mut self) -> Term {
        let newest = self.variables.last().expect("a kernel has an id").clone();
        if self.chance(70) { newest } else { self.variable() }
    }

    pub(super) fn fill(&mut self, rule: &str, subject: &str) -> String {
        let mut text = rule.replace("$T", self.ty).replace("$v", &operand(subject));
        for hole in ["$u", "$n", "$m", "$k"] {
            if text.contains(hole) {
                let value = match hole {
                    "$u" => self.variable().text,
                    "$k" => self.rng.u8(2..=4).to_string(),
                    _ => self.count().text,
                };
                text = text.replace(hole, &value);
            }
        }
        let cast = |x: &str, to: &str| match self.ty {
            "usize" => x.into(),
            _ => format!("{} as {to}", operand(x)),
        };
        let text = expand(&text, "$F", |x| operand(&cast(x, self.ty)));
        expand(&text, "$", |x| cast(x, "usize"))
    }

    /// Fills one of `rules`.
    pub(super) fn apply(&mut self, rules: &[&'static str], subject: &str) -> String {
        let rule = self.rule(rules);
        self.fill(rule, subject)
    }

    /// Declares a variable, and returns the statement.
    pub(super) fn declare(&mut self, value: &str) -> String {
        let name = self.fresh("v");
        self.variables.push(Term::any(&name));
        format!("let {name}: {} = {value};\n", self.ty)
    }
}
