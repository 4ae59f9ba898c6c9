//! A call of a function that waits.
//!
//! Beside such a function, `#[function]` writes one with the same signature, which only packs up its
//! arguments. Each member calls that. The type of what it returns has the function's loops. If it
//! could not be cut, or its verdict fails, this one call runs as futures.

use std::any::type_name;
use std::cell::RefCell;
use std::marker::PhantomData;

use super::{Active, Each, Member, Team, Verdict, either};
use crate::host::direct::poll_in_turn;
use crate::twin::{Probe, stateless};

/// One member's arguments for a function.
pub trait Callee: Sized {
    /// What the function returns.
    type Output;

    /// As [`call`].
    #[doc(hidden)]
    unsafe fn __call(_: Entered<'_, Self>, _: &Each<Self::Output>);
}

/// What the caller knows about an argument.
#[derive(Clone, Copy)]
pub struct Argument {
    /// Whether it is the same for all members.
    pub is_uniform: bool,
    /// Whether it is cells that no other thread has.
    pub is_private: bool,
}

/// What a function is called with. `A` is the tuple of its arguments.
pub struct Entered<'a, A> {
    /// The work-group.
    pub team: &'a Team,
    /// The members that have made the call.
    pub active: Active<'a>,
    /// What is known of each argument.
    pub known: &'a [Argument],
    all: *const A,
}

impl<A> Entered<'_, A> {
    /// A copy of the arguments of the first member that has made the call.
    ///
    /// # Safety
    ///
    /// As for [`Each::load`].
    #[inline(always)]
    pub unsafe fn first(&self) -> A {
        // SAFETY: the caller's promise.
        unsafe { self.all.add(self.active.first()).read() }
    }

    /// A copy of some arguments, of which the one with this number is a member's.
    ///
    /// # Safety
    ///
    /// As for [`Each::load`], and `first` is what that method gave.
    #[inline(always)]
    pub unsafe fn of(&self, member: &Member, number: usize, first: &A) -> A {
        // SAFETY: the caller's promise.
        unsafe {
            match self.known[number].is_uniform {
                true => std::ptr::read(first),
                false => self.all.add(member.index).read(),
            }
        }
    }
}

/// A function that has run as futures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Uncut {
    /// Its path.
    pub name: &'static str,
    /// As [`Verdict::REASON`].
    pub reason: &'static str,
}

thread_local! {
    // A caller's verdict cannot include its callees', whose types have lifetimes that it cannot
    // name. So they are noted when they run, which costs code that is cut nothing.
    static UNCUT: RefCell<Vec<Uncut>> = const { RefCell::new(Vec::new()) };
}

/// `future` is the name of the type of the function's future.
fn note_uncut(future: &'static str, reason: &'static str) {
    let uncut = Uncut { name: future.trim_end_matches("::{{closure}}"), reason };
    // A thread may run a kernel while it ends, when the list is gone.
    let _ = UNCUT.try_with(|all| {
        if !all.borrow().contains(&uncut) {
            all.borrow_mut().push(uncut);
        }
    });
}

/// The functions that cut code has run as futures on this thread, since this was last called.
pub fn take_uncut() -> Vec<Uncut> {
    UNCUT.try_with(RefCell::take).unwrap_or_default()
}

/// The arguments `A` for the loops `L`, or for `F`, which makes a member's future.
#[repr(transparent)]
struct Packed<A, L, F>(A, PhantomData<fn() -> (L, F)>);

impl<A, L, V, F, W> Callee for Packed<A, L, F>
where
    L: Fn(Entered<'_, A>, &Each<W::Output>) -> V,
    V: Verdict,
    F: Fn(A, &Team, &Member) -> W,
    W: Future,
{
    type Output = W::Output;

    #[inline(always)]
    unsafe fn __call(
        Entered { team, active, known, all }: Entered<'_, Self>,
        results: &Each<W::Output>,
    ) {
        let all = all.cast::<A>();
        // SAFETY: the promises to `callee` and to `call`. The futures are not moved once they are polled.
        unsafe {
            either(
                #[inline(always)]
                || stateless::<L>()(Entered { team, active, known, all }, results),
                #[inline(always)]
                || {
                    note_uncut(type_name::<W>(), V::REASON);
                    let mut futures = Vec::with_capacity(team.len());
                    for member in team.rows().flatten() {
                        let (index, is_active) = (member.index, active.has(&member));
                        let future = is_active
                            .then(|| stateless::<F>()(all.add(index).read(), team, &member));
                        futures.push(async move {
                            if let Some(future) = future {
                                results.start().add(index).write(future.await);
                            }
                        });
                    }
                    poll_in_turn(&mut futures, team.first.sub_group_size, false);
                },
            );
        }
    }
}

/// Packs up arguments for a function, which gives `R`s.
///
/// # Safety
///
/// The closures capture nothing, and do the same.
#[inline(always)]
pub unsafe fn callee<A, R, V: Verdict, W: Future<Output = R>>(
    arguments: A,
    _: Probe<R>,
    futures: impl Fn(A, &Team, &Member) -> W,
    loops: impl Fn(Entered<'_, A>, &Each<R>) -> V,
) -> impl Callee<Output = R> {
    fn packed<A, L, F>(arguments: A, _: L, _: F) -> Packed<A, L, F> {
        Packed(arguments, PhantomData)
    }
    packed(arguments, loops, futures)
}

/// Stands for a call of a function that lacks `#[function]`, which is an error elsewhere.
pub struct Unmarked<R>(R);

impl<R> Callee for Unmarked<R> {
    type Output = R;

    unsafe fn __call(_: Entered<'_, Self>, _: &Each<R>) {
        crate::twin::dead()
    }
}

/// Runs a function for the active members of a team, and leaves each one's result.
///
/// # Safety
///
/// Each of them has put its arguments, of which `known` is true.
#[inline(always)]
pub unsafe fn call<C: Callee>(
    team: &Team,
    active: Active<'_>,
    arguments: &Each<C>,
    known: &[Argument],
    results: &Each<C::Output>,
) {
    // SAFETY: the caller's promise.
    unsafe { C::__call(Entered { team, active, known, all: arguments.start() }, results) }
}
