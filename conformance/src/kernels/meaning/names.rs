//! Any identifier will do for a kernel, a parameter, a field or a function.

#![allow(
    nonstandard_style,
    clippy::just_underscores_and_digits,
    reason = "the names are odd on purpose"
)]

use usm::prelude::*;

use crate::support::{output_of, same_as_rust};

cases! {
    a_parameter_may_have_its_kernels_name, a_kernel_may_have_any_name,
    fields_and_functions_may_have_any_name, the_macros_own_names_are_free,
}

fn a_parameter_may_have_its_kernels_name(q: &Queue) -> usm::Result<()> {
    #[kernel]
    fn scale(scale: u32, [_, step]: [u32; 2], argument_1: u32, out: &mut u32) {
        *out = scale * step + argument_1;
    }

    assert_eq!(output_of!(q, 1, 1, |out| scale(2, [0, 7], 100, out)), [114]);
    Ok(())
}

fn a_kernel_may_have_any_name(q: &Queue) -> usm::Result<()> {
    macro_rules! kernels {
        ($($name:ident $parameter:ident)*) => {$({
            #[kernel]
            fn $name($parameter: u32, out: &mut u32) {
                *out = $parameter + 1;
            }

            assert_eq!(output_of!(q, 1, 1, |out| $name(6, out)), [7]);
        })*};
    }

    kernels!(enqueue global  main threadIdx  r#fn r#struct  größe __  _1 cl_khr_fp64);
    kernels! {
        a_name_that_is_longer_than_the_name_of_a_file_may_be_on_most_systems_which_matters_since_some_drivers_name_their_temporary_files_after_the_kernel_that_they_compile_and_since_the_dump_does_so_too_and_it_goes_on_for_a_good_while_yet_until_it_has_more_than_255_letters
        x
    }
    Ok(())
}

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct kernel_t {
    int: u32,
    INT: u32,
    at: u32,
    bits: u32,
    __device__: u32,
}

#[function]
fn u32(value: u32) -> u32 {
    value + 1
}

#[function]
fn core(value: u32) -> u32 {
    value * 3
}

#[function]
fn size_of(value: u32) -> u32 {
    value + 5
}

#[function]
impl kernel_t {
    fn to_ne_bytes(self, more: u32) -> u32 {
        self.expect(more)
    }

    fn expect(self, more: u32) -> u32 {
        self.int + 2 * self.INT + 3 * self.at + 4 * self.bits + 5 * self.__device__ + more
    }
}

same_as_rust! {
    fn fields_and_functions_may_have_any_name(x: u32) -> u32 {
        kernel_t { int: u32(x), INT: core(x), at: size_of(x), bits: 1, __device__: 2 }.to_ne_bytes(x)
    }

    fn the_macros_own_names_are_free(x: u32) -> u32 {
        const definition: u32 = 1000;
        let (__usm_1, __usm_2, __usm_3, __usm_4, __usm_5, __usm_6) = (x, 2, 3, 4, 5, 6);
        let (__usm_self, __usm_definition, __usm) = (7, 8, 9);
        __usm_1 * __usm_2 + __usm_3 * __usm_4 + __usm_5 * __usm_6 + __usm_self * __usm_definition + __usm + definition
    }
}
