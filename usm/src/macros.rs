//! The attributes, derives and macros, with their documentation.

/// Turns a function into a *kernel*, which a device runs many times in parallel.
///
/// A kernel is launched over a range, and its body runs once for each point of that range. Each of
/// these runs is a *work-item*. Calling the function does not run it. The call takes arrays in the
/// place of references, and returns a [`Call`](crate::Call) that you pass to
/// [`Queue::launch`](crate::Queue::launch).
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
///
/// # Parameters
///
/// The type of each parameter says what the kernel reads and writes. `usm` uses this to order the
/// launch after earlier commands, and to move the data that it needs. In this table, `a` is an
/// array or a slice of an array.
///
/// | Parameter | Argument | What a work-item receives |
/// |---|---|---|
/// | `T` | a value | A copy of the value. `T` is [`Data`](trait@crate::Data), `bool`, a [`Closure`](crate::Closure) or a `Copy` type with [`#[kernel_type]`](macro@kernel_type). |
/// | `&T`, `&mut T` | `&a`, `&mut a` | Its own element. The array has one element for each work-item. |
/// | `&T`, `&mut T` | `&a.grid(shape)`, `&mut a.grid_mut(shape)` | The element at its id. The range may be any box inside the shape. |
/// | `Option<&T>`, `Option<&mut T>` | as for `&T` and `&mut T` | Its own element, or `None` if the work-item only pads a [covering range](crate::NdRange::covering). |
/// | `&[T]` | `&a` | The whole array, to read. |
/// | `&mut [T]` | `&mut a.chunks_mut(width)` | Its own chunk of `width` elements. |
/// | [`&[Cell<T>]`](crate::Cell) | `&mut a`, or [`local(len)`](fn@crate::local) | Memory that it shares with other work-items, to read and write. |
/// | [`Grid<'_, T, D>`](crate::Grid) | `&a.grid(shape)` | The whole array, to read by coordinates. |
/// | [`Sum<'_, T>`](crate::Sum), [`Min<'_, T>`](crate::Min), [`Max<'_, T>`](crate::Max) | `&mut a`, of one element | A way to contribute to one result for the whole launch. |
/// | a struct with [`#[derive(Args)]`](derive@Args) | the matching struct of arguments | Several of the above, by name. |
/// | [`Item<D>`](crate::Item), [`NdItem<D>`](crate::NdItem) | none | Its position in the range. |
///
/// The macro recognises these types by their spelling. So write them out, with the `'_` where they
/// have one, and do not hide them behind a type alias.
///
/// A kernel is a free function that returns nothing. It may be generic over types and constants:
/// see [`Number`](crate::Number). If its work-items wait for each other, it is an `async fn`: see
/// [`NdItem`](crate::NdItem).
///
/// # The body
///
/// The body is ordinary Rust, with iterators, closures, slices, `Option` and most other parts of
/// `core`. It cannot use the heap, recursion, `dyn`, text or 128-bit integers. It can call
/// `assert!`, `panic!`, `matches!`, `println!` and their relatives, but no macro of your own. Mark
/// the functions that it calls with [`#[function]`](macro@function), and the types that it uses
/// with [`#[kernel_type]`](macro@kernel_type). `docs/language.md` describes the language in full.
///
/// What would panic in Rust, such as an index out of bounds, is a *fault* in a kernel. The launch
/// then fails, and reading its output returns an error of the kind
/// [`KernelFault`](crate::ErrorKind::KernelFault).
///
/// # Options
///
/// Options go in the attribute, as in `#[kernel(fp_contract, sub_group_size = 16)]`.
///
/// | Option | Effect |
/// |---|---|
/// | `fp_contract` | Devices other than the host fuse a product with the sum that it goes into, as `mul_add` does. |
/// | `fast_math` | Devices other than the host may fuse and reorder operations on floats, flush subnormals to zero, and use approximate functions. |
/// | `sub_group_size = N` | Each [`SubGroup`](crate::SubGroup) has `N` work-items instead of 32. `N` is a power of two, up to 1,024. |
/// | `resident_groups = N` | CUDA limits the kernel's registers, so that `N` work-groups fit on one compute unit. `N` is from 1 to 32. Other devices ignore it. |
pub use usm_macros::kernel;

/// Lets kernels call a function, or the functions of an `impl` block or a trait.
///
/// The functions stay ordinary Rust, so the host can call them too. Their bodies may use whatever
/// [a kernel's body](macro@kernel#the-body) may, and a device inlines every call.
///
/// ```
/// use usm::prelude::*;
///
/// #[function]
/// fn lerp<T: Float>(from: T, to: T, share: T) -> T {
///     from + (to - from) * share
/// }
///
/// #[kernel]
/// fn halfway(target: f32, x: &mut f32) {
///     *x = lerp(*x, target, 0.5);
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut x = DeviceArray::from_slice(&q, &[2.0, 6.0])?;
/// q.launch(2, halfway(4.0, &mut x))?;
/// assert_eq!(x.to_vec()?, [lerp(2.0, 4.0, 0.5), 5.0]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// - For methods, put the attribute on the whole `impl` block. This includes your implementations
///   of the traits of `core`, such as `Add` and `Iterator`.
/// - For a trait of your own, mark the trait as well as each of its `impl` blocks.
/// - A marked block may contain a method that no device could run, such as one that returns a
///   `String`. Only a kernel that calls this method is refused, when it is launched.
/// - A function that waits at a barrier is an `async fn`, and its caller awaits it.
/// - Items that are declared inside a kernel or a marked function need no attribute.
/// - Any other attribute macro goes above `#[function]`, so that devices see what it writes.
pub use usm_macros::function;

/// Lets kernels use a struct or an enum.
///
/// The fields may have any type that kernels can use, and the type stays an ordinary one on the
/// host. Put the attribute above the derives. Derived `Clone`, `Default`, `PartialEq`, `PartialOrd`
/// and `Ord` then work in kernels too. The type cannot have a `Drop`, since a device would not run
/// it.
///
/// A kernel can take such a type by value if it is `Copy`, and holds only
/// [`Data`](trait@crate::Data), `bool` and other types that a kernel can take by value.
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
///
/// This attribute does not let an array hold the type. For that, use
/// [`#[derive(Data)]`](derive@Data) instead, which also does all that the attribute does.
pub use usm_macros::kernel_type;

/// Makes a [`Closure`](crate::Closure): a function that the host can pass to a kernel or to [an
/// algorithm](crate::algorithms).
///
/// The macro takes either a closure, whose body is written as a kernel's is, or the name of a
/// function. That function is built in, as `f32::max` is, or has [`#[function]`](macro@function). A
/// closure that is written inside a kernel needs no macro.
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
///
/// The closure has one to three parameters. Write out the type of a parameter if the body uses its
/// methods or fields.
///
/// It captures the variables that it names by copying them, so each must be
/// [`Data`](trait@crate::Data), a `bool` or another `Closure`. It cannot capture `self`, an array
/// such as a [`DeviceArray`](crate::DeviceArray), or a variable whose name starts with a capital.
/// The captured values become arguments of the launch, so the kernel is compiled once for each
/// `closure!` in your source, and not for each value.
pub use usm_macros::closure;

/// Implements [`Data`](trait@crate::Data) for a struct, so that arrays can hold it and kernels can
/// use it.
///
/// The struct must be `Copy` and `#[repr(C)]` or `#[repr(transparent)]`, and all its fields must be
/// `Data`. A struct with padding does not compile: reorder its fields, or fill each gap with a
/// field.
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
/// A generic struct is checked for padding with each type that it is used with:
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

/// Lets a kernel take a struct of parameters as one parameter, whose arguments are passed by name.
///
/// The struct has named fields and exactly one lifetime. Each field may have any type that [a
/// kernel's parameter](macro@kernel#parameters) may, except `Item` and `NdItem`.
///
/// The derive declares a second struct for the host to fill in. For a struct `Table` it is called
/// `TableArgs`. It has the same fields, and each holds the argument for that field.
///
/// That struct is `Copy` if all its fields only read, so one value can serve many launches. If it
/// holds a `&mut`, a launch uses it up, so build it anew at each launch.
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

/// Declares an array of *local memory*, which the work-items of one work-group share.
///
/// `local![f32; 64]` gives a `&[Cell<f32>; 64]`. Each work-group has an array of its own, whose
/// contents start unspecified. On a GPU this is the fast memory that CUDA calls shared memory. See
/// [`NdItem`](crate::NdItem) for work-groups and barriers.
///
/// ```
/// use usm::prelude::*;
///
/// #[kernel]
/// async fn rotate(item: NdItem, x: &mut u32) {
///     let (tile, [i]) = (local![u32; 4], item.local_id());
///     tile[i].set(*x);
///     item.barrier().await;
///     *x = tile[(i + 1) % 4].get();
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut x = DeviceArray::from_slice(&q, &[1, 2, 3, 4])?;
/// q.launch(NdRange::new([4], [4]), rotate(&mut x))?;
/// assert_eq!(x.to_vec()?, [2, 3, 4, 1]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// The elements are [`Data`](trait@crate::Data) or `bool`, and the length is a constant. To choose
/// the length at the launch, pass [`local(len)`](fn@crate::local) as an argument instead.
///
/// The macro may also stand in a [`#[function]`](macro@function). Each `local!` in the source is
/// one array, however often its function is called.
///
/// # Panics
///
/// It panics outside a kernel, so the host cannot call a function that has one.
///
/// ```should_panic
/// let tile = usm::local![u32; 4];
/// ```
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
