//! Local memory and barriers.
//!
//! `l` is the work-item's place in its group of `size`. Whatever is inside a tile is written before
//! it is read, and no index depends on what a tile holds.

use super::accesses::{made, value};
use super::writer::Writer;

/// Passes over a tile of `size`. With `$X` as 1 and not 0, each goes outside the tile.
const TREES: &[&str] = &[
    "for level in 0..size.ilog2() {\nlet d = size >> (level + 1);\n\
     if l < d + $X { tile[$(l)].set(tile[$(l)].get() * 3 + tile[$(l + d)].get()); }\n$B}",
    "let mut d = size / 2;\nwhile d > 0 {\n\
     if l < d + $X { tile[$(l)].set(tile[$(l)].get() * 3 + tile[$(l + d)].get()); }\n$Bd /= 2;\n}",
    "let mut d = 1$T;\nwhile d < size {\nlet e = 2 * d * l;\n\
     if e < size + $X { tile[$(e)].set(tile[$(e)].get() * 3 + tile[$(e + d)].get()); }\n$Bd *= 2;\n}",
    "for level in 0..size.ilog2() {\nlet d = 1$T << level;\n\
     let e = if l + $X >= d { tile[$(l - d)].get() } else { 0 };\n$B\
     tile[$(l)].set(tile[$(l)].get() * 3 + e);\n$B}",
    "for level in 0..size.ilog2() + $X {\nlet e = tile[$(l ^ (1 << level))].get();\n$B\
     tile[$(l)].set(tile[$(l)].get() * 3 + e);\n$B}",
];

/// Loops of at most three rounds, with a counter `r` that the whole group shares, around a body `#`.
const ROUNDS: &[&str] = &[
    "for r in 0..2$T {\n#}\n",
    "for r in 0..n.min(3) {\n#}\n",
    "{ let mut r = 0$T;\nwhile r < 3 {\nr += 1;\n#} }\n",
    "{ let mut r = 0$T;\nloop {\n$Br += 1;\nif r > 2 { break; }\n#} }\n",
];

/// Each work-item writes only its own place. A driver may merge the stores, as they are all alike.
const STEPS: &[&str] = &[
    "$B",
    "$B",
    "tile[$(l)].set(tile[$(l)].get() * 5 + 1);\n",
    "if l <= r { tile[$(l)].set(tile[$(l)].get() * 3 + 2); }\n",
    "if l <= r { tile[$(l)].set(tile[$(l)].get() * 3 + 2); }\n",
    "if h & 2 == 0 { tile[$(l)].set(tile[$(l)].get() + h); } else { h = h * 7 + 1; }\n",
    "if l > r { h += tile[$(l)].get(); }\n",
];

impl Writer {
    /// The statements from the declaration of a tile to its last use.
    pub(super) fn tiled(&mut self, [rows, columns]: [usize; 2]) -> String {
        let size = rows * columns;
        let rule = match self.rng.u8(..14) {
            0..4 if rows > 1 => self.square(rows, columns),
            0..3 => self.tree(size),
            3 | 4 => self.staged(size),
            5 | 6 => self.wide(size),
            7 => self.halo(size),
            8 | 10..14 => self.steered(size),
            _ => self.given(),
        };
        self.fill(&rule.replace("$B", "item.barrier().await;\n"), "") + "\n"
    }

    /// Declares a tile of `len`, or now and then of one less.
    fn tile(&mut self, ty: &str, len: usize) -> String {
        format!("let tile = local![{ty}; {}];\n", len - usize::from(self.chance(6)))
    }

    fn inside(&mut self, len: usize) -> String {
        let subject = self.short_index();
        self.within(&subject, len)
    }

    fn tree(&mut self, size: usize) -> String {
        let passes = self.rule(TREES);
        // An argument may be longer than what is written, so nothing may read past that.
        let (tile, excess, last) = match self.chance(30) {
            true => (String::new(), "", "size - 1 - l".into()),
            false => {
                let excess = if self.chance(10) { " + 1" } else { "" };
                (self.tile("u32", size), excess, self.inside(size))
            }
        };
        let passes = passes.replace(" + $X", excess);
        format!("{tile}tile[$(l)].set(h);\n$B{passes}\nh += tile[0].get() + tile[$({last})].get();")
    }

    /// Barriers anywhere among branches and loops, which a driver for the CPU has to cut apart.
    fn steered(&mut self, size: usize) -> String {
        let body = self.steps(2);
        format!(
            "let tile = local![u32; {size}];\ntile[$(l)].set(h);\n{}{}$B\
             h += tile[0].get() + tile[$(size - 1 - l)].get();",
            self.pick(&["", "$B"]),
            self.pick(ROUNDS).replace('#', &body),
        )
    }

    /// Statements inside one of [`ROUNDS`].
    fn steps(&mut self, depth: u8) -> String {
        let mut text = String::new();
        for _ in 0..self.rng.u8(1..4) {
            // The last two are the same throughout a group, which the compiler cannot prove.
            let test = self.pick(&[
                "r == 1",
                "r < n",
                "n & 1 == 0",
                "(x - lx) % 3 == r",
                "(x - lx) % 3 > 0",
            ]);
            text += &match self.rng.u8(..10) {
                0 if depth > 0 => self.pick(ROUNDS).replace('#', &self.steps(depth - 1)),
                1 if depth > 0 => format!("if {test} {{\n{}}}\n", self.steps(depth - 1)),
                2 if depth > 0 => {
                    let [then, otherwise] = [(); 2].map(|()| self.steps(depth - 1));
                    format!("if {test} {{\n{then}}} else {{\n{otherwise}}}\n")
                }
                3 => format!("if {test} {{ {}; }}\n", self.pick(&["break", "continue"])),
                _ => self.pick(STEPS).into(),
            };
        }
        text
    }

    /// A tile that is loaded again in each round, as in a product of matrices.
    fn staged(&mut self, size: usize) -> String {
        let from = self.pick(&[
            "a[$(round * size + l)]",
            "a[$(x * n + round)]",
            "a[$((round * size + l).min(n * m))]",
            "a[$(round * width + x + s - t)]",
        ]);
        let at = self.pick(&["e", "size - 1 - e", "(e + l) % size", "e ^ l", "e + l / m"]);
        format!(
            "{}for round in 0..n {{\ntile[$(l)].set(h + {});\n$B\
             for e in 0..size {{ h = h * 31 + tile[$({at})].get(); }}\n$B}}",
            self.tile("u32", size),
            value(self.elements.a, from),
        )
    }

    /// A tile whose accesses may be merged.
    fn wide(&mut self, size: usize) -> String {
        let (ty, at) =
            (self.pick(&["u32", "u32", "u8", "Vec4<u32>", "Vec4<u8>"]), self.inside(size));
        let (element, read) = (made(ty), |at: &str| value(ty, &format!("tile[$({at})].get()")));
        if ty.starts_with("Vec4") {
            let tile = self.tile(ty, size);
            return format!("{tile}tile[$(l)].set({element});\n$Bh += {};", read(&at));
        }
        format!(
            "{}for e in 0..4$T {{ h *= 5; tile[$(4 * l + e)].set({element}); }}\n$B\
             let first: $T = {at};\nfor e in 0..4$T {{ h = h * 31 + {}; }}",
            self.tile(ty, 4 * size),
            read(self.pick(&[
                "4 * first + e",
                "4 * first + e",
                "3 * first + e",
                "first + e * size"
            ])),
        )
    }

    fn halo(&mut self, size: usize) -> String {
        let last = self.pick(&["3$T", "3$T", "n"]);
        format!(
            "{}tile[$(l + 1)].set(h);\nif l == 0 {{ tile[0].set(1); }}\n\
             if l == size - 1 {{ tile[$(l + 2)].set(2); }}\n$B\
             for e in 0..{last} {{ h = h * 31 + tile[$(l + e)].get(); }}",
            self.tile("u32", size + 2),
        )
    }

    fn square(&mut self, rows: usize, columns: usize) -> String {
        let (row, column) = (self.inside(rows), self.inside(columns));
        let tile = self.tile(&format!("[u32; {columns}]"), rows);
        format!("{tile}tile[$(ly)][$(lx)].set(h);\n$Bh += tile[$({row})][$({column})].get();")
    }

    /// A tile that is an argument, and so is fitted to its index.
    fn given(&mut self) -> String {
        format!(
            "for e in ($(l)..tile.len()).step_by($(size)) {{ tile[e].set(h + e as u32); }}\n$B\
             h += tile[$({})].get();",
            self.index()
        )
    }
}
