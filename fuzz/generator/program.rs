//! A whole kernel.

use fastrand::Rng;

use crate::needs;
use crate::scope::{Access, Exit, Scope, Variable};
use crate::types::Ty;

/// Roughly how many operations a kernel has. Compile time grows with it.
const FUEL: i32 = 22;

/// The state of writing one kernel.
pub(crate) struct Generator {
    pub(crate) rng: Rng,
    pub(crate) scope: Scope,
    pub(crate) favourites: [Ty; 3],
    /// The constants and functions so far.
    pub(crate) items: String,
    /// How many more operations may be written here.
    pub(crate) fuel: i32,
    /// Whether divisors, indices and assertions are sometimes left unguarded.
    may_fault: bool,
    /// Whether it sometimes has a barrier that only some members reach.
    pub(crate) may_diverge: bool,
    /// Whether it keeps to integers where it has the choice.
    pub(crate) is_plain: bool,
    names: usize,
}

/// The source of the kernel with this seed. The last 50 of every 150 run on any device.
pub(crate) fn write(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    if seed % 150 < 100 {
        return attempt(rng, false);
    }
    let needs = [needs::F64, needs::EXACT_F32, needs::ATOMICS_64].concat();
    loop {
        let source = attempt(rng.fork(), true);
        if !needs::shows(&source, &needs) {
            return source;
        }
    }
}

fn attempt(mut rng: Rng, is_plain: bool) -> String {
    let (integers, floats): (Vec<_>, _) = Ty::numbers().partition(|ty| matches!(ty, Ty::Int(_)));
    let favourites = [&integers, &integers, &floats].map(|tys| tys[rng.usize(..tys.len())].clone());
    let (may_fault, waits) = (rng.u8(..8) == 0, rng.u8(..7) == 0);
    let may_diverge = waits && rng.u8(..4) == 0;
    let (scope, items) = (Scope::default(), String::new());
    let mut generator = Generator {
        rng,
        scope,
        favourites,
        items,
        fuel: FUEL,
        may_fault,
        may_diverge,
        is_plain,
        names: 0,
    };
    let kernel = generator.kernel(waits);
    indent(&(generator.items + &kernel))
}

pub(crate) fn indent(source: &str) -> String {
    let mut depth = 0;
    let line = |line: &str| {
        let margin = "    ".repeat(depth - usize::from(line.starts_with('}')));
        depth = depth + line.matches('{').count() - line.matches('}').count();
        format!("{margin}{line}\n")
    };
    source.lines().map(line).collect()
}

impl Generator {
    pub(crate) fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Whether to write something that may fault.
    pub(crate) fn dares(&mut self) -> bool {
        self.may_fault && self.chance(50)
    }

    pub(crate) fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn kernel(&mut self, waits: bool) -> String {
        let slice = |len| Ty::Slice(Ty::Int("i32").into(), len);
        self.scope.in_kernel = true;
        self.scope.variables = vec![
            Variable::reference("common", slice(4), Access::Read),
            Variable::reference("own", slice(4), Access::Write),
            Variable::value("id", Ty::Int("usize"), Access::Read),
            Variable::reference("row", Ty::Row, Access::Read),
        ];
        let (keyword, start) = if waits {
            self.fuel = FUEL * 2 / 3;
            ("async fn", "let [id] = item.local_id();\nlet tile = local![i32; GROUP];")
        } else {
            // In a kernel that waits, this would keep a work-item from the barriers.
            self.scope.exits.push(Exit { jump: "return".into(), value: None });
            ("fn", "let [id] = item.global_id();")
        };
        let body = self.body(Vec::new(), waits, None);
        format!(
            "#[kernel]\npub {keyword} random(item: NdItem, row: &Row, common: &[i32], \
             own: &mut [i32], totals: &[Cell<Totals>], hash: &mut u64) {{\n{start}\n{body}}}\n"
        )
    }
}
