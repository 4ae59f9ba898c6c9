//! What is in scope, and what the borrow checker allows to be done with it.

use crate::program::Generator;
use crate::types::Ty;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Access {
    None,
    Read,
    Write,
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub(crate) name: String,
    /// For a reference, the type of its target.
    pub(crate) ty: Ty,
    pub(crate) access: Access,
    pub(crate) is_reference: bool,
}

impl Variable {
    pub(crate) fn value(name: &str, ty: Ty, access: Access) -> Self {
        Self { name: name.into(), ty, access, is_reference: false }
    }

    pub(crate) fn reference(name: &str, ty: Ty, access: Access) -> Self {
        Self { name: name.into(), ty, access, is_reference: true }
    }

    pub(crate) fn text(&self) -> String {
        if self.is_reference { format!("(*{})", self.name) } else { self.name.clone() }
    }
}

/// Where a jump can go.
#[derive(Clone)]
pub(crate) struct Exit {
    /// Such as `return` or `continue 'label1`.
    pub(crate) jump: String,
    pub(crate) value: Option<Ty>,
}

#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub(crate) variables: Vec<Variable>,
    pub(crate) exits: Vec<Exit>,
    /// Whether this is the kernel's own body, which sees all of its parameters.
    pub(crate) in_kernel: bool,
    /// Whether the sub-groups of a work-group may have gone different ways.
    pub(crate) is_split: bool,
}

/// A variable, or a part of one.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) variable: usize,
    pub(crate) text: String,
    pub(crate) ty: Ty,
}

impl Scope {
    /// Whether a variable allows `access`, and is not shadowed.
    pub(crate) fn allows(&self, index: usize, access: Access) -> bool {
        let (variable, later) = (&self.variables[index], &self.variables[index + 1..]);
        variable.access >= access && later.iter().all(|other| other.name != variable.name)
    }

    pub(crate) fn returns_option(&self) -> bool {
        let exit = self.exits.iter().find(|exit| exit.jump == "return");
        matches!(exit, Some(Exit { value: Some(Ty::Option(_)), .. }))
    }

    /// Forbids writes to every variable so far.
    pub(crate) fn freeze(&mut self) {
        for variable in self.variables.iter_mut().filter(|v| v.access == Access::Write) {
            variable.access = Access::Read;
        }
    }
}

fn contains(ty: &Ty, wanted: &dyn Fn(&Ty) -> bool) -> bool {
    wanted(ty) || ty.parts().iter().any(|(_, part)| contains(part, wanted))
}

impl Generator {
    /// A place of a `wanted` type, if there is one. Recent variables are the likeliest.
    pub(crate) fn place(&mut self, access: Access, wanted: &dyn Fn(&Ty) -> bool) -> Option<Place> {
        let variables = &self.scope.variables;
        let fitting: Vec<_> = (0..variables.len())
            .filter(|&index| self.scope.allows(index, access))
            .filter(|&index| contains(&variables[index].ty, wanted))
            .collect();
        let variable = self.rng.choice(&fitting).max(self.rng.choice(&fitting)).copied()?;
        let (mut text, mut ty) = (variables[variable].text(), variables[variable].ty.clone());
        loop {
            let parts: Vec<_> =
                ty.parts().into_iter().filter(|(_, part)| contains(part, wanted)).collect();
            if wanted(&ty) && (parts.is_empty() || self.chance(50)) {
                return Some(Place { variable, text, ty });
            }
            let (mut selector, part) = self.pick(&parts);
            if selector.starts_with('[') && self.fuel > 0 && self.chance(25) {
                let len = if self.dares() { "6".into() } else { format!("{text}.len()") };
                selector = format!("[{} % {len}]", self.fill_surely("$Freeze$usize", &ty));
            }
            (text, ty) = (text + &selector, part);
        }
    }
}
