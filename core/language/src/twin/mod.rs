//! What the macros' generated code is written with. `usm-macros` opens with an example of it.
//!
//! A macro sees only syntax, so beside each function it writes a *twin*: the function's syntax tree,
//! with questions in it, and a *dead copy* of its body that never runs. In that copy [`Probe`]s watch
//! literals, operands and calls, while rustc infers their types as it does in the original. Each
//! answer is then a type, and a function of that type gives it to the compiler.
//!
//! | Module | Says |
//! |---|---|
//! | `probe`, `answer` | how a type gets from the dead copy to the compiler |
//! | `ladder` | how a question has an answer for every type, with no bound on it |
//! | `ty`, `shape` | how the compiler sees a type, and the definition of a struct or an enum |
//! | `describe`, `reflect` | what type an expression has, and what value a constant has |
//! | `link`, `site` | which twin a call leads to |
//! | `rivals` | why that is the method which rustc chose |
//! | `implementation`, `need` | which twins a type has for the traits of `core` |
//! | `spelling` | whether a name means what the macro took it for |

/// Implements each of the marker traits for each of the types.
macro_rules! implement {
    ($($marker:ident),*: $types:tt) => { $(implement!(@ $marker $types);)* };
    (@ $marker:ident { $([$($generics:tt)*] $ty:ty;)* }) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $marker for $ty {}
    )*};
}

mod answer;
mod describe;
mod implementation;
mod ladder;
mod link;
mod need;
mod probe;
mod reflect;
mod rivals;
mod shape;
mod site;
mod spelling;
mod ty;

pub use answer::{Answer, Function, Twin};
pub use describe::{Constant, Description, Reader};
pub use implementation::Implementation;
pub use link::{Callee, Target, Way};
pub use need::Need;
pub(crate) use need::Primitive;
pub use probe::{Probe, infer};
pub(crate) use probe::{dead, stateless};
pub(crate) use reflect::reflect;
pub use reflect::{MATRIX, POINT, Reflect, plain};
pub use shape::{Nominal, Shape, Variant};
pub use ty::{Code, Identity, Parameter, Record, Ty, accumulator_of};

/// All that a twin names.
pub mod generated {
    pub use super::answer::{Function, Numbered, Twin, formatter, length};
    pub use super::describe::{Held, NotReflected, constant, describe, reader};
    pub use super::implementation::{Implementation, Implements, Offer, Unoffered};
    pub use super::ladder::{Called, Lenient, Strict};
    pub use super::link::{
        ByShared, BySlice, BySliceMut, ByUnique, ByValue, ByValueAlone, Free, HostOnly, Link,
        Linked, Missing, NoSelf, Owner, Unimplemented, Unlinked, Unmarked, first_need, missing,
        other_needs, second_need,
    };
    pub use super::need::{
        Generic, Late, Needs, Operand, Overloaded, conversion, iteration, need, operator,
    };
    pub use super::probe::{
        Probe, awaited, body, boxed, element, float_literal, infer, integer_literal, output, see,
        see_function, see_place, value,
    };
    pub use super::reflect::{DerefTest, NoDeref, Reflect, Visibility};
    pub use super::rivals::{Alone, unrivalled};
    pub use super::shape::{Nominal, Shape, User, Variant};
    pub use super::site::{by_path, constructor, receiver, signature};
    pub use super::spelling::{
        MessageThatDoesNotReturn, Variable, core_macros, same, std_macros, unhidden,
    };
    pub use super::ty::{Identity, Parameter, Ty};
    pub use crate::library::{mirrors, siblings};
    pub use crate::{
        __usm_implementations as implementations, __usm_marked as marked,
        __usm_unmarked as unmarked,
    };
    pub use usm_ir::print::text;
    pub use usm_syntax::hash;

    /// The type of a function, which names it alone.
    pub fn item<F>(_: F) -> Option<std::any::TypeId> {
        Some(typeid::of::<F>())
    }
}
