#[derive(Clone, Debug, PartialEq)]
pub struct Vec<T>;

/// Replaces `items[start..end]` with the items of `replacement`.
fn splice_items<T, U>(items: &mut Vec<T>, start: usize, end: usize, replacement: U);

impl<T> Vec<T> {
    pub fn new() -> Self;
    pub fn with_capacity(capacity: usize) -> Self;
    pub fn len(&self) -> usize;
    pub fn is_empty(&self) -> bool { self.len() == 0 }
    pub fn as_slice(&self) -> &[T] { self }
    pub fn as_mut_slice(&mut self) -> &mut [T] { self }
    pub fn reserve(&mut self, additional: usize) {}
    pub fn push(&mut self, item: T) { splice_items(self, self.len(), self.len(), [item]) }
    pub fn extend_from_slice(&mut self, items: &[T]) { splice_items(self, self.len(), self.len(), items) }
    pub fn shrink_to_fit(&mut self) {}
    pub fn as_ptr(&self) -> *const T;
    pub fn as_mut_ptr(&mut self) -> *mut T { self.as_mut_slice().as_mut_ptr() }
    pub fn into_boxed_slice(self) -> Box<[T]> { Box::new(*self.as_slice()) }
    pub fn clear(&mut self) { *self = Vec::new() }

    pub fn truncate(&mut self, len: usize) {
        if len < self.len() { splice_items(self, len, self.len(), []) }
    }

    pub fn resize(&mut self, len: usize, item: T) {
        if len < self.len() { self.truncate(len) } else { self.extend_from_slice(&vec![item; len - self.len()]) }
    }

    pub fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        self.truncate(self.len() - 1);
        Some(last)
    }

    #[checked_by_source]
    pub fn insert(&mut self, index: usize, item: T) { splice_items(self, index, index, [item]) }

    #[checked_by_source]
    pub fn remove(&mut self, index: usize) -> T {
        let item = if index < self.len() { self[index] } else { crate::unknown() };
        splice_items(self, index, index + 1, []);
        item
    }
}

impl<T> crate::ops::Deref for Vec<T> {
    type Target = [T];
    fn deref(&self) -> &[T] { self }
}

/// Returns `item` as a `T`, dereferenced if it is a `&T`.
fn copy_if_reference<T, U>(item: U) -> T;

impl<T, A> Extend<A> for Vec<T> {
    fn extend<I>(&mut self, items: I) { for item in items { self.push(copy_if_reference::<T, _>(item)) } }
}

impl<T> Default for Vec<T> { fn default() -> Self { Vec::new() } }
impl<T> AsRef<[T]> for Vec<T> { fn as_ref(&self) -> &[T] { self } }
impl<T> From<&[T]> for Vec<T> { fn from(items: &[T]) -> Self { crate::convert_collection(items) } }
impl<T, const N: usize> From<[T; N]> for Vec<T> { fn from(items: [T; N]) -> Self { crate::convert_collection(items) } }
