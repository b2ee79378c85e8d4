/// Models every standard iterator that calls no closure, as the sequence of its remaining items.
#[derive(Clone)]
pub struct SequenceIter<T>;

pub struct Mapped<I, F> { source: I, f: F }
pub struct Scanned<I, S, F> { source: I, state: S, f: F }
pub struct Filtered<I, F> { source: I, keep: F }

#[remaining_members_in(iter::traits::iterator)]
pub trait Iterator {
    type Item;
    fn next(&mut self) -> Option<Self::Item>;

    fn size_hint(&self) -> (usize, Option<usize>);

    fn rev(self) -> SequenceIter<Self::Item>;
    fn skip(self, count: usize) -> SequenceIter<Self::Item>;
    fn take(self, count: usize) -> SequenceIter<Self::Item>;
    fn chain<U>(self, other: U) -> SequenceIter<Self::Item>;
    fn enumerate(self) -> SequenceIter<(usize, Self::Item)>;
    fn zip<U: IntoIterator>(self, other: U) -> SequenceIter<(Self::Item, U::Item)>;
    fn copied<T>(self) -> SequenceIter<T>;
    fn cloned<T>(self) -> SequenceIter<T>;
    fn map<B, F>(self, f: F) -> Mapped<Self, F> { Mapped { source: self, f } }
    fn filter<F>(self, keep: F) -> Filtered<Self, F> { Filtered { source: self, keep } }

    fn scan<S, B, F>(self, state: S, f: F) -> Scanned<Self, S, F> { Scanned { source: self, state, f } }

    fn collect<B>(self) -> B;
    fn count(self) -> usize;
    fn sum<S>(self) -> S;
    fn product<P>(self) -> P;
    fn max(self) -> Option<Self::Item>;
    fn min(self) -> Option<Self::Item>;
    fn last(self) -> Option<Self::Item>;

    fn fold<B, F>(self, mut total: B, mut f: F) -> B {
        for item in self { total = f(total, item); }
        total
    }

    /// Returns the last result of `f`, because the success variant of `R` is not otherwise known.
    fn try_fold<B, F, R>(&mut self, mut total: B, mut f: F) -> R {
        let mut step = crate::unknown::<R>();
        while let Some(item) = self.next() { step = f(total, item); total = step?; }
        step
    }

    fn for_each<F>(self, mut f: F) {
        for item in self { f(item); }
    }

    fn nth(&mut self, mut n: usize) -> Option<Self::Item> {
        while n > 0 { self.next()?; n -= 1; }
        self.next()
    }

    fn all<F>(&mut self, mut f: F) -> bool {
        while let Some(item) = self.next() { if !f(item) { return false; } }
        true
    }

    fn any<F>(&mut self, mut f: F) -> bool {
        while let Some(item) = self.next() { if f(item) { return true; } }
        false
    }

    fn find<F>(&mut self, mut f: F) -> Option<Self::Item> {
        while let Some(item) = self.next() { if f(&item) { return Some(item); } }
        None
    }

    fn position<F>(&mut self, mut f: F) -> Option<usize> {
        let mut index = 0;
        while let Some(item) = self.next() { if f(item) { return Some(index); } index += 1; }
        None
    }
}

pub trait IntoIterator {
    type Item;
    type IntoIter;
    fn into_iter(self) -> Self::IntoIter;
}

#[all_impls_modeled]
pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;
}

#[all_impls_modeled]
pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize;
}

#[all_impls_modeled]
pub trait Extend<A> {
    fn extend<I>(&mut self, items: I);
}

impl<I: Iterator> IntoIterator for I {
    type Item = I::Item;
    type IntoIter = I;
    fn into_iter(self) -> I { self }
}

impl<I: Iterator> Iterator for &mut I {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> { I::next(*self) }
}

impl<T> SequenceIter<T> {
    pub fn len(&self) -> usize;
    pub fn next_back(&mut self) -> Option<T>;
}

impl<T> Iterator for SequenceIter<T> {
    type Item = T;
    fn next(&mut self) -> Option<T>;
}

impl<I: Iterator, F> Iterator for Mapped<I, F> {
    type Item = _;
    fn next(&mut self) -> Option<Self::Item> { Some((self.f)(self.source.next()?)) }
}

impl<I: Iterator, S, F> Iterator for Scanned<I, S, F> {
    type Item = _;
    fn next(&mut self) -> Option<Self::Item> { (self.f)(&mut self.state, self.source.next()?) }
}

impl<I: Iterator, F> Iterator for Filtered<I, F> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> { self.source.find(&mut self.keep) }
}
