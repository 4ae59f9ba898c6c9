//! A whole index kernel.

use fastrand::Rng;

use super::signature::{Kernel, names};
use super::writer::{Elements, Term, Writer};
use crate::limits::{MOST_COUNT, MOST_ID};

/// The kernel with this seed. One in five has barriers.
pub(crate) fn write(seed: u64) -> Kernel {
    let mut rng = Rng::with_seed(seed);
    let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
    let ty = pick(&["usize", "usize", "usize", "usize", "u32", "u32", "i32", "i32", "i64"]);
    let data = ["u32", "u32", "u32", "u32", "i32", "u8", "u16", "u64", "Vec4<u32>", "Vec4<u8>"];
    let elements = Elements {
        a: pick(&data),
        b: pick(&data),
        p: pick(&["u8", "u8", "u32", "u32", "i32", "usize", "i64", ty]),
        w: pick(&data),
    };
    let (waits, dimensions) = (seed % 5 == 4, 1 + usize::from(rng.u8(..10) < 3));
    let groups = [[[1, 4], [1, 8], [1, 16]], [[2, 4], [4, 4], [4, 2]]];
    let group = (waits || rng.u8(..8) == 0).then(|| groups[dimensions - 1][rng.usize(..3)]);
    let mut writer = Writer {
        starts_far: group.is_none() && rng.u8(..4) == 0,
        rng,
        ty,
        elements,
        dimensions,
        group,
        waits,
        has_rows: false,
        variables: Vec::new(),
        exits: Vec::new(),
        // The loop that an access may have.
        rounds: MOST_COUNT,
        items: String::new(),
        names: 0,
    };
    let body = writer.body();
    writer.kernel(&body)
}

impl Writer {
    fn body(&mut self) -> String {
        self.declare_ids();
        let sums = self.group.is_none() && self.chance(8);
        if !self.waits {
            self.exits.push("*out = h; return;");
        }
        let loops = if self.waits { self.pick(&[0, 0, 1]) } else { self.pick(&[0, 1, 1, 1, 2, 2]) };
        let mut body = self.nest(loops);
        if !self.waits && self.chance(20) {
            body += &self.access();
        }
        if let Some(group) = self.group.filter(|_| self.waits) {
            body += &self.tiled(group);
        }
        if !names(&body, "w") && self.chance(15) {
            body += &self.owned();
        }
        if sums {
            body += "total.add(h >> 8);\n";
        }
        body += if self.waits { "if let Some(out) = out { *out = h; }\n" } else { "*out = h;\n" };
        body.insert_str(0, "let mut h = x as u32 + 1;\n");
        self.position(body)
    }

    /// Accesses inside so many loops, among guards and loaded indices.
    fn nest(&mut self, loops: usize) -> String {
        let mut text = String::new();
        if self.chance(12) {
            let index = self.short_index();
            let value =
                self.apply(&["p[$($v)] as $T", "p[$($v)] as $T", "p[$($v)] as $T - t"], &index);
            text += &self.declare(&value);
        }
        let inner = |writer: &mut Self| match loops {
            0 if writer.chance(12) => writer.access() + &writer.read(),
            0 => writer.access(),
            _ => writer.repeated(|writer| writer.nest(loops - 1)),
        };
        let is_guarded = self.chance(if loops == 0 { 35 } else { 12 });
        text + &if is_guarded { self.guarded(inner) } else { inner(self) }
    }

    fn declare_ids(&mut self) {
        let ceiling = Some(MOST_ID).filter(|_| !self.starts_far);
        let ids = [("y", "height"), ("x", "width")].map(|(id, extent)| Term {
            text: id.into(),
            ceiling,
            extent: Some(extent.into()),
        });
        self.variables.extend_from_slice(&ids[2 - self.dimensions..]);
        if let Some([rows, columns]) = self.group.filter(|_| self.chance(50)) {
            let local = Term { extent: Some("size".into()), ..Term::up_to("l", rows * columns) };
            self.variables.truncate(self.dimensions - 1);
            self.variables.extend([Term::up_to("gx", MOST_ID), local]);
        }
    }

    /// Puts before a body the parts of its position that it names.
    fn position(&mut self, mut body: String) -> String {
        let far = match self.starts_far && self.chance(80) {
            true => " - t",
            false => "",
        };
        let [rows, columns] = self.group.unwrap_or([1, 1]);
        let size = match (self.chance(50), rows) {
            (true, _) => (rows * columns).to_string(),
            (false, 1) => "$F(item.local_size()[$X])".into(),
            (false, _) => "$F(item.local_size()[0] * item.local_size()[1])".into(),
        };
        let (id, all) = match self.group {
            Some(_) => ("global_id", "global_size"),
            None => ("id", "size"),
        };
        // A launch is refused if it strides by another size than that of the work-items that run.
        let extent = |axis: &str| match self.waits {
            true => format!("$F(item.group_count()[{axis}] * item.local_size()[{axis}])"),
            false => format!("$F(item.{all}()[{axis}])"),
        };
        let values = [
            ("l", if rows == 1 { "lx".into() } else { format!("ly * {columns} + lx") }),
            ("size", size),
            ("gx", "$F(item.group_id()[$X])".into()),
            ("lx", "$F(item.local_id()[$X])".into()),
            ("ly", "$F(item.local_id()[0])".into()),
            ("width", extent("$X")),
            ("height", extent("0")),
            ("x", format!("$F(item.{id}()[$X]){far}")),
            ("y", format!("$F(item.{id}()[0])")),
        ];
        for (name, value) in values {
            if names(&body, name) {
                let value = value.replace("$X", &(self.dimensions - 1).to_string());
                body.insert_str(0, &self.fill(&format!("let {name}: $T = {value};\n"), ""));
            }
        }
        body
    }
}
