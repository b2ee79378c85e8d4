use crate::num::Number;

pub trait Fn<Args> { type Output; }
pub trait FnMut<Args> { type Output; }
pub trait FnOnce<Args> { type Output; }

#[all_impls_modeled]
pub trait Drop {
    fn drop(&mut self);
}

pub trait Deref {
    type Target;
    fn deref(&self) -> &Self::Target;
}

pub trait DerefMut: Deref {
    fn deref_mut(&mut self) -> &mut Self::Target;
}

pub trait Index<Idx> {
    type Output;
    fn index(&self, index: Idx) -> &Self::Output;
}

pub trait Neg {
    type Output;
    fn neg(self) -> Self::Output;
}

pub trait Not {
    type Output;
    fn not(self) -> Self::Output;
}

impl<T: Number> Neg for T {
    type Output = T;
    fn neg(self) -> T { -self }
}

macro_rules! define_operator {
    ($name:ident $method:ident $assign:ident $assign_method:ident $symbol:tt) => {
        pub trait $name<Rhs = Self> {
            type Output;
            fn $method(self, other: Rhs) -> Self::Output;
        }

        pub trait $assign<Rhs = Self> {
            fn $assign_method(&mut self, other: Rhs);
        }

        impl<T: Number, U: Number> $name<U> for T {
            type Output = T;
            fn $method(self, other: U) -> T { self $symbol other }
        }
    };
}

define_operator!(Add add AddAssign add_assign +);
define_operator!(Sub sub SubAssign sub_assign -);
define_operator!(Mul mul MulAssign mul_assign *);
define_operator!(Div div DivAssign div_assign /);
define_operator!(Rem rem RemAssign rem_assign %);
define_operator!(BitAnd bitand BitAndAssign bitand_assign &);
define_operator!(BitOr bitor BitOrAssign bitor_assign |);
define_operator!(BitXor bitxor BitXorAssign bitxor_assign ^);
define_operator!(Shl shl ShlAssign shl_assign <<);
define_operator!(Shr shr ShrAssign shr_assign >>);

#[derive(Clone, Debug, PartialEq)]
pub struct Range<Idx> { pub start: Idx, pub end: Idx }
#[derive(Clone, Debug, PartialEq)]
pub struct RangeInclusive<Idx> { start: Idx, end: Idx, exhausted: bool }
#[derive(Clone, Debug, PartialEq)]
pub struct RangeFrom<Idx> { pub start: Idx }
#[derive(Clone, Debug, PartialEq)]
pub struct RangeTo<Idx> { pub end: Idx }
#[derive(Clone, Debug, PartialEq)]
pub struct RangeToInclusive<Idx> { pub end: Idx }
#[derive(Clone, Debug, PartialEq)]
pub struct RangeFull;

impl<Idx> Range<Idx> {
    pub fn is_empty(&self) -> bool { !(self.start < self.end) }
    pub fn contains<U>(&self, item: &U) -> bool { self.start <= *item && *item < self.end }
}

impl<Idx> RangeInclusive<Idx> {
    pub fn new(start: Idx, end: Idx) -> Self { start..=end }
    pub fn start(&self) -> &Idx { &self.start }
    pub fn end(&self) -> &Idx { &self.end }
    pub fn is_empty(&self) -> bool { self.exhausted || !(self.start <= self.end) }
    pub fn contains<U>(&self, item: &U) -> bool {
        self.start <= *item && if self.exhausted { *item < self.end } else { *item <= self.end }
    }
}

/// Returns `value + 1`, which is known only for integers.
fn increment_integer<T>(value: T) -> T;

impl<Idx> Iterator for Range<Idx> {
    type Item = Idx;

    fn next(&mut self) -> Option<Idx> {
        if self.start < self.end { Some(crate::mem::replace(&mut self.start, increment_integer(self.start))) } else { None }
    }
}

impl<Idx> Iterator for RangeInclusive<Idx> {
    type Item = Idx;
    fn next(&mut self) -> Option<Idx>;
}

impl<Idx> Iterator for RangeFrom<Idx> {
    type Item = Idx;
    fn next(&mut self) -> Option<Idx>;
}

/// Converts a range to a start index and an exclusive end index in a sequence of `length` items.
pub trait ResolveBounds {
    fn resolve_bounds(self, length: usize) -> (usize, usize);
}

impl<T> ResolveBounds for Range<T> { fn resolve_bounds(self, length: usize) -> (usize, usize) { (self.start, self.end) } }
impl<T> ResolveBounds for RangeInclusive<T> { fn resolve_bounds(self, length: usize) -> (usize, usize) { (self.start, self.end + 1) } }
impl<T> ResolveBounds for RangeFrom<T> { fn resolve_bounds(self, length: usize) -> (usize, usize) { (self.start, length) } }
impl<T> ResolveBounds for RangeTo<T> { fn resolve_bounds(self, length: usize) -> (usize, usize) { (0, self.end) } }
impl<T> ResolveBounds for RangeToInclusive<T> { fn resolve_bounds(self, length: usize) -> (usize, usize) { (0, self.end + 1) } }
impl ResolveBounds for RangeFull { fn resolve_bounds(self, length: usize) -> (usize, usize) { (0, length) } }
