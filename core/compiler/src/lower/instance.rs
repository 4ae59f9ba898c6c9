//! A function's syntax tree, with rustc's answers to its questions.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use usm_language::twin::{Answer, Callee, Constant, Description, Function, Need};
use usm_syntax::{Definition, Id, Name, Question};

/// One function, with its generic parameters chosen. It is made once, and never freed.
pub(super) struct Instance {
    pub(super) definition: Definition,
    pub(super) function: Function,
    answers: Vec<LazyLock<Answer>>,
}

macro_rules! answers {
    ($($method:ident: $variant:ident -> $ty:ty;)*) => {$(
        pub(super) fn $method(&self, question: Question) -> &$ty {
            match self.answer(question) {
                Answer::$variant(answer) => answer,
                other => unreachable!("{other:?} does not answer this question"),
            }
        }
    )*};
}

impl Instance {
    pub(super) fn of(function: Function) -> &'static Self {
        static KNOWN: LazyLock<Mutex<HashMap<[usize; 4], &Instance>>> =
            LazyLock::new(Mutex::default);

        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(function.key()).or_insert_with(|| {
            let definition = Definition::decode(function.syntax()).expect("the macros wrote it");
            let answers = function.answers().into_iter().map(LazyLock::new);
            Box::leak(Box::new(Self { definition, function, answers: answers.collect() }))
        })
    }

    fn answer(&self, question: Question) -> &Answer {
        &self.answers[question.0 as usize]
    }

    answers! {
        description: Type -> Description;
        constant: Constant -> Constant;
        callee: Callee -> Callee;
        need: Need -> Need;
        id: Id -> Id;
        length: Length -> usize;
        format: Format -> usm_ir::print::Format;
    }

    /// The variable or the label that a name means.
    pub(super) fn meaning(&self, name: Name) -> Id {
        match name {
            Name::Known(id) => id,
            Name::Asked(question) => *self.id(question),
        }
    }
}
