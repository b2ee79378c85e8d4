use crate::num::{Integer, Number, TryFromIntError};

pub trait From<T> {
    fn from(value: T) -> Self;
}

#[all_impls_modeled]
pub trait Into<T> {
    fn into(self) -> T;
}

pub trait TryFrom<T> {
    type Error;
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

#[all_impls_modeled]
pub trait TryInto<T> {
    type Error;
    fn try_into(self) -> Result<T, Self::Error>;
}

#[all_impls_modeled]
pub trait AsRef<T> {
    fn as_ref(&self) -> &T;
}

#[all_impls_modeled]
pub trait AsMut<T> {
    fn as_mut(&mut self) -> &mut T;
}

impl<T: Number, U: Number> From<U> for T {
    fn from(value: U) -> T { value as T }
}

impl<T> From<T> for T {
    fn from(value: T) -> T { value }
}

impl<T, U> Into<U> for T {
    fn into(self) -> U { <U as From<T>>::from(self) }
}

fn fits_in<T, U>(value: U) -> bool;

impl<T: Integer, U: Integer> TryFrom<U> for T {
    type Error = TryFromIntError;

    fn try_from(value: U) -> Result<T, TryFromIntError> {
        if fits_in::<T, U>(value) { Ok(value as T) } else { Err(TryFromIntError(())) }
    }
}

impl<T, U> TryInto<U> for T {
    type Error = <U as TryFrom<T>>::Error;
    fn try_into(self) -> Result<U, Self::Error> { <U as TryFrom<T>>::try_from(self) }
}

impl<T: AsRef<U>, U> AsRef<U> for &T {
    fn as_ref(&self) -> &U { <T as AsRef<U>>::as_ref(*self) }
}
