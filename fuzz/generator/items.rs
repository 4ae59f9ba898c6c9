//! Random functions, methods and macros. Each is declared among the kernel's items, and then called.

use crate::program::Generator;
use crate::scope::{Access, Exit, Scope, Variable};
use crate::types::Ty;

/// Built-in methods, whose names the random ones take.
const NAMES: [&str; 10] =
    ["abs", "len", "get", "swap", "sqrt", "rev", "pow", "fill", "set", "reduce"];

/// The ways to take `self`, in the order in which rustc tries them.
const RECEIVERS: [&str; 3] = ["self", "&self", "&mut self"];

/// A function without its name: the parameters after any `self`, and the rest; and what it is given.
struct Function {
    signature: String,
    body: String,
    arguments: String,
}

impl Generator {
    fn function(&mut self, result: &Ty, own: Option<Variable>) -> Function {
        let ty = self.any_type(1);
        let (mut parameters, mut arguments) = (format!("mut given: {ty}"), self.expression(&ty));
        let mut variables = Vec::from_iter(own);
        variables.push(Variable::value("given", ty, Access::Write));
        let (access, borrow) = self.pick(&[(Access::Read, "&"), (Access::Write, "&mut ")]);
        if let Some(place) = self.place(access, &|ty| *ty != Ty::Row) {
            parameters += &format!(", lent: {borrow}{}", place.ty);
            arguments += &format!(", {borrow}{}", place.text);
            variables.push(Variable::reference("lent", place.ty, access));
        }

        let exits = vec![Exit { jump: "return".into(), value: Some(result.clone()) }];
        let caller = std::mem::replace(&mut self.scope, Scope { exits, ..Scope::default() });
        self.scope.variables.push(Variable::reference("row", Ty::Row, Access::Read));
        self.fuel = self.fuel.max(3);
        let body = format!("{{\n{}}}", self.body(variables, false, Some(result)));
        self.scope = caller;
        let signature = format!("{parameters}, row: &Row, hash: &mut u64) -> {result}");
        Function { signature, body, arguments: arguments + ", row, hash" }
    }

    /// Declares a function that returns a `result`, and returns a call of it.
    pub(crate) fn call(&mut self, result: &Ty) -> String {
        let name = self.fresh("function");
        let Function { signature, body, arguments } = self.function(result, None);
        self.items += &format!("#[function]\nfn {name}({signature} {body}\n\n");
        format!("{name}({arguments})")
    }

    /// Likewise a method of a new struct. It is inherent or a trait's, has the name of a built-in
    /// one, and comes before a rival of that name which must never run.
    pub(crate) fn method_call(&mut self, result: &Ty) -> String {
        let [owner, marked, rival] = ["Owner", "Marked", "Rival"].map(|name| self.fresh(name));
        let (name, way, is_inherent) = (self.pick(&NAMES), self.rng.usize(..3), self.chance(50));
        let held = self.number_type(|_| true);
        let value = format!("{owner}({})", self.expression(&held));
        let access = if way == 2 { Access::Write } else { Access::Read };
        let Function { signature, body, arguments } =
            self.function(result, Some(Variable::value("self.0", held.clone(), access)));
        let declared = signature.replacen("mut given", "given", 1);

        let receiver = RECEIVERS[way];
        self.items +=
            &format!("#[derive(Clone, Copy, Data)]\n#[repr(C)]\nstruct {owner}({held});\n\n");
        let of_trait = if is_inherent { String::new() } else { format!("{marked} for ") };
        if !is_inherent {
            let attribute = self.pick(&["", "#[function]\n"]);
            self.items +=
                &format!("{attribute}trait {marked} {{\nfn {name}({receiver}, {declared};\n}}\n\n");
        }
        self.items += &format!(
            "#[function]\nimpl {of_trait}{owner} {{\nfn {name}({receiver}, {signature} {body}\n}}\n\n"
        );
        if self.chance(25) {
            let path = if is_inherent { owner } else { format!("<{owner} as {marked}>") };
            return format!("{path}::{name}({}{value}, {arguments})", ["", "&", "&mut "][way]);
        }
        // At one position, an inherent method beats a trait's.
        if let Some(later) = self.rng.choice(&RECEIVERS[way + usize::from(!is_inherent)..]) {
            self.items += &format!(
                "trait {rival}: Sized {{\nfn {name}({later}, {declared} {{\nunreachable!()\n}}\n}}\n\n\
                 impl {rival} for {owner} {{}}\n\n"
            );
        }
        format!("{value}.{name}({arguments})")
    }

    /// Likewise a function of integers that a macro writes. The macro is given an expression without
    /// parentheses, and names that are spelt as its own variables are.
    pub(crate) fn macro_call(&mut self, ty: &Ty) -> String {
        let (name, literal) = (self.fresh("made"), self.literal(ty));
        let [a, b, c, d] = [(); 4].map(|()| self.pick(&["+", "-", "*", "^", "|", "&"]));
        self.items += &format!(
            "macro_rules! {name} {{\n($x:ident, $t:ident, $e:expr) => {{\n#[function]\n\
             fn {name}(x: {ty}, $x: {ty}) -> {ty} {{\nlet t = x * $e;\nlet $t = $e {a} x;\n\
             (t {b} $t).wrapping_sub($e.rotate_left(1)) {c} $x\n}}\n}};\n}}\n\n\
             {name}!(x, t, x {d} {literal});\n\n"
        );
        format!("{name}({}, {})", self.expression(ty), self.expression(ty))
    }
}
