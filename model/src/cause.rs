//! Telling one cause of failure from another.

use std::fmt::{self, Write};

use usm::Error;

use crate::kernels::TAG;
use crate::set::{IDS, Id};

/// Equal for clones of one error, and for no two others that are both alive.
///
/// Two dropped gates give the same kind and text, and the API has no other way to tell them apart.
/// Clones share one message, so this is the address of that.
pub(crate) fn identity(error: &Error) -> usize {
    struct Longest(usize, usize);

    impl Write for Longest {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            if text.len() > self.0 {
                *self = Self(text.len(), text.as_ptr().addr());
            }
            Ok(())
        }
    }

    let mut longest = Longest(0, 0);
    write!(longest, "{error}").expect("the writer accepts all text");
    longest.1
}

/// The step that planned a failure, if its message names one.
pub(crate) fn planner(message: &str) -> Option<Id> {
    let numbers = message.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<usize>);
    numbers.filter_map(|number| number.checked_sub(TAG)).find(|&id| id < IDS)
}

#[cfg(test)]
mod tests {
    use usm::Gate;

    use super::identity;

    #[test]
    fn two_dropped_gates_differ_and_each_equals_itself() {
        let events = [Gate::new().event(), Gate::new().event()];
        let [a, b, again] = [0, 1, 0].map(|i| events[i].wait().unwrap_err());
        assert_ne!(identity(&a), identity(&b));
        assert_eq!(identity(&a), identity(&again));
    }
}
