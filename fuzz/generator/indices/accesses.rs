//! Reads and writes. All that is read goes into the hash `h`.

use super::writer::{Writer, expand};

// In these rules `$A` is the array, `$i` a variable that holds the index, and `$R(x)` the statement
// that hashes the element `x`.

/// Reads that go by the array's length, rightly or off by one.
const MEASURED: &[&str] = &[
    "if $i < $F($A.len()) { $R($A[$($i)]) }",
    "if $i <= $F($A.len()) { $R($A[$($i)]) }",
    "if $i != $F($A.len()) { $R($A[$($i)]) }",
    "if $i + 1 < $F($A.len()) { $R($A[$($i + 1)]) }",
    "if $i < $F($A.len()) { $R($A[$($i + 1)]) }",
    "if $i < $F($A.len()) - 1 { $R($A[$($i + 1)]) }",
    "if $i > 0 && $i <= $F($A.len()) { $R($A[$($i - 1)]) }",
    "if $i - $k < $F($A.len()) { $R($A[$($i - $k)]) }",
    "if $i >= $F($A.len()) || $i == $n { h += 1; } else { $R($A[$($i)]) }",
    "if $i < $F($A.len()) || $i == $n { $R($A[$($i)]) }",
    "if ($i as u32) < $A.len() as u32 { $R($A[$($i)]) }",
    "if $i < $n * $m { $R($A[$($i)]) }",
    "assert!($i < $F($A.len()));\n$R($A[$($i)])",
    "assert!($i <= $F($A.len()));\n$R($A[$($i)])",
    "$R($A[$($i.min($F($A.len()) - 1))])",
    "$R($A[$($i.min($F($A.len())))])",
    "$R($A[$($i % $F($A.len()))])",
    "$R($A[$($F($A.len()) - 1 - $i)])",
    "$R($A[$($F($A.len()) - $i - $n)])",
    "if let Some(e) = $A.get($($i)) { $R((*e)) }",
    "if let Some(e) = $A.get($($i - 1)) { $R((*e)) }",
    "if $A.get($($i)).is_some() { $R($A[$($i)]) }",
];

/// Reads through a part of the array.
const SLICED: &[&str] = &[
    "let part = &$A[$($i)..];\n$R(part[$($u)])",
    "let part = &$A[$($i)..$($i + $n)];\n$R(part[$($u % $n)])",
    "let part = &$A[$($i)..$($i + $n)];\n$R(part[$($u.min($m))])",
    "let part = &$A[..$($i + 1)];\n$R(part[part.len() - 1])",
    "let part = &$A[$($i)..=$($i + 1)];\n$R(part[$($u & 1)])",
    "let (low, high) = $A.split_at($($i));\nh += low.len() as u32;\n$R(high[0])",
    "for e in &$A[$($i)..$($i + $k)] { $R((*e)) }",
    "for e in $A[$($i)..].iter().take($k) { $R((*e)) }",
    "for (e, f) in $A[$($i)..$($i + $k)].iter().rev().zip(c) { h ^= *f; $R((*e)) }",
];

/// Reads of neighbours, which may be merged.
const NEIGHBOURS: &[&str] = &[
    "$R($A[$(4 * $i)])\n$R($A[$(4 * $i + 1)])\n$R($A[$(4 * $i + 2)])\n$R($A[$(4 * $i + 3)])",
    "$R($A[$(4 * $i + 3)])\n$R($A[$(4 * $i + 1)])\n$R($A[$(4 * $i)])\n$R($A[$(4 * $i + 2)])",
    "$R($A[$(4 * $i)])\n$R($A[$(4 * $i + 1)])\n$R($A[$(4 * $i + 2)])",
    "$R($A[$(2 * $i)])\n$R($A[$(2 * $i + 1)])",
    "$R($A[$($i)])\n$R($A[$($i + 1)])",
    "for e in 0..4$T { $R($A[$(4 * $i + e)]) }",
    "for e in 0..4$T { $R($A[$(4 * $i + e + $k)]) }",
    "for e in 0..4$T { $R($A[$($n * $i + e)]) }",
    "for e in 0..4$T { if 4 * $i + e < $F($A.len()) { $R($A[$(4 * $i + e)]) } }",
];

/// Uses of a private array `buffer` of `$L` elements, of which `$W` is one. `$E` is `$L` or one more.
const PRIVATE: &[&str] = &[
    "buffer[$($W)] += h;\nfor e in buffer { h = h * 31 + e; }",
    "for e in 0..$E$T { buffer[$(e)] = $V($A[$($i + e)]); }\nh += buffer[$($W)];",
    "for e in 1..=$E$T { buffer[$($E - e)] = $V($A[$($i * $L + e - 1)]); }\nh += buffer[$($W)];",
    "for e in 0..$E$T - 1 { buffer[$(e + 1)] = buffer[$(e)] * 3 + h; }\nh += buffer[$($W)];",
    "for e in 0..$n { buffer[$(e)] += $V($A[$($i + e)]); }\nh += buffer[$L - 1] + buffer[0];",
    "if $i < $E { buffer[$($i)] = h; }\nfor e in buffer { h = h * 31 + e; }",
];

/// Writes to `w`, where `$v` is a number that only this work-item has, and `$S(x)` sets `w[x]`.
const OWNED: &[&str] = &[
    "$S($v)",
    "$S($v + s - t)",
    "$S($F(w.len()) - 1 - $v)",
    "if $v < $F(w.len()) { h += 1; $S($v) }",
    "$S(2 * $v)\n$S(2 * $v + 1)",
    "$S(4 * $v)\n$S(4 * $v + 1)\n$S(4 * $v + 2)\n$S(4 * $v + 3)",
    "$S(4 * $v)\n$S(4 * $v + 1)\n$S(4 * $v + 3)",
    "for e in 0..4$T { $S(4 * $v + e + $n) }",
    "for e in 0..4$T { $S(4 * $v + e) }",
    "for e in 0..$n { $S($v * $n + e) }",
    "for e in 0..$n { $S(e * $N + $v) }",
];

/// An element as a `u32` that depends on all of it.
pub(super) fn value(ty: &str, element: &str) -> String {
    match ty {
        "u32" => element.into(),
        "u64" => format!("({element} >> 16) as u32"),
        _ if ty.starts_with("Vec4") => format!(
            "{{ let e = {element}; e.x as u32 + 3 * e.y as u32 + 5 * e.z as u32 + 7 * e.w as u32 }}"
        ),
        _ => format!("{element} as u32"),
    }
}

/// An element made from the hash.
pub(super) fn made(ty: &str) -> String {
    match ty {
        "u32" => "h".into(),
        "Vec4<u32>" => "Vec4::new(h, h + 1, h >> 8, !h)".into(),
        "Vec4<u8>" => "Vec4::new(h as u8, 1, (h >> 8) as u8, !h as u8)".into(),
        _ => format!("h as {ty}"),
    }
}

impl Writer {
    /// A statement or a few, with loops of up to a count's rounds.
    pub(super) fn access(&mut self) -> String {
        let rules = match self.rng.u8(..100) {
            0..38 => return self.read(),
            38..44 => return self.grid(),
            44..50 if !self.waits => return self.chunk(),
            50..58 if self.elements.w == "u32" => return self.atomic(),
            44..58 => return self.read(),
            58..74 => MEASURED,
            74..81 => SLICED,
            81..91 => NEIGHBOURS,
            _ => return self.private(),
        };
        let rule = self.rule(rules);
        self.indexed(rule)
    }

    pub(super) fn read(&mut self) -> String {
        let index = self.index();
        self.reading(&format!("$R($A[$({index})])"))
    }

    /// Fills a rule that reads `$A`, which is mostly the same array.
    fn reading(&mut self, rule: &str) -> String {
        let (array, ty) = match self.chance(88) {
            true => ("a", self.elements.a),
            false => ("b", self.elements.b),
        };
        let rule = expand(rule, "$R", |element| format!("h = h * 31 + $V({element});"));
        let rule = expand(&rule, "$V", |element| value(ty, element));
        self.fill(&rule.replace("$A", array), "") + "\n"
    }

    /// Fills a rule that has `$i` too.
    fn indexed(&mut self, rule: &str) -> String {
        let (index, name) = (self.index(), self.fresh("k"));
        format!("let {name}: {} = {index};\n", self.ty) + &self.reading(&rule.replace("$i", &name))
    }

    fn private(&mut self) -> String {
        let (len, subject) = (self.rng.usize(2..9), self.subject().text);
        let rule = format!("let mut buffer = [1u32; $L];\n{}", self.rule(PRIVATE))
            .replace("$W", &self.within(&subject, len))
            .replace("$E", &(len + usize::from(self.chance(10))).to_string())
            .replace("$L", &len.to_string());
        if rule.contains("$i") { self.indexed(&rule) } else { self.reading(&rule) }
    }

    fn grid(&mut self) -> String {
        let (row, column) = (self.variable().text, self.short_index());
        let rule = self.pick(&[
            "h = h * 31 + g[[$($Y), $($X)]];",
            "h = h * 31 + g[[$($X), $($Y + 1)]];",
            "if $Y < $F(g.shape()[0]) { h = h * 31 + g[[$($Y), $($X)]]; }",
            "h = h * 31 + g[[$($X), $($Y.min($F(g.shape()[1]) - 1))]];",
        ]);
        self.fill(&rule.replace("$Y", &row).replace("$X", &column), "") + "\n"
    }

    fn chunk(&mut self) -> String {
        let index = self.short_index();
        let rules = [
            "own[$($v)] += h;",
            "h = h * 31 + own[$($v)];\nown[0] = h;",
            "if let Some(e) = own.get_mut($($v)) { *e ^= h; h += 1; }",
            "own.swap($($v), $($u));",
            "own[$($v)..$($v + 2)].fill(h);",
            "for e in 0..4$T { own[$(4 * ($v & 3) + e)] += h; }",
        ];
        self.apply(&rules, &index) + "\n"
    }

    /// All of a kernel's atomics are additions, so their order does not show.
    fn atomic(&mut self) -> String {
        let index = self.index();
        self.apply(&["w[$($v)].fetch_add(h);", "w[$($v)].fetch_sub(h);"], &index) + "\n"
    }

    /// Writes that no other work-item makes. A kernel has one such statement, and then no atomics.
    pub(super) fn owned(&mut self) -> String {
        let (id, all) = match self.dimensions {
            1 => ("x", "width"),
            _ => ("y * width + x", "(height * width)"),
        };
        let element = made(self.elements.w);
        let rule = self.rule(OWNED).replace("$N", all);
        let rule = expand(&rule, "$S", |at| format!("h *= 5; w[$({at})].set({element});"));
        let writes = self.fill(&rule, id);
        let guard = match (self.waits, self.dimensions) {
            (false, _) => return writes + "\n",
            (true, 1) => "x < $F(item.global_size()[0])",
            (true, _) => "y < $F(item.global_size()[0]) && x < $F(item.global_size()[1])",
        };
        format!("if {} {{\n{writes}\n}}\n", self.fill(guard, ""))
    }
}
