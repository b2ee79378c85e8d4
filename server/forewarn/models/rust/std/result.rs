#[derive(Clone, Debug, PartialEq)]
pub enum Result<T, E> {
    Ok(T),
    Err(E),
}

impl<T, E> Result<T, E> {
    pub fn is_ok(&self) -> bool { matches!(self, Ok(_)) }
    pub fn is_err(&self) -> bool { matches!(self, Err(_)) }
    pub fn ok(self) -> Option<T> { match self { Ok(x) => Some(x), Err(_) => None } }
    pub fn err(self) -> Option<E> { match self { Ok(_) => None, Err(e) => Some(e) } }

    pub fn unwrap(self) -> T {
        match self {
            Ok(x) => x,
            Err(error) => panic!("called `Result::unwrap()` on an `Err` value: {error:?}"),
        }
    }

    pub fn expect(self, message: &str) -> T {
        match self {
            Ok(x) => x,
            Err(error) => panic!("{message}: {error:?}"),
        }
    }

    pub fn unwrap_err(self) -> E {
        match self {
            Ok(value) => panic!("called `Result::unwrap_err()` on an `Ok` value: {value:?}"),
            Err(e) => e,
        }
    }

    pub fn unwrap_or(self, default: T) -> T { match self { Ok(x) => x, Err(_) => default } }
    pub fn unwrap_or_else<F>(self, f: F) -> T { match self { Ok(x) => x, Err(e) => f(e) } }
    pub fn unwrap_or_default(self) -> T { match self { Ok(x) => x, Err(_) => T::default() } }
    pub fn map<U, F>(self, f: F) -> Result<U, E> { match self { Ok(x) => Ok(f(x)), Err(e) => Err(e) } }
    pub fn map_err<U, F>(self, f: F) -> Result<T, U> { match self { Ok(x) => Ok(x), Err(e) => Err(f(e)) } }
    pub fn and_then<U, F>(self, f: F) -> Result<U, E> { match self { Ok(x) => f(x), Err(e) => Err(e) } }
    pub fn or_else<U, F>(self, f: F) -> Result<T, U> { match self { Ok(x) => Ok(x), Err(e) => f(e) } }
}
