use crate::iter::SequenceIter;
use crate::ops::{ResolveBounds, Index};

pub trait FromStr {
    type Err;
    fn from_str(text: &str) -> Result<Self, Self::Err>;
}

/// Returns `text[start..end]` without a bounds check.
fn get_substring(text: &str, start: usize, end: usize) -> &str;

impl str {
    pub fn len(&self) -> usize;
    pub fn as_ptr(&self) -> *const u8;
    pub fn as_bytes(&self) -> &[u8];
    pub fn bytes(&self) -> SequenceIter<u8>;
    pub fn chars(&self) -> SequenceIter<char>;
    pub fn char_indices(&self) -> SequenceIter<(usize, char)>;
    pub fn is_char_boundary(&self, index: usize) -> bool;
    pub fn trim(&self) -> &str;
    pub fn trim_start(&self) -> &str;
    pub fn trim_end(&self) -> &str;
    pub fn to_lowercase(&self) -> String;
    pub fn to_uppercase(&self) -> String;
    pub fn to_ascii_lowercase(&self) -> String;
    pub fn to_ascii_uppercase(&self) -> String;
    pub fn starts_with<P>(&self, pattern: P) -> bool;
    pub fn ends_with<P>(&self, pattern: P) -> bool;
    pub fn contains<P>(&self, pattern: P) -> bool;
    pub fn find<P>(&self, pattern: P) -> Option<usize>;
    pub fn trim_matches<P>(&self, pattern: P) -> &str;
    pub fn trim_start_matches<P>(&self, pattern: P) -> &str;
    pub fn trim_end_matches<P>(&self, pattern: P) -> &str;
    pub fn strip_prefix<P>(&self, pattern: P) -> Option<&str>;
    pub fn strip_suffix<P>(&self, pattern: P) -> Option<&str>;
    pub fn split<P>(&self, pattern: P) -> SequenceIter<&str>;
    pub fn split_once<P>(&self, pattern: P) -> Option<(&str, &str)>;
    pub fn is_empty(&self) -> bool { self.len() == 0 }
    pub fn parse<F: FromStr>(&self) -> Result<F, F::Err> { F::from_str(self) }
}

impl<R: ResolveBounds> Index<R> for str {
    type Output = str;

    fn index(&self, range: R) -> &str {
        let len = self.len();
        let (start, end) = range.resolve_bounds(len);
        assert!(start <= len, "start byte index {start} is out of bounds of `{self}`");
        assert!(end <= len, "end byte index {end} is out of bounds of `{self}`");
        assert!(start <= end, "begin > end ({start} > {end}) when slicing `{self}`");
        assert!(self.is_char_boundary(start), "start byte index {start} is not a char boundary");
        assert!(self.is_char_boundary(end), "end byte index {end} is not a char boundary");
        get_substring(self, start, end)
    }
}

#[derive(Clone, Debug)]
enum FloatErrorKind { Empty, Invalid }

#[derive(Clone, Debug)]
struct ParseFloatError { kind: FloatErrorKind }

fn is_float(text: &str) -> bool;
fn parse_float<T>(text: &str) -> T;

impl<T: crate::num::Real> FromStr for T {
    type Err = _;

    fn from_str(text: &str) -> Result<T, Self::Err> {
        if is_float(text) { return Ok(parse_float(text)); }
        let kind = if text.is_empty() { FloatErrorKind::Empty } else { FloatErrorKind::Invalid };
        Err(ParseFloatError { kind })
    }
}

impl String {
    pub fn new() -> String;
    pub fn with_capacity(capacity: usize) -> String;
    pub fn len(&self) -> usize;
    pub fn push(&mut self, character: char);
    pub fn push_str(&mut self, text: &str);
    pub fn as_str(&self) -> &str { self }
    pub fn as_bytes(&self) -> &[u8] { self.as_str().as_bytes() }
    pub fn into_bytes(self) -> Vec<u8> { self.as_bytes().to_vec() }
    pub fn is_empty(&self) -> bool { self.len() == 0 }
}

impl crate::ops::Deref for String {
    type Target = str;
    fn deref(&self) -> &str { self }
}

impl Default for String { fn default() -> String { String::new() } }
impl From<&str> for String { fn from(text: &str) -> String { crate::convert_collection(text) } }
impl AsRef<str> for str { fn as_ref(&self) -> &str { self } }
impl AsRef<str> for String { fn as_ref(&self) -> &str { self } }
impl AsRef<[u8]> for str { fn as_ref(&self) -> &[u8] { self.as_bytes() } }
impl AsRef<[u8]> for String { fn as_ref(&self) -> &[u8] { self.as_bytes() } }
