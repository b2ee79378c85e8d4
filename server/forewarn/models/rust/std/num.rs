// Marker traits, which trait resolution implements for the numeric primitives.
pub trait Integer {}
pub trait Real {}
pub trait Number {}

#[derive(Clone, Debug, PartialEq)]
pub struct TryFromIntError(());

impl<Int: Integer> Int {
    pub const MIN: Int;
    pub const MAX: Int;
    pub const BITS: u32;

    pub fn min(self, other: Int) -> Int;
    pub fn max(self, other: Int) -> Int;
    pub fn abs(self) -> Int;
    pub fn signum(self) -> Int;
    pub fn next_power_of_two(self) -> Int;
    pub fn pow(self, exponent: u32) -> Int;
    pub fn abs_diff(self, other: Int) -> _;
    pub fn unsigned_abs(self) -> _;
    #[may_panic] pub fn div_euclid(self, other: Int) -> Int;
    #[may_panic] pub fn rem_euclid(self, other: Int) -> Int;
    #[may_panic] pub fn div_ceil(self, other: Int) -> Int;
    pub fn is_power_of_two(self) -> bool;
    pub fn is_positive(self) -> bool;
    pub fn is_negative(self) -> bool;
    pub fn is_multiple_of(self, other: Int) -> bool;
    pub fn count_ones(self) -> u32;
    pub fn leading_zeros(self) -> u32;
    pub fn trailing_zeros(self) -> u32;
    pub fn checked_add(self, other: Int) -> Option<Int>;
    pub fn checked_sub(self, other: Int) -> Option<Int>;
    pub fn checked_mul(self, other: Int) -> Option<Int>;
    pub fn checked_div(self, other: Int) -> Option<Int>;
    pub fn checked_rem(self, other: Int) -> Option<Int>;
    pub fn checked_pow(self, exponent: u32) -> Option<Int>;
    pub fn checked_neg(self) -> Option<Int>;
    pub fn checked_abs(self) -> Option<Int>;
    pub fn saturating_add(self, other: Int) -> Int;
    pub fn saturating_sub(self, other: Int) -> Int;
    pub fn saturating_mul(self, other: Int) -> Int;
    pub fn saturating_pow(self, exponent: u32) -> Int;
    pub fn wrapping_add(self, other: Int) -> Int;
    pub fn wrapping_sub(self, other: Int) -> Int;
    pub fn wrapping_mul(self, other: Int) -> Int;
    pub fn wrapping_pow(self, exponent: u32) -> Int;
    pub fn wrapping_neg(self) -> Int;
    pub fn wrapping_abs(self) -> Int;
    pub fn overflowing_add(self, other: Int) -> (Int, bool);
    pub fn overflowing_sub(self, other: Int) -> (Int, bool);
    pub fn overflowing_mul(self, other: Int) -> (Int, bool);
    pub fn overflowing_pow(self, exponent: u32) -> (Int, bool);
}

impl<Float: Real> Float {
    pub const NAN: Float = 0.0 as Float / 0.0;
    pub const INFINITY: Float = 1.0 as Float / 0.0;
    pub const NEG_INFINITY: Float = -1.0 as Float / 0.0;

    pub fn abs(self) -> Float;
    pub fn sqrt(self) -> Float;
    pub fn floor(self) -> Float;
    pub fn ceil(self) -> Float;
    pub fn trunc(self) -> Float;
    pub fn round(self) -> Float;
    pub fn min(self, other: Float) -> Float;
    pub fn max(self, other: Float) -> Float;
    pub fn is_nan(self) -> bool;
    pub fn is_finite(self) -> bool;
    pub fn is_infinite(self) -> bool;
    pub fn is_sign_negative(self) -> bool;
    pub fn is_sign_positive(self) -> bool;
}

#[derive(Clone, Debug, PartialEq, PartialOrd, Ord)]
pub struct NonZero<T>(T);

impl<T> NonZero<T> {
    pub fn new(n: T) -> Option<Self> { if n == 0 { None } else { Some(NonZero(n)) } }
    pub unsafe fn new_unchecked(n: T) -> Self { NonZero(n) }
    pub fn get(self) -> T { self.0 }
}

pub type NonZeroU8 = NonZero<u8>;
pub type NonZeroU16 = NonZero<u16>;
pub type NonZeroU32 = NonZero<u32>;
pub type NonZeroU64 = NonZero<u64>;
pub type NonZeroU128 = NonZero<u128>;
pub type NonZeroUsize = NonZero<usize>;
pub type NonZeroI8 = NonZero<i8>;
pub type NonZeroI16 = NonZero<i16>;
pub type NonZeroI32 = NonZero<i32>;
pub type NonZeroI64 = NonZero<i64>;
pub type NonZeroI128 = NonZero<i128>;
pub type NonZeroIsize = NonZero<isize>;

/// The subsecond part of a `Duration`.
#[derive(Clone, Debug, Default, PartialEq, PartialOrd, Ord)]
pub struct Nanoseconds(u32);

impl Nanoseconds {
    pub unsafe fn new_unchecked(n: u32) -> Self { Nanoseconds(n) }
    pub fn as_inner(self) -> u32 { self.0 }
}
