//! Writes a finished kernel of `usm-ir` in the language that a driver takes: OpenCL C ([`c`]), PTX
//! ([`ptx`]) or, with the feature of that name, SPIR-V (`spirv`).
//!
//! This crate is internal and has no stable API; depend on `usm`.

#![forbid(unsafe_code)]

pub mod c;
pub mod ptx;
#[cfg(feature = "spirv")]
pub mod spirv;
mod workarounds;

use usm_ir::{Kernel, Statement};

/// The name of a kernel's function, in every language. OpenCL has a built-in `enqueue_kernel`.
pub fn entry_point(kernel: &Kernel) -> String {
    identifier(&format!("usm_{}", kernel.name), "kernel")
}

/// What some OpenCL drivers need written differently. The files in `workarounds` say why.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Each pointer input is two parameters: a buffer, and then a `ulong` of bytes into it.
    pub offsets: bool,
    /// Oclgrind's: accesses that race harmlessly are atomic.
    pub atomic_guesses: bool,
    /// PoCL's: in a kernel with a barrier, loads are volatile.
    pub pinned_loads: bool,
    /// PoCL's: a kernel with a barrier is not vectorised across the rows of its work-group.
    pub scalar_rows: bool,
    /// Rusticl's: arrays and structs are written a part at a time.
    pub copy_loops: bool,
    /// Rusticl's: a choice between two bytes is made with masks, and a byte becomes a float in two steps.
    pub masked_bytes: bool,
    /// NVIDIA's: some integer arithmetic is disguised, since its assembler gets that wrong, and
    /// fences are inline PTX.
    pub nvidia: bool,
}

impl Options {
    /// Without what makes no difference to this kernel.
    fn for_kernel(self, kernel: &Kernel) -> Self {
        let (waits, [z, y, _]) = (kernel.body.iter().any(waits), kernel.group);
        Self {
            pinned_loads: self.pinned_loads && waits,
            scalar_rows: self.scalar_rows && waits && z * y > 1,
            ..self
        }
    }
}

/// A name that no language reserves: keywords and built-ins have no such suffix, and macros are in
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
    statement.contains(&|inner| matches!(inner, Statement::Barrier { mask: None, .. }))
}
