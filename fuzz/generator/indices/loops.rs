//! Loops, each of which ends soon whatever is loaded and whichever check is lost.

use super::writer::{Term, Writer, operand};
use crate::limits::{MOST_COUNT, MOST_ROUNDS};

// In these rules `$j` is the counter, `$i` a second one, and `$B` the body.

/// Loops from `$A` to at most `$Z + 1`. Both have a ceiling.
const COUNTED: &[&str] = &[
    "for $j in $A..$Z {\n$B}",
    "for $j in $A..$Z {\n$B}",
    "for $j in $A..$Z {\n$B}",
    "for $j in $A..$Z {\n$B}",
    "for $j in $A..=$Z {\n$B}",
    "for $j in ($A..$Z).rev() {\n$B}",
    "for $j in ($A..=$Z).rev() {\n$B}",
    "for $j in ($A..$Z).step_by($k) {\n$B}",
    "for $j in ($A..=$Z).step_by($k) {\n$B}",
    "for $j in ($A..$Z).step_by($($n) + 1) {\n$B}",
    "for $j in ($A..$Z).rev().step_by($k) {\n$B}",
    "unsigned: for $j in ($A..$Z).step_by($k).rev() {\n$B}",
    "for $j in ($A..$Z).skip(1).take($($n)) {\n$B}",
    "for ($i, $j) in ($A..$Z).enumerate() {\nlet $i = $F($i);\n$B}",
    "for ($i, $j) in ($A..$Z).rev().enumerate() {\nlet $i = $F($i);\n$B}",
    "for ($j, $i) in ($A..$Z).zip($m..$m + $n) {\n$B}",
    "for ($j, $i) in ($A..$Z).zip((0..$n).rev()) {\n$B}",
    "let mut $j = $A;\nwhile $j < $Z {\n$B$j += 1;\n}",
    "let mut $j = $A;\nwhile $j < $Z {\n$j += 1;\n$B}",
    "let mut $j = $A;\nwhile $j <= $Z {\n$B$j += $k;\n}",
    "let mut $j = $A;\nwhile $j + $k <= $Z {\n$B$j += $k;\n}",
    "let mut $j = $A;\nwhile $j < $Z {\n$B$j += $n + 1;\n}",
    "let mut $j = 0$T;\nwhile $j != $Z {\n$B$j += 1;\n}",
    "let mut $j = $Z;\nwhile $j > $A {\n$j -= 1;\n$B}",
    "let mut $j = $Z;\nwhile $j > 0 {\n$B$j -= 1;\n}",
    "let mut $j = $Z;\nwhile $j >= $k {\n$j -= $k;\n$B}",
    "signed: let mut $j = $Z - 1;\nwhile $j >= 0 {\n$B$j -= $k;\n}",
    "let mut $j = $Z;\nwhile $j > 0 {\n$B$j /= 2;\n}",
    "let mut $j = $Z;\nwhile $j > 1 {\n$j >>= 1;\n$B}",
    "let mut $j = 1$T;\nwhile $j < $Z {\n$B$j *= 2;\n}",
    "let mut $j = 1$T;\nwhile $j <= $Z {\n$B$j <<= 1;\n}",
    "let mut $j = 0$T;\nloop {\n$Bif $j >= $Z { break; }\n$j += 1;\n}",
    "let (mut $j, mut $i) = ($A, $Z);\nwhile $j < $i {\n$i -= 1;\n$B$j += 1;\n}",
];

/// Loops of at most a count and one rounds, whose counters may be anything.
const SHORT: &[&str] = &[
    "for $j in s..s + $n {\nlet $j = $j - t;\n$B}",
    "for $j in s..=s + $n {\nlet $j = $j - t;\n$B}",
    "for $j in (s..s + $n).rev() {\nlet $j = $j % 7;\n$B}",
    "let mut $j = s;\nwhile $j < s + $n {\n$j += 1;\nlet $j = $j - t;\n$B}",
    "for $j in $v * $n..($v + 1) * $n {\n$B}",
    "for $j in $v..$v + $k {\n$B}",
    "for $j in $v..($v + $k).min($n * $m) {\n$B}",
    "signed: for $j in -1$T..=1 {\nlet $j = $v + $j + $n - 1;\n$B}",
    "signed: for $j in -$k$T..$k {\nlet $j = ($v + $j).max(0);\n$B}",
    "for ($j, e) in c.iter().enumerate() {\nlet $j = $F($j);\nh ^= *e;\n$B}",
    "for (e, $j) in c.iter().zip($v..$v + $n) {\nh ^= *e;\n$B}",
    "for $j in 0..p[$($v)] as $T & 7 {\n$B}",
];

/// Loops between the loaded `$A` and `$Z`, of at most a count's rounds.
const ROWS: &[&str] = &[
    "for $j in $A..$Z.min($A + 8) {\n$B}",
    "for $j in $A..$Z.min($A + 8) {\nlet $j = $j - t;\n$B}",
    "for $j in $A..=$Z.min($A + 7) {\n$B}",
    "for $j in ($A..$Z.min($A + 8)).rev() {\n$B}",
    "for $j in ($A..$Z).take(8) {\n$B}",
    "let mut $j = $A;\nwhile $j < $Z.min($A + 8) {\n$B$j += 1;\n}",
];

/// The same with nothing to cut them short, for bounds that are from 0 to 255.
const WHOLE_ROWS: &[&str] = &[
    "for $j in $A..$Z {\n$B}",
    "for $j in $A..$Z {\n$B}",
    "for $j in $A..=$Z {\n$B}",
    "for $j in ($A..$Z).rev() {\n$B}",
    "for $j in ($A..$Z).step_by(2) {\n$B}",
    "for $j in ($A + ($u & 1)..$Z).step_by($k) {\n$B}",
    "let mut $j = $A;\nwhile $j < $Z {\n$B$j += 1;\n}",
];

/// How a secondary counter `$v` moves in each round.
const STEPS: &[&str] = &[
    "$v += $n;",
    "$v += $n;",
    "$v += 1;",
    "$v += $k;",
    "$v += $u;",
    "$v -= 1;",
    "$v += s - t;",
    "if $u % 2 == 0 { $v += $n; }",
    "$v = ($v + $k) % $n;",
];

impl Writer {
    /// A loop around `inner`, if there are rounds to spare.
    pub(super) fn repeated(&mut self, inner: impl FnOnce(&mut Self) -> String) -> String {
        let spare = MOST_ROUNDS / self.rounds;
        if spare <= MOST_COUNT + 1 {
            return inner(self);
        }
        let mut counter = Term::any(self.fresh("j"));
        let (rule, rounds) = match self.rng.u8(..100) {
            0..15 => (self.rule(SHORT).into(), MOST_COUNT + 1),
            15..33 => self.rows(spare),
            _ => self.counted(&mut counter, spare),
        };
        let (subject, second) = (self.subject().text, self.fresh("j"));
        let rule = self.fill(&rule.replace("$j", &counter.text).replace("$i", &second), &subject);

        let (outer, exits, outer_rounds) = (self.variables.len(), self.exits.len(), self.rounds);
        self.rounds *= rounds;
        self.exits.push("break;");
        // Elsewhere `continue` would skip the counter's step.
        let outer_exits = self.exits[..exits].to_vec();
        self.exits.retain(|&exit| exit != "continue;");
        if rule.contains("for ") {
            self.exits.extend(["continue;"; 2]);
        }
        let outlives = rule.contains(&format!("mut {}", counter.text));
        self.variables.push(counter.clone());
        if rule.contains(&second) {
            self.variables.push(Term::any(second));
        }
        let (start, body, secondary) = self.with_secondary(outer, inner);
        self.variables.truncate(outer);
        (self.exits, self.rounds) = (outer_exits, outer_rounds);
        self.variables
            .extend(outlives.then_some(counter.text).into_iter().chain(secondary).map(Term::any));
        format!("{start}{}\n", rule.replace("$B", &body))
    }

    /// The statement before a loop, its body, and the secondary counter that it may have. The first
    /// `outer` variables are declared outside it.
    fn with_secondary(
        &mut self,
        outer: usize,
        inner: impl FnOnce(&mut Self) -> String,
    ) -> (String, String, Option<String>) {
        if !self.chance(22) {
            return (String::new(), inner(self), None);
        }
        let (name, from) = (self.fresh("offset"), self.variables[outer - 1].text.clone());
        let step = self.apply(STEPS, &name) + "\n";
        let start = match step.contains("-=") {
            true => self.apply(&["$v + $n", "$n * $m"], &from),
            false => self.apply(&["0", "$v", "$v", "$v * $n", "$v + s - t"], &from),
        };
        self.variables.push(Term::any(&name));
        let body = inner(self);
        let body = if self.chance(75) { body + &step } else { step + &body };
        (format!("let mut {name}: {} = {start};\n", self.ty), body, Some(name))
    }

    fn counted(&mut self, counter: &mut Term, spare: usize) -> (String, usize) {
        let (end, ceiling) = loop {
            let end = self.end();
            if let Some(ceiling) = end.ceiling.filter(|&ceiling| ceiling + 1 < spare) {
                break (operand(&end.text), ceiling);
            }
        };
        let start = match (self.rng.u8(..10), self.variable()) {
            (0, _) => self.count().text,
            (1, _) => "1$T".into(),
            (2 | 3, Term { text, ceiling: Some(_), .. }) => text,
            _ => "0$T".into(),
        };
        let rule = match self.group.is_none() && !self.starts_far && self.chance(5) {
            true => "let mut $j = x;\nwhile $j < $Z {\n$B$j += width;\n}",
            false => self.rule(COUNTED),
        };
        (counter.ceiling, counter.extent) = (Some(ceiling + 1), Some(end.clone()));
        (rule.replace("$A", &start).replace("$Z", &end), ceiling + 1)
    }

    /// Where a loop ends. It may have no ceiling.
    fn end(&mut self) -> Term {
        let constant = self.rng.usize(2..9);
        let (rule, ceiling) = match self.rng.u8(..20) {
            0..3 => return self.variable(),
            3..7 => (format!("{constant}$T"), constant),
            7 => ("$n + 1".into(), MOST_COUNT + 1),
            8 => ("$n * $m".into(), MOST_COUNT * MOST_COUNT),
            9 => ("$n.min($m + 1)".into(), MOST_COUNT),
            10 => ("$n.max(1) - 1".into(), MOST_COUNT),
            11 => ("$u & 7".into(), 7),
            _ => return self.count(),
        };
        Term::up_to(self.fill(&rule, ""), ceiling)
    }

    fn rows(&mut self, spare: usize) -> (String, usize) {
        self.has_rows = true;
        let cut = match self.elements.p {
            "u8" => Some(""),
            _ => self.chance(50).then_some(" & 255"),
        };
        let (rules, cut, rounds) = match cut.filter(|_| spare >= 256) {
            Some(cut) => (WHOLE_ROWS, cut, 256),
            None => (ROWS, "", MOST_COUNT),
        };
        let bounds = format!("(p[$($v)] as $T{cut}, p[$($v + 1)] as $T{cut})");
        let [lo, hi] = ["lo", "hi"].map(|name| self.fresh(name));
        let rule = self.rule(rules).replace("$A", &lo).replace("$Z", &hi);
        (format!("let ({lo}, {hi}) = {bounds};\n{rule}"), rounds)
    }
}
