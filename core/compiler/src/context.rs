//! What every pass knows of the kernel and of the launch.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;
use usm_ir::{Builder, Features, Input, Label, Op, Statement, Value};
use usm_language::launch::{Options, Variant};

use crate::conditions::{Premises, Reading};
use crate::lower::Frame;
use crate::report::Remarks;
use crate::{Observer, Request};

pub(crate) struct Context<'a> {
    pub(crate) b: &'a Builder,
    pub(crate) variant: &'a Variant,
    pub(crate) options: Options,
    pub(crate) features: Features,
    pub(crate) frame: &'a Frame,
    pub(crate) premises: Premises<'a>,
    /// The lengths of the array arguments, be they inputs or constants by now.
    pub(crate) lens: Vec<Value>,
    /// The loops that run only where the test for their unchecked copy fails.
    pub(crate) fallbacks: RefCell<FxHashSet<Label>>,
    /// The addresses of the variables that [`demote`](crate::passes::demote) has made of joins.
    pub(crate) joined: RefCell<FxHashSet<Value>>,
    /// Set until [`join_links`](crate::passes::join_links), if the kernel is a chain.
    pub(crate) keeps_links_apart: Cell<bool>,
    /// Set once the checks are resolved and verified, if the passes of [`assembly`](crate::assembly) follow.
    pub(crate) is_reopened: Cell<bool>,
    pub(crate) remarks: RefCell<Remarks>,
    pub(crate) observer: Option<Observer<'a>>,
    constants: &'a [Reading],
}

impl<'a> Context<'a> {
    pub(crate) fn new(b: &'a Builder, request: &Request<'a>, frame: &'a Frame) -> Self {
        let is_len = |&value: &Value| matches!(b.op(value), Op::Input(Input::Len(_)));
        Self {
            b,
            variant: request.variant,
            options: request.code.entry().options,
            features: request.features,
            frame,
            premises: Premises::new(request.launch),
            lens: b.all_values().filter(is_len).collect(),
            fallbacks: RefCell::default(),
            joined: RefCell::default(),
            keeps_links_apart: Cell::new(request.code.chain().is_some()),
            is_reopened: Cell::new(false),
            remarks: RefCell::default(),
            observer: request.observer,
            constants: request.constants,
        }
    }

    /// The bits of a reading, if this translation is for one value of it.
    pub(crate) fn constant(&self, reading: Reading) -> Option<u64> {
        self.constants.contains(&reading).then(|| self.premises.pin(reading))?
    }

    /// Whether a fault may lead to a statement's exit, by none of its breaks.
    pub(crate) fn may_be_cut_short(&self, statement: &Statement) -> bool {
        match statement {
            Statement::Loop(..) => self.frame.carries_on,
            other => matches!(other, Statement::Item(..)),
        }
    }

    pub(crate) fn show(&self, step: &str, text: impl Fn() -> String) {
        self.observer.inspect(|observer| observer(step, &text));
    }
}
