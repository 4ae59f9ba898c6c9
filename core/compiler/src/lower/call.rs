//! Calls. Every function is inlined, so its pointers need no declared space.

use usm_ir::{Line, Statement};
use usm_language::twin::{Callee, Function, Target, Ty, Way};
use usm_syntax::{Call, Expr, Pattern, Question};

use super::instance::Instance;
use super::pattern::Mismatch;
use super::{Activation, Flow, Lowerer, Node, Place, Val};

/// A kernel with more values and calls than this, once inlined, would take a driver minutes to compile.
const MAX_VALUES: usize = 2_000_000;

/// Only a closure that calls itself, through a pointer, goes deeper.
const MAX_FRAMES: usize = 2000;

impl Lowerer<'_> {
    /// If `only_read`, the result is a reference that is read at once.
    pub(super) fn call(&mut self, call: &'static Call, only_read: bool) -> Flow {
        let callee = self.instance().callee(call.callee);
        let (mut receiver, mut rest) = (None, &call.arguments[..]);
        if let (true, [first, others @ ..]) = (call.is_method, rest) {
            let place = self.place_for(first, callee.way == Way::Unique)?;
            let place = self.as_self(place, callee)?;
            // The arguments may change the variable.
            let place = if callee.way == Way::Value && place.ty.width() > 0 {
                self.read(place)?.into()
            } else {
                place
            };
            (receiver, rest) = (Some(place), others);
        }
        let arguments = self.values(rest)?;
        self.apply(call, receiver, arguments, only_read)
    }

    /// The place of `self`, behind any references that lead to it.
    pub(super) fn as_self(&self, mut place: Place, callee: &Callee) -> Flow<Place> {
        let (depth, _) = callee.owner.references();
        while place.ty.depth() > depth {
            place = self.target(self.read(place)?)?;
        }
        Ok(if matches!(place.ty, Ty::Slice(_)) && depth > 0 {
            self.borrow(place).into()
        } else {
            place
        })
    }

    /// Runs what a call names, with the place of `self` if it is written as a method.
    pub(super) fn apply(
        &mut self,
        call: &'static Call,
        receiver: Option<Place>,
        mut arguments: Vec<Val>,
        only_read: bool,
    ) -> Flow {
        let (instance, name) = (self.instance(), &call.name);
        let (callee, result) = (instance.callee(call.callee), self.expected(call.result)?);
        call.needs.iter().for_each(|&need| self.offer(&instance.need(need).offers));
        if call.is_method && callee.only_in.is_some_and(|module| module != instance.function.module)
        {
            return self.refuse(format!(
                "`{name}` is the method of a trait that may not be the one in scope here; put `#[function]` on \
                 the trait too, or call the method by its path, as in `Type::method(x)`"
            ));
        }
        let is_owner = |&ty: &Question| {
            instance.description(ty).identity.references().1 == callee.owner.references().1
        };
        if call.bounded.iter().any(is_owner) {
            return self.refuse(format!(
                "`{name}` may be the method of one of this type's bounds; write `U::{}(x)`",
                name.replace("into", "from")
            ));
        }
        let function =
            match (self.overriding(callee, receiver.as_ref(), &arguments)?, callee.target) {
                (Some(function), _) | (None, Target::Function(function)) => function,
                (None, Target::Intrinsic) => {
                    return self.intrinsic(call, receiver, arguments, only_read);
                }
                (None, Target::Constructor(variant)) => {
                    return self.construct(result, variant, arguments);
                }
                (None, Target::Refused(reason)) => {
                    return self.refuse(format!("`{name}` {reason}"));
                }
            };
        self.expect_await(call, Instance::of(function).definition.waits)?;
        if let Some(place) = receiver {
            arguments.insert(
                0,
                if callee.way == Way::Value { self.read(place)? } else { self.borrow(place) },
            );
        }
        let value = self.inline(function, arguments)?;
        if let (Ty::Unknown(hole), false) = (result, self.is_in_library() || call.awaited) {
            self.learn(hole.id, &value.ty)?;
        }
        Ok(value)
    }

    /// On the host, a future that is not awaited does nothing.
    pub(super) fn expect_await(&self, call: &Call, waits: bool) -> Flow<()> {
        if call.awaited == waits {
            Ok(())
        } else {
            self.refuse(format!("write `.await` right after `{}(…)`", call.name))
        }
    }

    pub(super) fn inline(&mut self, function: Function, arguments: Vec<Val>) -> Flow {
        let instance = Instance::of(function);
        let (definition, name) = (&instance.definition, &instance.definition.name);
        let is_running =
            |frame: &Activation| frame.is_function && std::ptr::eq(frame.instance, instance);
        if !definition.is_library && self.frames.iter().any(is_running) {
            return self
                .refuse(format!("`{name}` calls itself, and devices have no stack; write a loop"));
        }
        if let Expr::Refused(reason) = super::expression::unwrapped(&definition.body) {
            return self.refuse(reason);
        }
        self.within(instance, |this| {
            this.frame_mut().is_function = true;
            if !definition.is_library {
                this.b.line.set(Line { number: definition.line, ..this.b.line.get() });
                this.b.emit(Statement::Comment(format!("{name}()")));
            }
            this.body(&definition.parameters, arguments, &definition.body, definition.result)
        })
    }

    /// Lowers code of `instance`, in a frame of its own.
    pub(super) fn within(
        &mut self,
        instance: &'static Instance,
        lower: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let (b, name) = (self.b, &instance.definition.name);
        self.calls += 1;
        let values = b.values.borrow().len() - self.earlier_values;
        if values + self.calls > MAX_VALUES || self.frames.len() > MAX_FRAMES {
            return self.refuse(format!(
                "the kernel is too large once `{name}` is inlined, with over {MAX_VALUES} operations; \
                 call it in a loop"
            ));
        }
        let line = b.line.get();
        if !instance.definition.is_library && line.file != instance.function.file {
            b.line.set(Line { file: instance.function.file, number: instance.definition.line });
        }
        let caller = std::mem::replace(&mut self.current, self.frames.len());
        self.frames.push(Activation::new(instance));
        let result = lower(self);
        self.frames.pop();
        self.current = caller;
        b.line.set(line);
        result
    }

    /// Binds the parameters of a function or a closure, and lowers its body.
    pub(super) fn body(
        &mut self,
        parameters: &'static [(Pattern, Question)],
        arguments: Vec<Val>,
        body: Node,
        result: Question,
    ) -> Flow {
        let result = self.expected(result)?;
        self.frame_mut().result = Some(result);
        self.breakable(None, Some(result), |this| {
            for (value, (pattern, ty)) in arguments.into_iter().zip(parameters) {
                let value = this.coerce(value, this.expected(*ty)?)?;
                this.bind(pattern, value.into(), Mismatch::Impossible)?;
            }
            let value = this.value(body)?;
            this.coerce(value, result)
        })
    }
}
