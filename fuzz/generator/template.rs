//! Fills the holes of a rule, from left to right.
//!
//! A type is written as its name or as a letter, which means the same type throughout a rule:
//!
//! | Letter | Type |
//! |---|---|
//! | `T` | the one that the rule is asked for |
//! | `H` | what `T` holds |
//! | `S`, `U` | the signed and the unsigned integer as wide as `T` |
//! | `I`, `F`, `N`, `A` | some integer, float, number, and type of any sort |
//! | `E` | the element of `$Sequence` or `$SequenceMut` |
//! | `O`, `M`, `V` | `Option<T>`, `Option<A>`, and a vector of `T` |
//!
//! `$T` is an expression of a type and `#T` is its name. `@T` is a new variable in a pattern, as
//! are `@mutT`, `@refT` (a `&T`), `@outT` (a `&mut T`) and `@sliceE`. Variables and labels come into
//! scope in the next block. [`Generator::hole`] has the other holes.

use std::collections::HashMap;

use crate::program::Generator;
use crate::scope::{Access, Exit, Place, Variable};
use crate::types::Ty;

/// What the holes of one rule share.
#[derive(Default)]
struct Shared {
    letters: HashMap<String, Ty>,
    sequence: Option<Place>,
    name: String,
    variables: Vec<Variable>,
    exits: Vec<Exit>,
}

impl Generator {
    /// Returns `None` if the rule needs something that is not in scope.
    pub(crate) fn fill(&mut self, rule: &str, ty: &Ty) -> Option<String> {
        let (scope, fuel, items) = (self.scope.clone(), self.fuel, self.items.len());
        let mut shared = Shared { name: self.fresh("n"), ..Shared::default() };
        shared.letters.insert("T".into(), ty.clone());
        let text = self.fill_holes(rule, &mut shared);
        // This ends the rule's borrows.
        self.scope = scope;
        if text.is_some() {
            self.scope.variables.extend(shared.variables);
        } else {
            self.fuel = fuel;
            self.items.truncate(items);
        }
        text
    }

    pub(crate) fn fill_surely(&mut self, rule: &str, ty: &Ty) -> String {
        self.fill(rule, ty).expect("the rule needs nothing to be in scope")
    }

    fn fill_holes(&mut self, mut rule: &str, shared: &mut Shared) -> Option<String> {
        if rule.contains("$Sequence") {
            let access = if rule.contains("$SequenceMut") { Access::Write } else { Access::Read };
            let is_sequence = |ty: &Ty| matches!(ty, Ty::Array(..) | Ty::Slice(_, 2..));
            let sequence = self.place(access, &is_sequence)?;
            shared.letters.insert("E".into(), sequence.ty.parts().remove(0).1);
            shared.sequence = Some(sequence);
        }
        let mut text = String::new();
        while let Some(start) = rule.find(['$', '#', '@']) {
            let rest = &rule[start + 1..];
            let end = rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len());
            text += &rule[..start];
            text += &match (&rule[start..=start], &rest[..end]) {
                (sigil, "") => sigil.into(),
                ("$", word) => self.hole(word, shared)?,
                ("#", word) => self.letter(word, shared).to_string(),
                (_, word) => self.binding(word, shared),
            };
            rule = &rest[end..];
        }
        Some(text + rule)
    }

    fn letter(&mut self, word: &str, shared: &mut Shared) -> Ty {
        if let Some(ty) = shared.letters.get(word) {
            return ty.clone();
        }
        let ty = match (word, shared.letters["T"].clone()) {
            ("H", Ty::Option(held) | Ty::Array(held, _) | Ty::Vector(held, _)) => *held,
            ("S", ty) => ty.integer('i'),
            ("U", ty) => ty.integer('u'),
            ("I", _) => self.number_type(|ty| matches!(ty, Ty::Int(_))),
            ("F", _) => self.number_type(|ty| matches!(ty, Ty::Float(_))),
            ("N", _) => self.number_type(|_| true),
            ("A", _) => self.any_type(1),
            ("O", ty) => Ty::Option(ty.into()),
            ("M", _) => Ty::Option(self.letter("A", shared).into()),
            ("V", ty) => Ty::Vector(ty.into(), self.rng.usize(2..=4)),
            _ => Ty::named(word),
        };
        shared.letters.insert(word.into(), ty.clone());
        ty
    }

    fn binding(&mut self, word: &str, shared: &mut Shared) -> String {
        let name = self.fresh("v");
        let kind = ["mut", "ref", "out", "slice"].into_iter().find(|kind| word.starts_with(kind));
        let ty = self.letter(&word[kind.map_or(0, str::len)..], shared);
        shared.variables.push(match kind {
            None => Variable::value(&name, ty, Access::Read),
            Some("mut") => Variable::value(&name, ty, Access::Write),
            Some("ref") => Variable::reference(&name, ty, Access::Read),
            Some("out") => Variable::reference(&name, ty, Access::Write),
            _ => Variable::reference(&name, Ty::Slice(ty.into(), 1), Access::Read),
        });
        if kind == Some("mut") { format!("mut {name}") } else { name }
    }

    fn hole(&mut self, word: &str, shared: &mut Shared) -> Option<String> {
        let ty = shared.letters["T"].clone();
        Some(match word {
            // These write nothing.
            "Freeze" => {
                self.scope.freeze();
                String::new()
            }
            "InKernel" => self.scope.in_kernel.then(String::new)?,
            "Whole" => (!self.scope.is_split).then(String::new)?,
            // The host and the oracle could not tell that members reach a barrier by different calls.
            "Agreed" => (!self.may_diverge).then(String::new)?,
            "Split" => {
                self.scope.is_split = true;
                String::new()
            }
            "IsData" => ty.is_data().then(String::new)?,

            // Blocks and control flow.
            "Block" => self.block(shared, false, None),
            "Value" => self.block(shared, false, Some(&ty)),
            "Closure" => self.closure(shared, Some(ty)),
            "Test" => self.closure(shared, Some(Ty::Bool)),
            "Procedure" => self.closure(shared, None),
            "Together" => self.block(shared, true, None),
            "Guard" => {
                let outer = self.scope.clone();
                self.scope.variables.extend(shared.variables.clone());
                let guard = self.fill_surely("$Freeze$bool", &ty);
                self.scope = outer;
                guard
            }
            "Loop" | "ValueLoop" | "Label" => {
                let label = format!("'{}", shared.name);
                let value = (word != "Loop").then_some(ty);
                shared.exits.push(Exit { jump: format!("break {label}"), value });
                if word != "Label" {
                    shared.exits.push(Exit { jump: format!("continue {label}"), value: None });
                }
                format!("{label}:")
            }
            "Jump" => self.jump()?,
            "Try" => self.scope.returns_option().then(|| "?".into())?,

            // Names. No other rule can touch the variable `$Name`, so it can count rounds.
            "Name" => shared.name.clone(),
            "Again" => shared.variables.last()?.name.clone(),

            // Places, and the borrows that last for the rest of the rule.
            "Place" => self.place(Access::Write, &|other| *other == ty)?.text,
            "Borrow" => {
                let place = self.place(Access::Write, &|other| *other == ty)?;
                self.scope.variables[place.variable].access = Access::None;
                format!("&mut {}", place.text)
            }
            "Sequence" | "SequenceMut" => {
                let place = shared.sequence.clone()?;
                self.scope.variables[place.variable].access =
                    if word == "Sequence" { Access::Read } else { Access::None };
                place.text
            }

            // Values.
            "Call" => self.call(&ty),
            "Method" => self.method_call(&ty),
            "Macro" => self.macro_call(&ty),
            "CallOption" => self.call(&Ty::Option(ty.into())),
            "Small" => self.rng.u8(1..100).to_string(),
            "Parts" => self.parts(&ty),
            "Len" => ty.parts().len().to_string(),
            "Divisor" => self.divisor(&ty),
            "Constant" => self.constant("CONSTANT_", &ty),
            "Table" => self.constant("TABLE_", &Ty::Array(ty.into(), 9)),
            "Pattern" => {
                let ty = self.letter("I", shared);
                self.integer_pattern(&ty)
            }
            "Combine" => {
                format!("Combine::{}", self.pick(&["Add", "Mul", "Min", "Max", "And", "Or", "Xor"]))
            }

            // Who is together here, any team of those, and a number below 4 that they all have.
            "Own" | "Team" if self.scope.is_split => "item.sub_group()".into(),
            "Own" => "item".into(),
            "Team" => self.pick(&["item", "item.sub_group()"]).into(),
            "Same" => {
                let (group, sub_group) =
                    ("item.global_id()[0] / GROUP", "item.global_id()[0] % GROUP / 32");
                match (self.scope.is_split, self.chance(50)) {
                    (false, false) => format!("({group})"),
                    (false, true) => format!("(common[{group}] as usize % 4)"),
                    (true, false) => format!("(({group} + id / 32) % 4)"),
                    (true, true) => format!("(common[{sub_group}] as usize % 4)"),
                }
            }

            "Compare" => self.pick(&["==", "!=", "<", "<=", ">", ">="]).into(),
            "Primitive" => {
                let ty = self.number_type(|ty| *ty != Ty::Float("f16"));
                self.expression(&ty)
            }
            _ => {
                let ty = self.letter(word, shared);
                self.expression(&ty)
            }
        })
    }

    /// What follows the parameters of a closure. Only `return` leaves it.
    fn closure(&mut self, shared: &mut Shared, result: Option<Ty>) -> String {
        let own = vec![Exit { jump: "return".into(), value: result.clone() }];
        let outer = std::mem::replace(&mut self.scope.exits, own);
        let body = self.block(shared, false, result.as_ref());
        self.scope.exits = outer;
        result.map_or(String::new(), |ty| format!("-> {ty} ")) + &body
    }

    fn block(&mut self, shared: &mut Shared, together: bool, result: Option<&Ty>) -> String {
        let exits = self.scope.exits.len();
        self.scope.exits.append(&mut shared.exits);
        let body = self.body(std::mem::take(&mut shared.variables), together, result);
        self.scope.exits.truncate(exits);
        format!("{{\n{body}}}")
    }
}
