//! Cases for the kernel language.

mod atomics;
mod faults;
mod floats;
mod functions;
mod group_values;
mod groups;
mod integers;
mod loops;
mod meaning;
mod parameters;
mod sizes;
mod strides;
mod sums;
mod syntax;
mod table;
mod uniformity;

pub(crate) fn cases(list: &mut Vec<crate::Case>) {
    parameters::cases(list);
    syntax::cases(list);
    functions::cases(list);
    meaning::cases(list);
    integers::cases(list);
    floats::cases(list);
    atomics::cases(list);
    groups::cases(list);
    group_values::cases(list);
    uniformity::cases(list);
    loops::cases(list);
    strides::cases(list);
    sums::cases(list);
    sizes::cases(list);
    faults::cases(list);
}
