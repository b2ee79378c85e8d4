use crate::iter::SequenceIter;
use crate::ops::{ResolveBounds, Index};

/// Returns `items[start..end]` without a bounds check.
pub fn get_subslice<T>(items: &[T], start: usize, end: usize) -> &[T];

impl<T> [T] {
    pub fn len(&self) -> usize;
    pub fn iter(&self) -> SequenceIter<&T>;
    pub fn iter_mut(&mut self) -> SequenceIter<&mut T>;
    pub fn contains(&self, item: &T) -> bool;
    pub fn reverse(&mut self);
    pub fn swap(&mut self, a: usize, b: usize) { (self[a], self[b]) = (self[b], self[a]); }
    pub fn as_ptr(&self) -> *const T;
    pub fn as_mut_ptr(&mut self) -> *mut T;
    pub fn is_empty(&self) -> bool { self.len() == 0 }
    pub fn to_vec(&self) -> Vec<T> { crate::convert_collection(self) }
    pub fn first(&self) -> Option<&T> { if self.len() == 0 { None } else { Some(&self[0]) } }
    pub fn last(&self) -> Option<&T> { if self.len() == 0 { None } else { Some(&self[self.len() - 1]) } }
    pub fn get<I: SliceLookup<T>>(&self, index: I) -> Option<&I::Output> { index.get_from(self) }
    pub fn split_first(&self) -> Option<(&T, &[T])> { Some((self.first()?, &self[1..])) }
    pub fn split_last(&self) -> Option<(&T, &[T])> { Some((self.last()?, &self[..self.len() - 1])) }
    pub fn first_mut(&mut self) -> Option<&mut T> { if self.len() == 0 { None } else { Some(&mut self[0]) } }
    pub fn last_mut(&mut self) -> Option<&mut T> { if self.len() == 0 { None } else { Some(&mut self[self.len() - 1]) } }
    pub unsafe fn split_at_unchecked(&self, mid: usize) -> (&[T], &[T]) { (get_subslice(self, 0, mid), get_subslice(self, mid, self.len())) }
    pub unsafe fn get_unchecked<I: SliceLookup<T>>(&self, index: I) -> &I::Output;
}

/// An index or a range that `get` accepts.
pub trait SliceLookup<T> {
    type Output;
    fn get_from(self, items: &[T]) -> Option<&Self::Output>;
}

impl<T> SliceLookup<T> for usize {
    type Output = T;
    fn get_from(self, items: &[T]) -> Option<&T> { if self < items.len() { Some(&items[self]) } else { None } }
}

impl<T, R: ResolveBounds> SliceLookup<T> for R {
    type Output = [T];

    fn get_from(self, items: &[T]) -> Option<&[T]> {
        let (start, end) = self.resolve_bounds(items.len());
        if start <= end && end <= items.len() { Some(get_subslice(items, start, end)) } else { None }
    }
}

impl<T> Index<usize> for [T] {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        let len = self.len();
        assert!(index < len, "index out of bounds: the len is {len} but the index is {index}");
        &self[index]
    }
}

impl<T, R: ResolveBounds> Index<R> for [T] {
    type Output = [T];

    fn index(&self, range: R) -> &[T] {
        let len = self.len();
        let (start, end) = range.resolve_bounds(len);
        assert!(start <= len, "range start index {start} out of range for slice of length {len}");
        assert!(end <= len, "range end index {end} out of range for slice of length {len}");
        assert!(start <= end, "slice index starts at {start} but ends at {end}");
        get_subslice(self, start, end)
    }
}

impl<T, const N: usize> [T; N] {
    pub fn as_slice(&self) -> &[T] { self }
}

impl<T> AsRef<[T]> for [T] { fn as_ref(&self) -> &[T] { self } }
impl<T, const N: usize> AsRef<[T]> for [T; N] { fn as_ref(&self) -> &[T] { self } }

#[derive(Clone, Debug)]
pub struct TryFromSliceError(());

impl<T, const N: usize> TryFrom<&[T]> for [T; N] {
    type Error = TryFromSliceError;

    fn try_from(items: &[T]) -> Result<Self, TryFromSliceError> {
        if items.len() == N { Ok(crate::convert_collection(items)) } else { Err(TryFromSliceError(())) }
    }
}

macro_rules! impl_into_iterator {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> IntoIterator for &$type {
            type Item = &T;
            type IntoIter = SequenceIter<&T>;
            fn into_iter(self) -> SequenceIter<&T> { self.iter() }
        }

        impl<$($generics)*> IntoIterator for &mut $type {
            type Item = &mut T;
            type IntoIter = SequenceIter<&mut T>;
            fn into_iter(self) -> SequenceIter<&mut T> { self.iter_mut() }
        }

        impl<$($generics)*> IntoIterator for $type {
            type Item = T;
            type IntoIter = SequenceIter<T>;
            fn into_iter(self) -> SequenceIter<T> { crate::convert_collection(self) }
        }
    )*};
}

impl_into_iterator!([T] [T], [T, const N: usize] [T; N], [T] Vec<T>);
