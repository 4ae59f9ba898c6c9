//! The attributes, derives and macros, with their documentation.

/// Makes a function a kernel: calling it then takes arrays, and returns a [`Call`](crate::Call)
/// to launch.
///
/// The type of each parameter says what the kernel reads and writes, and so what its launch is
/// ordered after. `docs/kernels.md` lists them, and the Rust that the body may use. The options are
/// `fast_math`, `fp_contract`, `sub_group_size = N` and `resident_groups = N`.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn differences(item: Item, input: &[i32], output: &mut i32) {
///     let [i] = item.id();
///     *output = input[i + 1] - input[i];
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let input = DeviceArray::from_slice(&q, &[1, 4, 9, 16])?;
/// let mut output = DeviceArray::zeroed(&q, 3)?;
/// q.launch(3, differences(&input, &mut output))?;
/// assert_eq!(output.to_vec()?, [3, 5, 7]);
/// # Ok::<(), usm::Error>(())
/// ```
pub use usm_macros::kernel;

/// Lets kernels call a function, or the functions of an `impl` block or of a trait. They stay ordinary
/// functions on the host.
///
/// Mark a trait of your own as well as each of its `impl` blocks. A method that no device could run,
/// such as one that returns a `String`, may stay in a marked block: only a kernel that calls it is refused.
///
/// ```
/// use usm::prelude::*;
///
/// #[function]
/// fn lerp<T: Float>(from: T, to: T, share: T) -> T {
///     from + (to - from) * share
/// }
///
/// assert_eq!(lerp(2.0, 4.0, 0.5), 3.0);
/// ```
pub use usm_macros::function;

/// Lets kernels use a struct or an enum, which may hold anything that kernels can use. It stays an
/// ordinary type on the host. Its derived `Clone`, `Default`, `PartialEq`, `PartialOrd` and `Ord` work too.
///
/// A kernel can take one by value if it is `Copy`, and holds only [`Data`](trait@crate::Data), `bool` and
/// other such types. An array holds only `Data`, which needs no other mark.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel_type]
/// #[derive(Clone, Copy)]
/// enum Step {
///     Add(i32),
///     Negate,
/// }
///
/// #[kernel]
/// fn apply(step: Step, x: &mut i32) {
///     *x = match step {
///         Step::Add(amount) => *x + amount,
///         Step::Negate => -*x,
///     };
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[1, 2])?;
/// q.launch(2, apply(Step::Add(10), &mut a))?;
/// q.launch(2, apply(Step::Negate, &mut a))?;
/// assert_eq!(a.to_vec()?, [-11, -12]);
/// # Ok::<(), usm::Error>(())
/// ```
pub use usm_macros::kernel_type;

/// Makes a [`Closure`](crate::Closure), which a kernel or [an algorithm](crate::algorithms) can
/// take and call, from a closure in the kernel language or from the name of a function.
///
/// The function is one with [`#[function]`](macro@function), or a built-in one such as `f32::max`.
/// A closure has one to three parameters, which need their types if it uses their methods or fields.
/// It copies the variables that it names, so those are `Data`, `bool` or other `Closure`s, and
/// their values are a launch's arguments: one program serves every value. It cannot name `self`.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// fn apply<F: Closure<(f32,), Output = f32>>(f: F, x: &mut f32) {
///     *x = f.call((*x,));
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut a = DeviceArray::from_slice(&q, &[-1.5, 2.0])?;
/// let scale = 4.0;
/// q.launch(2, apply(closure!(|x| x * scale), &mut a))?;
/// q.launch(2, apply(closure!(f32::abs), &mut a))?;
/// assert_eq!(a.to_vec()?, [6.0, 8.0]);
/// # Ok::<(), usm::Error>(())
/// ```
pub use usm_macros::closure;

/// Implements [`Data`](trait@crate::Data) for a `#[repr(C)]` struct whose fields are all `Data`.
/// A struct with padding does not compile.
///
/// ```
/// #[derive(Clone, Copy, usm::Data)]
/// #[repr(C)]
/// struct Particle {
///     position: [f32; 3],
///     charge: i32,
/// }
/// ```
///
/// A generic struct is checked for each type that it is used with:
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy, usm::Data)]
/// #[repr(C)]
/// struct Tagged<T>(u8, T);
///
/// let q = usm::Queue::new(&usm::Device::best()?)?;
/// usm::DeviceArray::<Tagged<u32>>::zeroed(&q, 1)?;
/// # Ok::<(), usm::Error>(())
/// ```
pub use usm_macros::Data;

/// Makes a struct of kernel parameters a parameter itself. For `Csr` it also declares `CsrArgs`,
/// which has the same fields and holds their arguments.
///
/// ```
/// use usm::prelude::*;
///
/// #[derive(Args)]
/// struct Table<'a> {
///     values: &'a [u32],
///     offset: u32,
/// }
///
/// #[kernel]
/// fn look_up(table: Table<'_>, key: &mut u32) {
///     *key = table.values[*key as usize] + table.offset;
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let values = DeviceArray::from_slice(&q, &[10, 20])?;
/// let mut keys = DeviceArray::from_slice(&q, &[1, 0, 1])?;
/// q.launch(3, look_up(TableArgs { values: &values, offset: 1 }, &mut keys))?;
/// assert_eq!(keys.to_vec()?, [21, 11, 21]);
/// # Ok::<(), usm::Error>(())
/// ```
pub use usm_macros::Args;

/// Declares local memory in a kernel or a function: `local![f32; 64]` is a `&[Cell<f32>; 64]` that the
/// work-items of a group share. The length is a constant, and the contents start unspecified.
///
/// Each `local!` is one array, however often its function is called. It holds `Data` or `bool`.
/// For a length that is chosen at launch, pass [`local(len)`](fn@crate::local) instead.
#[macro_export]
macro_rules! local {
    // `#[kernel]` has made a parameter of the declaration.
    (@declared $parameter:tt $written:path) => {
        $parameter
    };
    // `#[function]` has given it a type to be known by.
    (@at $site:ty, $element:ty; $len:expr) => {
        $crate::__private::local_array::<$element, { $len }, _>(
            ::core::marker::PhantomData::<$site>,
        )
    };
    ($element:ty; $len:expr) => {
        $crate::__private::local_array::<$element, { $len }, _>(|| ())
    };
}
