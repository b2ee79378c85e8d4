#[derive(Clone, Debug, Default, PartialEq, PartialOrd, Ord)]
pub enum Option<T> {
    #[default]
    None,
    Some(T),
}

impl<T> Option<T> {
    pub fn is_some(&self) -> bool { matches!(self, Some(_)) }
    pub fn is_none(&self) -> bool { matches!(self, None) }
    pub fn as_ref(&self) -> Option<&T> { match self { Some(x) => Some(x), None => None } }
    pub fn as_mut(&mut self) -> Option<&mut T> { match self { Some(x) => Some(x), None => None } }
    pub fn take(&mut self) -> Option<T> { crate::mem::replace(self, None) }

    pub fn unwrap(self) -> T {
        match self {
            Some(x) => x,
            None => panic!("called `Option::unwrap()` on a `None` value"),
        }
    }

    pub fn expect(self, message: &str) -> T {
        match self {
            Some(x) => x,
            None => panic!("{message}"),
        }
    }

    pub fn unwrap_or(self, default: T) -> T { match self { Some(x) => x, None => default } }
    pub fn unwrap_or_else<F>(self, f: F) -> T { match self { Some(x) => x, None => f() } }
    pub fn unwrap_or_default(self) -> T { match self { Some(x) => x, None => T::default() } }
    pub fn map<U, F>(self, f: F) -> Option<U> { match self { Some(x) => Some(f(x)), None => None } }
    pub fn map_or<U, F>(self, default: U, f: F) -> U { match self { Some(x) => f(x), None => default } }
    pub fn and_then<U, F>(self, f: F) -> Option<U> { match self { Some(x) => f(x), None => None } }
    pub fn or(self, other: Option<T>) -> Option<T> { match self { Some(x) => Some(x), None => other } }
    pub fn or_else<F>(self, f: F) -> Option<T> { match self { Some(x) => Some(x), None => f() } }
    pub fn ok_or<E>(self, error: E) -> Result<T, E> { match self { Some(x) => Ok(x), None => Err(error) } }
    pub fn ok_or_else<E, F>(self, f: F) -> Result<T, E> { match self { Some(x) => Ok(x), None => Err(f()) } }
}

impl<T> Option<&T> {
    pub fn copied(self) -> Option<T> { match self { Some(x) => Some(*x), None => None } }
    pub fn cloned(self) -> Option<T> { match self { Some(x) => Some(T::clone(x)), None => None } }
}

impl<T> From<T> for Option<T> {
    fn from(value: T) -> Self { Some(value) }
}
