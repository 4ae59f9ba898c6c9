//! Cases for the kernel language.

mod atomics;
mod closures;
mod faults;
mod floats;
mod functions;
mod group_values;
mod groups;
mod integers;
mod library;
mod local_memory;
mod loops;
mod meaning;
mod parameters;
mod sizes;
mod strides;
mod sums;
mod syntax;
mod table;
mod traits;
mod types;
mod uniformity;

pub(crate) fn cases(list: &mut Vec<crate::Case>) {
    parameters::cases(list);
    syntax::cases(list);
    functions::cases(list);
    types::cases(list);
    closures::cases(list);
    traits::cases(list);
    library::cases(list);
    meaning::cases(list);
    integers::cases(list);
    floats::cases(list);
    atomics::cases(list);
    groups::cases(list);
    group_values::cases(list);
    local_memory::cases(list);
    uniformity::cases(list);
    loops::cases(list);
    strides::cases(list);
    sums::cases(list);
    sizes::cases(list);
    faults::cases(list);
}
