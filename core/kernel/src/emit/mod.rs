//! From the IR to what drivers compile.

#![forbid(unsafe_code)]

pub mod c;
#[cfg(feature = "spirv")]
pub mod spirv;

use crate::ir::{Definition, Kernel, Op, Space, Statement, Type, Value, walk};

/// The name of a kernel's function, in every language. OpenCL has a built-in `enqueue_kernel`.
pub fn entry_point(kernel: &Kernel) -> String {
    identifier(&format!("usm_{}", kernel.name), "kernel")
}

/// What some OpenCL drivers need written differently.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Each pointer input is two parameters: a buffer, and then a `ulong` of bytes into it.
    pub offsets: bool,
    /// A load of a word that the kernel goes on to update atomically is an atomic too. It is only a
    /// first guess, which the atomic checks, but a race detector cannot know that. So is each use of
    /// the word that tells a work-group of a fault, which may be seen early without harm.
    pub atomic_guesses: bool,
    /// In a kernel with a barrier, loads are volatile. PoCL 7 otherwise repeats a load where its
    /// value is used after a barrier, though the memory may have changed.
    pub pinned_loads: bool,
    /// Long arrays, and those of bytes, are written an element at a time. Rusticl unrolls a long
    /// copy and takes minutes to compile it, and 22.3 crashes on a constant array of bytes.
    pub copy_loops: bool,
    /// A choice between two bytes is made with masks. Rusticl's compiler for the CPU may crash on `?:`.
    pub masked_bytes: bool,
    /// The code goes through NVIDIA's assembler, which gets some integer arithmetic wrong, and may
    /// have PTX in it.
    pub nvidia: bool,
}

/// A name that no dialect reserves: keywords and built-ins have no such suffix, and macros are in
/// upper case, except those of OpenCL's extensions. It is short, since PoCL names files after it.
fn identifier(name: &str, suffix: impl std::fmt::Display) -> String {
    const LONGEST: usize = 64;

    let letter = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let name: String = name.chars().take(LONGEST).map(letter).collect();
    let name = name.trim_matches('_');
    let is_free = name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.starts_with("cl_");
    format!("{}{name}_{suffix}", if is_free { "" } else { "v" })
}

/// Whether the whole work-group waits in it. A sub-group's barrier says nothing of the others.
fn waits(statement: &Statement) -> bool {
    let mut found = false;
    walk(std::slice::from_ref(statement), &mut |inner| {
        found |= matches!(inner, Statement::Barrier { mask: None, .. });
    });
    found
}

impl Options {
    /// Without what makes no difference to this kernel.
    fn for_kernel(self, kernel: &Kernel) -> Self {
        Self { pinned_loads: self.pinned_loads && kernel.body.iter().any(waits), ..self }
    }

    /// Where a pointer leads, if a plain load through it has to be volatile.
    fn pins(&self, kernel: &Kernel, pointer: Value) -> Option<Space> {
        let Definition { ty: Type::Pointer(region, target), op, .. } = &kernel[pointer] else {
            return None;
        };
        let space = kernel[*region];
        let is_register =
            space == Space::Private && matches!(op, Op::Address(_)) && target.parts() == 0;
        (self.pinned_loads && space != Space::Constant && !is_register).then_some(space)
    }
}
