//! Indices, and the guards that bound their variables.

use super::writer::{Writer, operand};

/// What may be done to a variable, and leaves it small and seldom negative.
const SHAPES: &[&str] = &[
    "$v / $k",
    "$v % $k",
    "$v / $n",
    "$v % $n",
    "($v + 1) % $n",
    "($v + $n - 1) / $n",
    "$v / $k * $k",
    "$v / $n * $m + $v % $n",
    "$v - $v % $k",
    "$v >> 1",
    "$v >> ($n & 3)",
    "$v << 1",
    "(1 as $T) << ($v & 3)",
    "$v & 7",
    "$v & 5",
    "$v & !3",
    "$v & $n",
    "$v | 1",
    "$v | $u",
    "$v ^ 1",
    "$v ^ $n",
    "$v.min($n)",
    "$v.min($u)",
    "($v + 1).min($n - 1)",
    "$v.max($n)",
    "$v.max($k) - $k",
    "$v.max($u) - $v.min($u)",
    "$v.clamp(1, $k)",
    "$v.clamp($m, $m + $n)",
    "$v.abs_diff($u) as $T",
    "$v * $u",
    "$v * ($v + 1) / 2",
    "if $v < $n { $v } else { $m }",
    "if $v > 0 { $v - 1 } else { $n }",
    "if $v + 1 == $n { 0 } else { $v + 1 }",
    "if $v >= $n { $v - $n } else { $v }",
    "if $u % 2 == 0 { $v } else { $v + $k }",
    "$v + ($v < $n) as $T",
    "$v as u8 as $T",
    "($v + 250) as u8 as $T",
    "($v - 2) as i8 as $T + 2",
    "($v as u32 * $k) as $T",
    "($v as i32 - $k).max(0) as $T",
    "($v as i64 - $u as i64).unsigned_abs() as $T",
    "p[$($v)] as $T",
    "p[$($v)] as $T % $n",
    "unsigned: $v.saturating_sub($n)",
    "unsigned: $v.div_ceil($k)",
    "unsigned: $v.next_multiple_of($k)",
    "unsigned: ($v - 1).min($n)",
    "signed: ($v - $u).abs()",
    "signed: ($v - $k).rem_euclid($n)",
    "signed: ($v - $k).clamp(0, $n)",
    "signed: ($v - $n) / 2 + 1",
    "signed: ($v - $n) % 3 + 2",
    "signed: ($v - $n) % 3 + 1",
    "signed: (($v - $n) >> 1) + 2",
    "signed: ($v - $n) & 7",
    "signed: -$v * -$k",
];

/// Uses of the offsets `s` and `t`, which some launches put near 2^31 or 2^32.
const OFFSETS: &[&str] = &[
    "$v + s",
    "$v + s + t",
    "$v + 2 * s",
    "$v + s - 1",
    "$v + s - t",
    "$v + s - t",
    "s - t + $v",
    "$v + s * $n - t * $n",
    "$v + (s - t) * $k",
    "($v + s) / 2 - t / 2",
    "(($v + s) >> 2) - (t >> 2)",
    "$v + (($v + s) >> 30)",
    "$v + ($v + s) / 0x4000_0000",
    "($v + s) / t",
    "$v * s / t",
    "$v * s % 7",
    "($v + s) % $n",
    "($v + s) % 13",
    "($v + s) % t",
    "($v + s) & 15",
    "($v + s).min(11)",
    "($v + s).max(t) - t",
    "($v + s).min(t + $n) - t",
    "if $v + s < t + $n { $v } else { 0 }",
    "if $v + s >= t { $v + s - t } else { 0 }",
    "($v + s) as u32 as $T",
    "($v + s) as i32 as $T",
    "(($v + s) as u32 - t as u32) as $T",
    "(($v + s) as i64 - t as i64) as $T",
    "($v as u64 * s as u64 >> 30) as $T + $v",
];

/// A condition, its opposite, and perhaps a value that it keeps from being negative, or nearly.
const GUARDS: &[&str] = &[
    "$v < $n; $v >= $n",
    "$v < $n; $n <= $v; $n - 1 - $v",
    "$v <= $n; $v > $n",
    "$v <= $n; $v > $n; $n - $v",
    "$v <= $n; $v > $n; $n - 1 - $v",
    "$v + 1 < $n; $v + 1 >= $n",
    "$v < $k; $v >= $k",
    "$k * $v < $n * $m; $k * $v >= $n * $m",
    "$v / 2 < $n; $v / 2 >= $n",
    "$v < $u + $n; $v >= $u + $n",
    "$v >= $u; $v < $u; $v - $u",
    "$v > 0; $v < 1; $v - 1",
    "$v != 0; $v == 0; $v - 1",
    "$v >= $n; $v < $n; $v - $n",
    "$v > $n; $v <= $n; $v - $n - 1",
    "$v + $k >= $n; $v + $k < $n; $v + $k - $n",
    "$v >= $k; $v < $k; $v - $n",
    "$v == $n; $v != $n",
    "$v != $n; $v == $n",
    "$v + 1 != $n; $v + 1 == $n; $v + 1",
    "$v == $u; $v != $u",
    "$v % $k == 0; $v % $k != 0",
    "$v > 0 && $v < $n; $v <= 0 || $v >= $n; $v - 1",
    "$v < $n && $u < $m; $v >= $n || $u >= $m",
    "$v < $n || $u < $k; $v >= $n && $u >= $k",
    "$v == 0 || $v == $n; !($v == 0 || $v == $n)",
    "(1..$n).contains(&$v); !(1..$n).contains(&$v); $v - 1",
    "(($v - 1) as u32) < $n as u32; ($v - 1) as u32 >= $n as u32; $v - 1",
    "$v + s < t + $n; $v + s >= t + $n",
    "$v + s >= t; $v + s < t; $v + s - t",
];

/// Indices below `$L`.
const WITHIN: &[&str] = &[
    "$v % $L",
    "$v % $L",
    "$L - 1 - $v % $L",
    "$v % (2 * $L) / 2",
    "$v & ($L - 1)",
    "$v.min($L - 1)",
    "$v.clamp(0, $L - 1)",
    "($v & 3) * ($L - 1) / 3",
    "($v as u8 as $T * $L) >> 8",
    "if $v < $L { $v } else { 0 }",
    "if $v >= $L { $L - 1 } else { $v }",
    "$v % $n",
    "$v.min($n)",
];

impl Writer {
    /// A variable, often reshaped.
    fn shaped(&mut self, variable: &str) -> String {
        match self.rng.u8(..100) {
            0..27 => self.apply(SHAPES, variable),
            27..30 => self.looked_up(variable),
            _ => variable.into(),
        }
    }

    fn looked_up(&mut self, variable: &str) -> String {
        let (name, len) = (self.fresh("TABLE_"), self.rng.usize(2..10));
        let ty = self.pick(&[self.ty, "u8", "i32"]);
        let entries: Vec<_> = (0..len).map(|_| self.rng.u8(..12)).collect();
        self.items += &format!("const {name}: [{ty}; {len}] = {entries:?};\n");
        let index = self.within(variable, len);
        self.fill(&format!("{name}[$({index})] as $T"), "")
    }

    /// An index made from `subject` whose greatest is `len - 1`, or now and then `len`.
    pub(super) fn within(&mut self, subject: &str, len: usize) -> String {
        let len = len + usize::from(self.chance(10));
        let rule = self.rule(WITHIN).replace("$L", &len.to_string());
        self.fill(&rule, subject)
    }

    /// An index of one variable.
    pub(super) fn short_index(&mut self) -> String {
        let subject = self.subject().text;
        let index = self.shaped(&subject);
        self.moved(index)
    }

    /// An index of the newest variable and up to two others.
    pub(super) fn index(&mut self) -> String {
        let mut variables = self.variables.clone();
        let keep = self.pick(&[1, 2, 2, 2, 3, 3]);
        while variables.len() > keep {
            variables.remove(self.rng.usize(..variables.len() - 1));
        }
        if self.chance(25) {
            variables.reverse();
        }
        let mut index = self.shaped(&variables[0].text);
        for variable in &variables[1..] {
            let next = operand(&self.shaped(&variable.text));
            let natural = variable.extent.as_deref().filter(|_| self.chance(60)).map(operand);
            index = match natural {
                Some(stride) => format!("{} * {stride} + {next}", operand(&index)),
                None => self.apply(&["$v", "$v * $n", "$k * $v"], &index) + " + " + &next,
            };
        }
        self.moved(index)
    }

    fn moved(&mut self, index: String) -> String {
        match self.rng.u8(..100) {
            // These keep all 64 bits, so the index can be out of bounds by 2^32.
            0..20 if self.ty.ends_with("64") || self.ty == "usize" => {
                self.apply(&["$v + s", "$v + s - t"], &index)
            }
            10..40 => self.apply(OFFSETS, &index),
            40..55 => self.apply(&["$v + 1", "$v + $k", "$v + $n", "$v + $n - $k"], &index),
            55..60 => self.apply(&["$n * $m - 1 - $v", "$v + $m - $n", "$k * $v"], &index),
            60..66 => self.apply(SHAPES, &index),
            _ => index,
        }
    }

    /// `inner`, where a condition holds.
    pub(super) fn guarded(&mut self, inner: impl FnOnce(&mut Self) -> String) -> String {
        let subject = self.subject().text;
        let guard = self.apply(GUARDS, &subject);
        let parts: Vec<_> = guard.split("; ").collect();
        let (holds, fails, outer) = (parts[0], parts[1], self.variables.len());
        let body = parts.get(2).map_or(String::new(), |value| self.declare(value)) + &inner(self);
        self.variables.truncate(outer);
        match self.rng.u8(..10) {
            0 if guard.contains(" < ") && !guard.contains('&') => {
                format!("assert!({holds});\n{body}")
            }
            1 => format!("if {fails} {{\nh += 1;\n}} else {{\n{body}}}\n"),
            2..6 if !self.exits.is_empty() => {
                let exit = self.pick(&self.exits.clone());
                format!("if {fails} {{ {exit} }}\n{body}")
            }
            _ => format!("if {holds} {{\n{body}}}\n"),
        }
    }
}
