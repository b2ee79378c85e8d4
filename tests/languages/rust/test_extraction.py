import pytest

from forewarn.base.types import Package
from forewarn.languages.rust.extraction.extractor import RustSiteExtractor
from tests.languages.rust.projects import write_files

ERRORS = """
#[derive(thiserror::Error, Debug)]
pub enum Error {
    /// Documented.
    #[error("rank {got} in {op}")]
    Rank { got: usize, op: &'static str },
    #[error("io: {0}")]
    Io(String),
}

pub enum ParseError { Empty, Long(usize) }

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("nothing to parse"),
            Self::Long(n) => write!(f, "{} bytes are too many", n),
        }
    }
}

macro_rules! require {
    ($holds:expr, $($t:tt)*) => { if !$holds { panic!($($t)*) } };
}
"""


def extract_sites(directory, code, **other_modules):
    files = {f"src/{name}.rs": text for name, text in {"lib": code, **other_modules}.items()}
    write_files(directory, files)
    extractor = RustSiteExtractor(
        Package("rust", "shop", "1.0.0", str(directory), (str(directory / "src"),), "")
    )
    return [site for path in extractor.list_files() for site in extractor.extract_sites(path)]


@pytest.mark.parametrize(
    ("body", "error_class", "message", "guard"),
    [
        (
            'panic!("{} of {name:?} {{x}} {0}", a.len())',
            "panic",
            "{a.len()} of {name} {x} {a.len()}",
            "",
        ),
        ('panic!(concat!("a", "b {n}"), n = f(1, 2))', "panic", "ab {f(1, 2)}", ""),
        ('unimplemented!("é \\\n   later")', "panic", "not implemented: é later", ""),
        ("todo!()", "panic", "not yet implemented", ""),
        (
            'unreachable!(r#"a "b""#)',
            "panic",
            'internal error: entered unreachable code: a "b"',
            "",
        ),
        ("assert!(n != 0)", "panic", "assertion failed: n != 0", "n == 0"),
        (
            "assert_eq!(a, b)",
            "panic",
            "assertion `left == right` failed\n  left: {a}\n right: {b}",
            "a != b",
        ),
        ('x.get(0).expect("first")', "panic", "first", "x.get(0) is None or Err"),
        ('if n > 3 { bail!("big {n}") }', None, "big {n}", "n > 3"),
        ('ensure!(ok, "not ok")', None, "not ok", "!ok"),
        ('if ok {} else { return Err(anyhow!("no {}", n)) }', None, "no {n}", "!ok"),
        ('match &k { A | B => 1, _ => panic!("k") }', "panic", "k", "!matches!(k, A | B)"),
        ('match k { Ok(_) => 1, Err(e) => panic!("k") }', "panic", "k", "matches!(k, Err(e))"),
        ('let Some(x) = y else { panic!("y") };', "panic", "y", "!matches!(y, Some(x))"),
        ('Err(Error::Rank { got, op: "sum" }.bt())', "Error::Rank", "rank {got} in sum", ""),
        ('Err(Error::Io(format!("no {path}")))', "Error::Io", "io: no {path}", ""),
        ("x.ok_or(ParseError::Empty)", "ParseError::Empty", "nothing to parse", "x is None or Err"),
        ('require!(n > 0, "n is {}", n)', "panic", "n is {n}", "n <= 0"),
    ],
)
def test_site_has_message_and_guard(tmp_path, body, error_class, message, guard):
    sites = extract_sites(
        tmp_path, f"impl<T> Pool<T> {{\n fn take() {{ {body} }}\n}}", error=ERRORS
    )
    (site,) = [candidate for candidate in sites if candidate.short_path == "shop/src/lib.rs"]
    assert (site.function, site.line, site.error_class) == ("Pool::take", 2, error_class)
    assert (str(site.templates[0]), site.guard) == (message, guard)


def test_error_types_are_extracted_as_sites(tmp_path):
    messages = {
        site.function: str(site.templates[0])
        for site in extract_sites(tmp_path, ERRORS)
        if site.templates
    }
    assert messages == {
        "Error::Rank": "rank {got} in {op}",
        "Error::Io": "io: {0}",
        "ParseError::Empty": "nothing to parse",
        "ParseError::Long": "{n} bytes are too many",
    }


def test_site_in_macro_has_function_and_guard(tmp_path):
    code = 'macro_rules! m { () => { impl A for $t { fn f() { if n > 1 { panic!("n") } } } } }'
    (site,) = extract_sites(tmp_path, code)
    assert (site.function, site.guard) == ("$t::f", "n > 1")


def test_extraction_skips_tests_comments_and_strings_but_not_features(tmp_path):
    code = """
/// panic!("doc")
fn a() { /* panic!("comment") */ let _ = "panic!(1)"; match r { Err(e) => Err(e) } }
#[cfg(all(test, unix))]
mod checks { fn b() { panic!("module") } }
#[cfg(test)]
mod extra;
#[tokio::test]
async fn c() { panic!("test") }
#[cfg(feature = "cuda")]
fn d() { panic!("kept") }
"""
    sites = extract_sites(tmp_path, code, extra='fn e() { panic!("file") }')
    assert [str(site.templates[0]) for site in sites] == ["kept"]


def test_bom_and_crlf_do_not_change_sites(tmp_path):
    assert extract_sites(tmp_path, "\ufeff" + ERRORS.replace("\n", "\r\n")) == extract_sites(
        tmp_path, ERRORS
    )
