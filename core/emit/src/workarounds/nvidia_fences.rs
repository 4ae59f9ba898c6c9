//! NVIDIA's OpenCL C has no fences, but takes those of PTX.

use usm_ir::Scope;

pub(crate) fn ptx_fence(scope: Scope) -> &'static str {
    match scope {
        Scope::WorkGroup => r#"asm volatile("membar.cta;" ::: "memory");"#,
        _ => r#"asm volatile("membar.gl;" ::: "memory");"#,
    }
}
