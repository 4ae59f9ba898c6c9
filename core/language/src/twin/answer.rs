//! Takes the answers out of the dead copy. They leave it as one type, a tree of tuples, which becomes a
//! constant tree of functions. So the user's crate has no code for each of them.

use std::marker::PhantomData;

use usm_ir::print::{Format, Printed};
use usm_syntax::Id;

use super::{Callee, Constant, Description, Need, Probe, stateless};

/// What rustc has found for one question of a syntax tree.
#[derive(Debug)]
pub enum Answer {
    /// A type.
    Type(Description),
    /// The value of a path.
    Constant(Constant),
    /// What a call runs.
    Callee(Callee),
    /// The user's implementations of a trait.
    Need(Need),
    /// A variable or a label.
    Id(Id),
    /// The length of an array.
    Length(usize),
    /// What formats the values of a `print!`.
    Format(Format),
}

/// Answers, in order.
#[derive(Debug)]
pub enum Tree {
    /// One of them. A user's crate has a copy of this function for each question, so it should only call
    /// others that are less generic. Closures and combinators in it are copied too, and slow the build.
    Leaf(fn() -> Answer),
    /// Several.
    Fork(&'static [Tree]),
}

/// A type that stands for answers.
pub trait Answers {
    /// Those answers.
    const TREE: Tree;
}

macro_rules! forks {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Answers, $($rest: Answers),*> Answers for ($first, $($rest,)*) {
            const TREE: Tree = Tree::Fork(&[$first::TREE, $($rest::TREE),*]);
        }

        forks!($($rest)*);
    };
}

forks!(A B C D E F G H I J K L M N O P);

/// Gives one function.
pub type Twin = fn() -> Function;

/// One function, with its generic parameters chosen.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    syntax: &'static [u8],
    answers: &'static Tree,
    /// The path of the module that it is in, which decides what fields it sees.
    pub module: &'static str,
    /// The file that it is in.
    pub file: &'static str,
}

impl Function {
    /// Vouches for a syntax tree and its answers.
    ///
    /// # Safety
    ///
    /// They are those of a function that rustc accepts. The translation does not check again who may
    /// write what.
    pub unsafe fn new<A: Answers>(
        syntax: &'static [u8],
        _: Probe<A>,
        module: &'static str,
        file: &'static str,
    ) -> Self {
        Self { syntax, answers: const { &A::TREE }, module, file }
    }

    /// The bytes of its syntax tree.
    pub fn syntax(self) -> &'static [u8] {
        self.syntax
    }

    /// Two with the same key are the same.
    pub fn key(self) -> [usize; 4] {
        let answers = std::ptr::from_ref(self.answers).cast();
        [self.syntax.as_ptr(), answers, self.module.as_ptr(), self.file.as_ptr()]
            .map(<*const u8>::addr)
    }

    /// What gives the answer to each question.
    pub fn answers(self) -> Vec<fn() -> Answer> {
        let (mut answers, mut rest) = (Vec::new(), vec![self.answers]);
        while let Some(tree) = rest.pop() {
            match *tree {
                Tree::Leaf(answer) => answers.push(answer),
                Tree::Fork(branches) => rest.extend(branches.iter().rev()),
            }
        }
        answers
    }
}

/// The variable or the label with this id.
pub struct Numbered<const ID: u32>;

impl<const ID: u32> Answers for Probe<Numbered<ID>> {
    const TREE: Tree = Tree::Leaf(|| Answer::Id(Id(ID)));
}

pub struct Length<const N: usize>;

/// The length of the watched array.
pub fn length<T, const N: usize>(_: Probe<[T; N]>) -> Length<N> {
    Length
}

impl<const N: usize> Answers for Length<N> {
    const TREE: Tree = Tree::Leaf(|| Answer::Length(N));
}

pub struct Formatter<F>(PhantomData<F>);

/// Watches the closure that formats the values of a `print!`.
pub fn formatter<F: Fn(&[Printed]) -> String>(_: Probe<Formatter<F>>, _: F) {}

impl<F: Fn(&[Printed]) -> String> Answers for Probe<Formatter<F>> {
    // SAFETY: `formatter` was given the closure, and the macro writes one that captures nothing.
    const TREE: Tree = Tree::Leaf(|| Answer::Format(|values| unsafe { stateless::<F>() }(values)));
}
