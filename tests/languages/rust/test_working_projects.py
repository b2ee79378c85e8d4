"""Working projects that each test an assumption of the analysis, and failing counterparts."""

import pytest

from tests.languages.rust.projects import create_manifest
from tests.languages.rust.scenarios import (
    Scenario,
    assert_commands,
    assert_findings,
    prepare_scenario,
)

LIBRARY = """
pub fn batch(size: usize) { assert!(size > 0, "empty batch"); }
pub fn parse(size: usize) -> Result<usize, String> {
    if size == 0 { Err("empty".to_string()) } else { Ok(size) }
}
"""
MACROS = """
use proc_macro::TokenStream;
fn replace(item: TokenStream) -> TokenStream {
    item.to_string().replace("batch(0)", "batch(1)").replace("> 0", "< 9").parse().unwrap()
}
#[proc_macro_attribute]
pub fn rewrite(_: TokenStream, item: TokenStream) -> TokenStream { replace(item) }
#[proc_macro] pub fn rewritten(item: TokenStream) -> TokenStream { replace(item) }
#[proc_macro]
pub fn grow(name: TokenStream) -> TokenStream { format!("{name} += 1;").parse().unwrap() }
#[proc_macro]
pub fn declare(_: TokenStream) -> TokenStream { "const SIZE: usize = 1;".parse().unwrap() }
#[proc_macro_derive(Sized)] pub fn sized(_: TokenStream) -> TokenStream {
    "impl Job { fn size(&self) -> usize { 1 } }".parse().unwrap()
}
#[proc_macro_derive(Default)] pub fn default(_: TokenStream) -> TokenStream {
    "impl Default for Job { fn default() -> Job { Job { size: 1 } } }".parse().unwrap()
}
"""
MAIN = "app/src/main.rs"


def create_scenario(files, library="", passing=("run",), panicking=()):
    dependencies = '[dependencies]\ndep = { path = "../dep" }\n'
    common = {"dep/Cargo.toml": create_manifest("dep"), "dep/src/lib.rs": LIBRARY + library}
    if "macros::" in library + "".join(files.values()):
        macros = 'macros = { path = "../macros" }'
        dependencies += macros
        common["dep/Cargo.toml"] += f"[dependencies]\n{macros}"
        common["macros/Cargo.toml"] = create_manifest("macros", "[lib]\nproc-macro = true")
        common["macros/src/lib.rs"] = MACROS
    common["app/Cargo.toml"] = create_manifest("app", dependencies)
    return Scenario(common | files, passing, panicking)


SCENARIOS = {
    "error_handled_in_another_file": create_scenario(
        {
            MAIN: "mod load;\nfn main() { dep::batch(load::preferred().unwrap_or(8)) }",
            "app/src/load.rs": "pub fn preferred() -> Result<usize, String> { Ok(dep::parse(0)?) }",
        }
    ),
    "error_expected_by_an_integration_test": create_scenario(
        {
            "app/src/lib.rs": """pub struct Loader;
impl Loader { pub fn empty(&self) -> Result<usize, String> { Ok(dep::parse(0)?) } }""",
            "app/tests/api.rs": "#[test] fn rejects() { assert!(app::Loader.empty().is_err()) }",
        },
        passing=("test --test api",),
    ),
    "error_handled_by_another_member": create_scenario(
        {
            "app/Cargo.toml": create_manifest(
                "app", '[dependencies]\ndep.path = "../dep"\n[workspace]\nmembers = ["cli"]'
            ),
            "app/src/lib.rs": """fn read() -> Result<usize, String> { Ok(dep::parse(0)?) }
pub fn load() -> Result<usize, String> { Ok(read()? + 1) }""",
            "app/cli/Cargo.toml": create_manifest("cli", '[dependencies]\napp.path = ".."'),
            "app/cli/src/main.rs": """use app::load as probe;
fn main() { if let Err(error) = probe() { println!("{error}") } }""",
        },
        passing=("run -p cli",),
    ),
    "error_handled_in_the_same_file": create_scenario(
        {
            MAIN: """
fn first() -> Result<usize, String> { Ok(dep::parse(0)?) }
fn second() -> Result<usize, String> { Ok(dep::parse(0)?) }
fn third() -> Option<usize> { Some(dep::parse(0).ok()?) }
fn main() {
    for attempt in [first as fn() -> _, second] { if attempt().is_ok() { return } }
    println!("{:?}", third());
    let fourth = || -> Result<usize, String> { Ok(dep::parse(0)?) };
    assert!(fourth().is_err());
}"""
        }
    ),
    "panic_caught_by_a_caller": create_scenario(
        {
            MAIN: """mod probes;
fn probe() { dep::batch(0) }
fn main() {
    assert!(std::panic::catch_unwind(probe).is_err());
    assert!(std::panic::catch_unwind(|| probes::outer()).is_err());
}""",
            "app/src/probes.rs": "pub fn outer() { inner() }\nfn inner() { dep::batch(0) }",
        }
    ),
    "panic_caught_by_a_helper": create_scenario(
        {
            MAIN: """mod support;
macro_rules! assert_panics { ($e:expr) => { assert!(std::panic::catch_unwind(|| $e).is_err()) } }
fn by_function() { assert!(support::panics(|| dep::batch(0))) }
fn by_library() { dep::expect_panic(|| dep::batch(0)) }
fn by_macro() { assert_panics!(dep::batch(0)) }
fn main() { by_function(); by_library(); by_macro() }""",
            "app/src/support.rs": """use std::panic::UnwindSafe;
pub fn panics(f: impl FnOnce() + UnwindSafe) -> bool {
    std::panic::catch_unwind(f).is_err()
}""",
        },
        "pub fn expect_panic(f: fn()) { std::panic::catch_unwind(f).unwrap_err(); }",
    ),
    "panic_in_a_joined_thread": create_scenario(
        {
            MAIN: """
fn worker() { dep::batch(0) }
fn named() { assert!(std::thread::spawn(worker).join().is_err()) }
fn closure() {
    let handle = std::thread::spawn(|| dep::batch(0));
    if handle.join().is_err() { println!("the worker failed") }
}
fn survives(task: fn()) -> bool { std::thread::spawn(task).join().is_ok() }
fn helper() { assert!(!survives(|| dep::batch(0))) }
fn main() { named(); closure(); helper() }"""
        }
    ),
    "tests_that_expect_a_panic_or_are_skipped": create_scenario(
        {
            "app/src/lib.rs": """
#[cfg(test)]
mod tests {
    fn empty_batch() { dep::batch(0) }
    #[test] #[should_panic] fn through_a_helper() { empty_batch() }
    #[test] #[cfg_attr(debug_assertions, should_panic)] fn in_debug() { dep::batch(0) }
    #[test] #[ignore = "known to fail"] fn skipped() { dep::batch(0) }
}"""
        },
        passing=("test --lib",),
    ),
    "items_for_tests_only": create_scenario(
        {
            MAIN: """
#[cfg(test)] const SIZE: usize = 0;
#[cfg(not(test))] const SIZE: usize = 8;
mod real { pub fn size() -> usize { 8 } }
use real::*;
#[cfg(test)] fn size() -> usize { 0 }
fn main() { dep::batch(SIZE); dep::batch(size()) }"""
        }
    ),
    "attribute_macros": create_scenario(
        {
            MAIN: """
#[macros::rewrite] fn function() { dep::batch(0) }
#[macros::rewrite] mod module { pub fn f() { dep::batch(0) } }
#[macros::rewrite] fn outer() { fn inner() { dep::batch(0) } inner() }
#[cfg_attr(debug_assertions, macros::rewrite)] fn conditional() { dep::batch(0) }
fn main() { function(); module::f(); outer(); conditional(); dep::relaxed::check(0) }"""
        },
        '#[macros::rewrite] pub mod relaxed { pub fn check(n: u8) { assert!(n > 0, "zero") } }',
    ),
    "function_like_macros": create_scenario(
        {
            MAIN: """
mod defaults { pub const SIZE: usize = 0; }
use defaults::*;
macros::declare!();
fn shadowed() { dep::batch(SIZE) }
fn main() {
    macros::rewritten!(dep::batch(0));
    let mut size = 0;
    macros::grow!(size);
    dep::batch(size);
    shadowed();
}"""
        }
    ),
    "derive_macros": create_scenario(
        {
            MAIN: "mod custom;\nmod method;\nfn main() { custom::run(); method::run() }",
            "app/src/custom.rs": """#[derive(macros::Default)] struct Job { size: usize }
pub fn run() { dep::batch(Job::default().size) }""",
            "app/src/method.rs": """trait Size { fn size(&self) -> usize { 0 } }
#[derive(macros::Sized)] struct Job;
impl Size for Job {}
pub fn run() { dep::batch(Job.size()) }""",
        }
    ),
    "generated_code": create_scenario(
        {
            "app/build.rs": """fn main() {
    let directory = std::env::var("OUT_DIR").unwrap();
    std::fs::write(directory + "/size.rs", "const SIZE: usize = 4;").unwrap();
    println!("cargo:rustc-env=WIDTH=4");
}""",
            MAIN: """mod defaults { pub const SIZE: usize = 0; }
use defaults::*;
include!(concat!(env!("OUT_DIR"), "/size.rs"));
fn main() { dep::batch(SIZE); dep::batch(option_env!("WIDTH").map_or(0, str::len)) }""",
        }
    ),
    "macro_for_each_profile": create_scenario(
        {
            MAIN: """
fn main() { dep::reserve(16); dep::reserve_constant(16) }"""
        },
        """
#[cfg(debug_assertions)] macro_rules! limit { () => { 64 } }
#[cfg(not(debug_assertions))] macro_rules! limit { () => { 8 } }
#[cfg(debug_assertions)] macro_rules! declare { ($name:ident) => { const $name: usize = 64; } }
#[cfg(not(debug_assertions))] macro_rules! declare { ($name:ident) => { const $name: usize = 8; } }
declare!(LIMIT);
pub fn reserve(count: usize) { assert!(count <= limit!(), "too many") }
pub fn reserve_constant(count: usize) { assert!(count <= LIMIT, "too many") }""",
        panicking=("run --release",),
    ),
    "type_from_later_use": create_scenario(
        {
            MAIN: """
fn main() {
    let value = 1;
    dep::wide(value);
    dep::bytes(value);
    let _: u64 = value;
    let high = 1 << 31;
    dep::positive(high as i64);
    let _: u32 = high;
    let all = !0;
    dep::positive(all as i64);
    let _: u8 = all;
    let third = 0.1 + 0.2;
    dep::at_most(third, 0.3);
    dep::at_least(third);
    let _: f32 = third;
}"""
        },
        """
pub trait Width { const BITS: u32; }
impl Width for i32 { const BITS: u32 = 32; }
impl Width for u64 { const BITS: u32 = 64; }
pub fn wide<T: Width>(_: T) { assert!(T::BITS == 64, "narrow") }
pub fn bytes<T>(_: T) { assert!(std::mem::size_of::<T>() == 8, "narrow") }
pub fn positive(n: i64) { assert!(n > 0, "negative") }
pub fn at_most<T: PartialOrd>(n: T, limit: T) { assert!(n <= limit, "large") }
pub fn at_least<T: Into<f64>>(n: T) { assert!(n.into() > 0.30000001, "small") }""",
    ),
    "dynamic_dispatch": create_scenario(
        {
            MAIN: """
struct Lax;
impl dep::Policy for Lax { fn check(&self, _: usize) {} }
fn through_object(policy: &dyn dep::Policy) { policy.check(0) }
fn through_generic<P: dep::Policy>(policy: P) { policy.check(0) }
fn main() {
    let mut policy: Box<dyn dep::Policy> = Box::new(dep::Strict);
    policy = Box::new(Lax);
    policy.check(0);
    through_object(&Lax);
    through_generic(Lax);
}"""
        },
        """
pub trait Policy { fn check(&self, size: usize) { batch(size) } }
pub struct Strict;
impl Policy for Strict {}""",
    ),
    "destructors": create_scenario(
        {
            MAIN: """
struct Reset<'a>(&'a mut usize);
impl Drop for Reset<'_> { fn drop(&mut self) { *self.0 = 4 } }
struct Nested<'a>(Option<&'a mut usize>);
impl Drop for Nested<'_> { fn drop(&mut self) { if let Some(n) = &mut self.0 { **n = 4 } } }
struct Late<'a>(Option<&'a mut usize>);
impl Drop for Late<'_> { fn drop(&mut self) { if let Some(n) = &mut self.0 { **n = 4 } } }
fn main() {
    let mut first = 0;
    { let _guard = Reset(&mut first); }
    dep::batch(first);
    let mut second = 0;
    { let _guard = Nested(Some(&mut second)); }
    dep::batch(second);
    let mut third = 0;
    { let mut guard = Late(None); guard.0 = Some(&mut third); }
    dep::batch(third);
    let mut fourth = 0;
    { let _guard = dep::Defer(|| fourth = 4); }
    dep::batch(fourth);
}"""
        },
        """
pub struct Defer<F: FnMut()>(pub F);
impl<F: FnMut()> Drop for Defer<F> { fn drop(&mut self) { (self.0)() } }""",
    ),
    "writes_through_a_macro": create_scenario(
        {
            MAIN: """
macro_rules! first { ($list:expr) => { $list[0] } }
macro_rules! same { ($place:expr) => { $place } }
fn main() {
    let (mut added, mut assigned, mut borrowed) = ([0], [0], [0]);
    first!(added) += 1;
    dep::batch(added[0]);
    first!(assigned) = 1;
    dep::batch(assigned[0]);
    *(&mut first!(borrowed)) = 1;
    dep::batch(borrowed[0]);
    let mut items = Vec::new();
    same!(items).push(1);
    dep::batch(items.len());
}"""
        }
    ),
    "shared_mutation": create_scenario(
        {
            MAIN: """
use std::{cell::Cell, rc::Rc, sync::{atomic::{AtomicUsize, Ordering}, Mutex}};
static mut GLOBAL: usize = 0;
static COUNT: AtomicUsize = AtomicUsize::new(0);
static LOCKED: Mutex<usize> = Mutex::new(0);
thread_local!(static LOCAL: Cell<usize> = const { Cell::new(0) });
fn initialise() {
    unsafe { GLOBAL = 1 };
    COUNT.store(1, Ordering::SeqCst);
    *LOCKED.lock().unwrap() = 1;
    LOCAL.set(1);
}
fn read() {
    dep::batch(unsafe { GLOBAL });
    dep::batch(COUNT.load(Ordering::SeqCst));
    dep::batch(*LOCKED.lock().unwrap());
    dep::batch(LOCAL.get());
}
fn main() {
    initialise();
    read();
    let shared = Rc::new(Cell::new(0));
    shared.clone().set(1);
    dep::batch(shared.get());
    let mut raw = 0;
    let pointer: *mut usize = &mut raw;
    unsafe { *pointer = 1 };
    dep::batch(raw);
    let mut scoped = 0;
    std::thread::scope(|scope| { scope.spawn(|| scoped = 1); });
    dep::batch(scoped);
}"""
        }
    ),
    "module_shared_by_two_programs": create_scenario(
        {
            MAIN: "mod shared;\nconst SIZE: usize = 4;\nfn main() { shared::run() }",
            "app/src/lib.rs": "mod shared;\nconst SIZE: usize = 0;",
            "app/src/shared.rs": "pub fn run() { dep::batch(crate::SIZE) }",
        }
    ),
    "unreachable_calls": create_scenario(
        {
            MAIN: """
#[allow(non_upper_case_globals)] const automatic: usize = 99;
fn main() {
    let size = 0;
    match size { automatic => dep::batch(size), _ => {} }
    if cfg!(target_os = "none") { dep::batch(size) }
}"""
        }
    ),
}

# Code that resembles a handler must not hide these.
SCENARIOS |= {
    "error_returned_through_other_files": create_scenario(
        {
            MAIN: """mod load;
struct Other;
impl Other { fn new() -> Option<Other> { None } }
fn build() -> Result<load::Loader, String> { load::Loader::new().map_err(|error| error + "!") }
fn main() {
    let _ = (Vec::<u8>::new(), Other::new().is_some());
    // build().is_ok()
    println!("{}", build().unwrap().0);
}""",
            "app/src/load.rs": """pub struct Loader(pub usize);
impl Loader {
    pub fn new() -> Result<Self, String> {
        Ok(Self(dep::parse(0)?)) //~ certain
    }
}""",
        },
        passing=(),
        panicking=("run",),
    ),
    "panic_passes_a_caller_that_handles_errors": create_scenario(
        {
            MAIN: "mod load;\nfn main() { let _ = load::run().is_ok(); }",
            "app/src/load.rs": """pub fn run() -> Result<(), ()> {
    dep::parse(0).unwrap(); //~ certain
    Ok(())
}""",
        },
        passing=(),
        panicking=("run",),
    ),
    "thread_whose_panic_is_passed_on": create_scenario(
        {
            MAIN: """
fn main() {
    let handle = std::thread::spawn(|| {
        dep::batch(0); //~ certain
    });
    println!("{}", ["a", "b"].join(","));
    handle.join().unwrap();
}"""
        },
        passing=(),
        panicking=("run",),
    ),
    "handler_in_another_program": create_scenario(
        {
            MAIN: """fn run() -> Result<usize, String> {
    Ok(dep::parse(0)?) //~ certain
}
fn main() { run().unwrap(); }""",
            "app/src/bin/b.rs": "fn run() -> Option<u8> { None } fn main() { run().is_none(); }",
        },
        passing=(),
        panicking=("run --bin app",),
    ),
    "own_library_is_linked_without_its_test_items": create_scenario(
        {
            "app/src/lib.rs": """#[cfg(test)] pub fn open(_: usize) {}
#[cfg(not(test))] pub fn open(size: usize) { assert!(size > 0, "empty") }""",
            MAIN: "fn main() {\n    app::open(0) //~ certain\n}",
        },
        passing=(),
        panicking=("run",),
    ),
    "module_that_fails_in_both_programs": create_scenario(
        {
            MAIN: "mod shared;\nconst SIZE: usize = 0;\nfn main() { shared::run() }",
            "app/src/lib.rs": "mod shared;\nconst SIZE: usize = 0;",
            "app/src/shared.rs": "pub fn run() {\n    dep::batch(crate::SIZE) //~ certain\n}",
        },
        passing=(),
        panicking=("run",),
    ),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_only_failing_project_has_certain_finding(name, tmp_path, monkeypatch):
    prepare_scenario(SCENARIOS[name], tmp_path, monkeypatch)
    assert_findings(SCENARIOS[name], tmp_path)


@pytest.mark.parametrize("name", SCENARIOS)
def test_cargo_confirms_label(name, tmp_path, monkeypatch):
    prepare_scenario(SCENARIOS[name], tmp_path, monkeypatch)
    assert_commands(SCENARIOS[name], tmp_path)
