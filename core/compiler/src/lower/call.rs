//! Calls. A function of the user's is inlined, so its pointers need no declared space.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use super::pattern::Mismatch;
use super::{Flow, Function, Lowerer, Val};
use usm_ir::{Line, Statement};
use usm_language::twin::syntax::{Call, Callee, Definition};
use usm_language::twin::{Twin, Ty};

/// A kernel with more values and calls than this, once inlined, would take a driver minutes to compile.
const MAX_VALUES: usize = 2_000_000;

/// The tree of a function. Trees are never freed, so each is built only once.
pub(super) fn definition(twin: Twin) -> Definition {
    static TREES: LazyLock<Mutex<HashMap<usize, Definition>>> = LazyLock::new(Mutex::default);
    *TREES
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .entry(twin as usize)
        .or_insert_with(|| twin().0)
}

impl Lowerer<'_> {
    pub(super) fn call(&mut self, call: Call) -> Flow {
        let twin = match call.callee {
            Callee::Function(twin) => twin,
            Callee::Intrinsic => return self.intrinsic(call, false),
            Callee::Constructor(ty) => return self.construct(ty, call.arguments),
            Callee::Refused(reason) => return self.refuse(format!("`{}` {reason}", call.name)),
        };
        let function = definition(twin);
        self.expect_await(call, function.waits)?;

        let mut arguments = Vec::new();
        if let Some(receiver) = call.receiver {
            let place = self.place(receiver)?;
            let place = self.peel(place)?;
            let by_reference = matches!(function.parameters.first(), Some((_, Ty::Ref(_))));
            arguments.push(if by_reference { self.borrow(place) } else { self.read(place)? });
        }
        arguments.extend(self.values(call.arguments)?);
        self.inline(twin, arguments)
    }

    /// On the host, a future that is not awaited does nothing.
    pub(super) fn expect_await(&self, call: Call, waits: bool) -> Flow<()> {
        if call.awaited == waits {
            Ok(())
        } else {
            self.refuse(format!("write `.await` right after `{}(…)`", call.name))
        }
    }

    pub(super) fn inline(&mut self, twin: Twin, arguments: Vec<Val>) -> Flow {
        let (b, function) = (self.b, definition(twin));
        let name = function.name;
        if self.callers.iter().any(|&caller| std::ptr::fn_addr_eq(caller, twin)) {
            return self
                .refuse(format!("`{name}` calls itself, and devices have no stack; write a loop"));
        }
        self.calls += 1;
        if b.values.borrow().len() + self.calls > MAX_VALUES {
            return self.refuse(format!(
                "the kernel is too large once `{name}` is inlined, with over {MAX_VALUES} operations; \
                 call it in a loop"
            ));
        }
        let types = function.parameters.iter().map(|(_, ty)| ty);
        let arguments = arguments.into_iter().zip(types).map(|(value, ty)| self.coerce(value, ty));
        let arguments = arguments.collect::<Flow<Vec<_>>>()?;

        let caller = std::mem::replace(
            &mut self.frame,
            Function {
                result: Some(function.result),
                module: function.module,
                ..Function::default()
            },
        );
        let line = b.line.replace(Line { file: function.file, number: 0 });
        self.callers.push(twin);
        b.emit(Statement::Comment(format!("{name}()")));
        let result = self.breakable(None, |this| {
            for (value, (pattern, _)) in arguments.into_iter().zip(function.parameters) {
                this.bind(pattern, value.into(), Mismatch::Impossible)?;
            }
            let value = this.value(function.body)?;
            this.coerce(value, function.result)
        });
        self.callers.pop();
        b.line.set(line);
        self.frame = caller;
        result
    }
}
