//! Statements and blocks. Every variable is added to the hash when its scope ends.

use crate::grammar::{effects, idioms};
use crate::program::Generator;
use crate::scope::{Access, Variable};
use crate::types::Ty;

/// The statements that add the value at `place` to the hash.
fn note(place: &str, ty: &Ty) -> String {
    match ty {
        Ty::Bool => format!("note(hash, {place} as u8);\n"),
        Ty::Int(_) => format!("note(hash, {place});\n"),
        Ty::Float(name) => format!("note_{name}(hash, {place});\n"),
        Ty::Option(held) => format!("if let Some(held) = {place} {{\n{}}}\n", note("held", held)),
        Ty::Array(element, 3..) | Ty::Slice(element, _) => {
            format!("for &each in &{place} {{\n{}}}\n", note("each", element))
        }
        _ => ty.parts().iter().map(|(part, ty)| note(&format!("{place}{part}"), ty)).collect(),
    }
}

impl Generator {
    /// The inside of a block that starts with `bound` in scope, and ends in a value of `result`.
    /// It has operations of the whole work-group if `together`.
    pub(crate) fn body(
        &mut self,
        bound: Vec<Variable>,
        together: bool,
        result: Option<&Ty>,
    ) -> String {
        let (first, mut text) = (self.scope.variables.len(), String::new());
        self.scope.variables.extend(bound);
        let for_result = if result.is_some() { self.fuel.max(0) / 2 } else { 0 };
        self.fuel -= for_result;
        while self.fuel > 0 || result.is_none() && text.is_empty() {
            let kept = self.fuel - self.rng.i32(2..9).min(self.fuel);
            self.fuel -= kept + 1;
            let together = together && (text.is_empty() || self.chance(50));
            text += &self.statement(together);
            text += "\n";
            self.fuel += kept;
        }
        for index in first..self.scope.variables.len() {
            if self.scope.allows(index, Access::Read) {
                let variable = &self.scope.variables[index];
                text += &note(&variable.text(), &variable.ty);
            }
        }
        self.fuel += for_result;
        if let Some(result) = result {
            // Without the parentheses, a tail that starts with a block would end at its brace.
            text += &format!("({})\n", self.expression(result));
        }
        self.scope.variables.truncate(first);
        text
    }

    fn statement(&mut self, together: bool) -> String {
        loop {
            let mut ty = self.any_type(2);
            let rules = match self.rng.u8(..100) {
                ..20 if together && self.may_diverge && self.fuel >= 0 => effects::DIVERGENT,
                ..50 if together && self.fuel >= 0 => effects::STEERED,
                _ if together => effects::TOGETHER,
                ..40 if self.scope.returns_option() => effects::JUMPS,
                ..8 if self.dares() => effects::FAULTS,
                ..20 => return self.declaration(ty),
                20..30 => effects::DECLARATIONS,
                30..52 => {
                    ty = self.writable_type().unwrap_or(ty);
                    match ty {
                        _ if self.chance(35) => effects::ASSIGNMENTS,
                        Ty::Int(_) => effects::INTEGER_ASSIGNMENTS,
                        Ty::Float(_) | Ty::Vector(..) | Ty::Fixed => effects::SUM_ASSIGNMENTS,
                        _ => effects::ASSIGNMENTS,
                    }
                }
                52..64 if self.scope.exits.len() > 1 || self.chance(30) => effects::JUMPS,
                52..68 => effects::OTHERS,
                _ if self.fuel <= 0 => continue,
                _ if self.chance(25) => idioms::STATEMENTS,
                68..78 => effects::BRANCHES,
                78..88 => effects::COUNTED_LOOPS,
                _ => effects::SEQUENCES,
            };
            let rule = self.pick(rules);
            if let Some(text) = self.fill(rule, &ty) {
                return text;
            }
        }
    }

    fn writable_type(&mut self) -> Option<Ty> {
        let fuel = std::mem::take(&mut self.fuel);
        let place = self.place(Access::Write, &|ty| !matches!(ty, Ty::Slice(..)));
        self.fuel = fuel;
        place.map(|place| place.ty)
    }

    /// A `let`, which sometimes shadows a variable.
    fn declaration(&mut self, ty: Ty) -> String {
        let (mut name, mut before) = (self.fresh("v"), String::new());
        let index = self.rng.usize(..self.scope.variables.len());
        let old = self.scope.variables[index].clone();
        if old.name.starts_with('v') && self.scope.allows(index, Access::Read) {
            before = note(&old.text(), &old.ty);
            name = old.name;
        }
        let (access, keyword) = self.pick(&[(Access::Read, "let"), (Access::Write, "let mut")]);
        let text = format!("{before}{keyword} {name}: {ty} = {};", self.expression(&ty));
        self.scope.variables.push(Variable::value(&name, ty, access));
        text
    }

    pub(crate) fn jump(&mut self) -> Option<String> {
        let exit = self.rng.choice(&self.scope.exits)?.clone();
        Some(match &exit.value {
            Some(ty) => format!("{} {}", exit.jump, self.expression(ty)),
            None => exit.jump,
        })
    }
}
