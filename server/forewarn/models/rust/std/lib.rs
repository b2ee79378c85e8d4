//! Models the parts of the standard library that are intrinsic, unsafe, or needed when rust-src is
//! not installed. An item here replaces the one of the same name in the same top-level module, and
//! all other items are read from the real source. Checked against Rust 1.95.
//!
//! This crate is interpreted, never compiled. A function without a body is implemented by the native
//! function of that name in `languages/rust/builtins`. If there is none, calls to it are opaque.
//!
//! - `#[remaining_members_in(path)]`: the real trait, in module `path` of `core`, has more members.
//! - `#[all_impls_modeled]`: the real source is not searched for impls of this trait.
//! - `#[structural]`: this impl applies to primitives, and to types that derive the trait.
//! - `#[may_panic]`: if the native function declines, the real function is evaluated.
//! - `#[checked_by_source]`: the real function supplies the guards, and this one the effect.

pub mod collections;
pub mod convert;
pub mod iter;
pub mod num;
pub mod ops;
pub mod option;
pub mod result;
pub mod slice;
pub mod str;
pub mod vec;

pub mod prelude {
    pub use crate::borrow::ToOwned;
    pub use crate::boxed::Box;
    pub use crate::clone::Clone;
    pub use crate::cmp::{Eq, Ord, PartialEq, PartialOrd};
    pub use crate::convert::{AsMut, AsRef, From, Into, TryFrom, TryInto};
    pub use crate::default::Default;
    pub use crate::iter::{DoubleEndedIterator, ExactSizeIterator, Extend, IntoIterator, Iterator};
    pub use crate::marker::{Copy, Send, Sized, Sync};
    pub use crate::mem::{drop, size_of};
    pub use crate::ops::{Drop, Fn, FnMut, FnOnce};
    pub use crate::option::Option::{self, None, Some};
    pub use crate::result::Result::{self, Err, Ok};
    pub use crate::string::{String, ToString};
    pub use crate::vec::Vec;
}

// Intrinsics, which the models of other crates import from the crate `forewarn`.

/// Returns an unknown value of type `T`.
pub fn unknown<T>() -> T;
/// Returns the items or characters of `collection` as a collection of type `T`.
pub fn convert_collection<T, U>(collection: U) -> T;
/// Returns the unknown `value` with `metadata` attached under `name`.
pub fn with_metadata<T, U>(value: T, name: &str, metadata: U) -> T;
/// Returns the metadata attached to `value` under `name`.
pub fn get_metadata<T, U>(value: &U, name: &str) -> T;
/// Returns an unknown value limited to the `candidates` whose variant name `variant` may have.
pub fn select_matching_variants<T, U, V>(variant: U, candidates: V) -> T;
/// Returns the variant of the enum `T` that has the same name as `variant`.
pub fn create_matching_variant<T, U>(variant: U) -> T;

pub mod marker {
    pub trait Copy: Clone {}
    pub trait Send {}
    pub trait Sized {}
    pub trait Sync {}
}

pub mod cell {
    /// Its contents are always unknown, because they can change behind a shared reference.
    pub struct UnsafeCell<T>;

    impl<T> UnsafeCell<T> {
        pub fn new(value: T) -> Self;
        pub fn into_inner(self) -> T;
        pub fn get(&self) -> *mut T;
        pub fn get_mut(&mut self) -> &mut T;
    }
}

pub mod clone {
    #[all_impls_modeled]
    pub trait Clone {
        fn clone(&self) -> Self;
    }

    #[structural]
    impl<T> Clone for T {
        fn clone(&self) -> T;
    }
}

pub mod default {
    pub trait Default {
        fn default() -> Self;
    }

    #[structural]
    impl<T> Default for T {
        fn default() -> T;
    }
}

pub mod borrow {
    #[all_impls_modeled]
    pub trait ToOwned {
        type Owned;
        fn to_owned(&self) -> Self::Owned;
    }

    impl ToOwned for str {
        type Owned = String;
        fn to_owned(&self) -> String { crate::convert_collection(self) }
    }

    impl<T> ToOwned for [T] {
        type Owned = Vec<T>;
        fn to_owned(&self) -> Vec<T> { crate::convert_collection(self) }
    }

    impl<T> ToOwned for T {
        type Owned = T;
        fn to_owned(&self) -> T { self.clone() }
    }
}

pub mod cmp {
    #[derive(Clone, Debug, PartialEq, PartialOrd)]
    pub enum Ordering { Less = -1, Equal = 0, Greater = 1 }

    pub trait PartialEq<Rhs = Self> {
        fn eq(&self, other: &Rhs) -> bool;
        fn ne(&self, other: &Rhs) -> bool { !(self == other) }
    }

    pub trait Eq: PartialEq {}

    pub trait PartialOrd<Rhs = Self>: PartialEq<Rhs> {
        fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;
        fn lt(&self, other: &Rhs) -> bool { matches!(Self::partial_cmp(self, other), Some(Ordering::Less)) }
        fn gt(&self, other: &Rhs) -> bool { matches!(Self::partial_cmp(self, other), Some(Ordering::Greater)) }
        fn le(&self, other: &Rhs) -> bool {
            matches!(Self::partial_cmp(self, other), Some(Ordering::Less | Ordering::Equal))
        }
        fn ge(&self, other: &Rhs) -> bool {
            matches!(Self::partial_cmp(self, other), Some(Ordering::Greater | Ordering::Equal))
        }
    }

    #[remaining_members_in(cmp)]
    pub trait Ord: Eq + PartialOrd {
        fn cmp(&self, other: &Self) -> Ordering;
        fn max(self, other: Self) -> Self { if other < self { self } else { other } }
        fn min(self, other: Self) -> Self { if other < self { other } else { self } }
    }

    #[structural]
    impl<T, Rhs> PartialEq<Rhs> for T {
        fn eq(&self, other: &Rhs) -> bool;
    }

    #[structural]
    impl<T, Rhs> PartialOrd<Rhs> for T {
        fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;
    }

    #[structural]
    impl<T> Ord for T {
        fn cmp(&self, other: &T) -> Ordering;
    }

    pub fn max<T: Ord>(first: T, second: T) -> T { first.max(second) }
    pub fn min<T: Ord>(first: T, second: T) -> T { first.min(second) }
}

pub mod mem {
    pub fn drop<T>(value: T);
    pub fn size_of<T>() -> usize;

    pub fn replace<T>(place: &mut T, value: T) -> T {
        let old = *place;
        *place = value;
        old
    }

    pub struct ManuallyDrop<T>(T);

    impl<T> ManuallyDrop<T> {
        pub fn new(value: T) -> Self { ManuallyDrop(value) }
    }

    impl<T> crate::ops::Deref for ManuallyDrop<T> {
        type Target = T;
        fn deref(&self) -> &T { &self.0 }
    }

    impl<T> crate::ops::DerefMut for ManuallyDrop<T> {
        fn deref_mut(&mut self) -> &mut T { &mut self.0 }
    }

    pub fn swap<T>(first: &mut T, second: &mut T) { *first = replace(second, *first); }
    pub fn take<T: Default>(place: &mut T) -> T { replace(place, T::default()) }
}

pub mod intrinsics {
    pub fn const_eval_select<A, F, G, R>(arguments: A, called_in_const: F, called_at_runtime: G) -> R;
    pub fn likely(condition: bool) -> bool { condition }
    pub fn unlikely(condition: bool) -> bool { condition }
}

pub mod fmt {
    pub struct Formatter;
    pub type Result = crate::result::Result<(), Error>;
    pub struct Error;

    #[all_impls_modeled]
    pub trait Debug {
        fn fmt(&self, f: &mut Formatter) -> Result;
    }

    #[all_impls_modeled]
    pub trait Display {
        fn fmt(&self, f: &mut Formatter) -> Result;
    }

    #[all_impls_modeled]
    pub trait Write {
        fn write_str(&mut self, text: &str) -> Result;
    }

    fn append_text(f: &mut Formatter, text: &str);

    impl Formatter {
        pub fn write_str(&mut self, text: &str) -> Result { append_text(self, text); Ok(()) }
        pub fn pad(&mut self, text: &str) -> Result { self.write_str(text) }
    }

    impl Write for Formatter {
        fn write_str(&mut self, text: &str) -> Result { append_text(self, text); Ok(()) }
    }

    impl Display for str {
        fn fmt(&self, f: &mut Formatter) -> Result { f.write_str(self) }
    }
}

pub mod thread {
    pub struct LocalKey<T>;

    impl<T> LocalKey<T> {
        pub fn with<F, R>(&self, f: F) -> R { f(&crate::unknown::<T>()) }
    }
}

macro_rules! thread_local {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $value:expr);* $(;)?) => {
        $($visibility static $name: $crate::thread::LocalKey<$type> = $crate::unknown();)*
    };
}

pub mod string {
    #[derive(Clone, Debug, PartialEq, PartialOrd, Ord)]
    pub struct String;

    #[all_impls_modeled]
    pub trait ToString {
        fn to_string(&self) -> String;
    }

    impl<T> ToString for T {
        fn to_string(&self) -> String;
    }
}

macro_rules! define_smart_pointer {
    ($name:ident) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name<T>(T);

        impl<T> $name<T> {
            pub fn new(value: T) -> Self { $name(value) }
        }

        impl<T> crate::ops::Deref for $name<T> {
            type Target = T;
            fn deref(&self) -> &T { &self.0 }
        }

        impl<T> AsRef<T> for $name<T> {
            fn as_ref(&self) -> &T { &self.0 }
        }
    };
}

pub mod boxed {
    define_smart_pointer!(Box);
}

pub mod rc {
    define_smart_pointer!(Rc);
}

pub mod sync {
    define_smart_pointer!(Arc);
}
