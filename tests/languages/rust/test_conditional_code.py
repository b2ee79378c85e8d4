"""Conditional code, with a feature that only some builds have: each case passes only with it."""

import re

from tests.languages.rust.projects import create_manifest
from tests.languages.rust.scenarios import Scenario, assert_findings, prepare_scenario, run_cargo

# `ON` and `OFF` stand for the attributes. `strict` rejects 5, and `lax` accepts it.
CASES = {
    "functions": "ON fn f(n: u8) { lax(n) } OFF fn f(n: u8) { strict(n) }",
    "statement": "fn f(n: u8) { OFF strict(n); }",
    "early_return": "fn f(n: u8) { ON { return; } strict(n) }",
    "tail_blocks": "fn g() -> u8 { ON { 0 } OFF { 5 } } fn f(n: u8) { strict(n.min(g())) }",
    "shadowing_let": "fn f(n: u8) { ON let n = n - 5; strict(n) }",
    "item_over_glob": "mod a { pub use super::lax as f; } use a::*; OFF fn f(n: u8) { strict(n) }",
    "item_over_outer_scope": "fn f(n: u8) { OFF fn lax(n: u8) { strict(n) } lax(n) }",
    "globs": """mod a { pub use super::strict as f; } mod b { pub use super::lax as f; }
        OFF use a::*; ON use b::*;""",
    "items_behind_globs": """mod a { OFF pub use super::strict as f; }
        mod b { ON pub use super::lax as f; } use a::*; use b::*;""",
    "inner_attribute": """mod a { #![cfg(not(feature = "alternative"))]
        impl super::S { pub fn m(n: u8) { super::strict(n) } } }
        struct S; trait T { fn m(_: u8) {} } impl T for S {} fn f(n: u8) { S::m(n) }""",
    "item_from_a_macro": """macro_rules! make { ($name:ident) => { fn $name(_: u8) {} } }
        ON make!(f); OFF fn f(n: u8) { strict(n) }""",
    "macro_item_over_glob": """macro_rules! make { ($f:ident) => { use crate::strict as $f; } }
        mod a { pub use super::lax as f; } use a::*; OFF make!(f);""",
    "cfg_select_over_glob": """mod a { pub use super::strict as f; } use a::*;
        cfg_select! { feature = "alternative" => { fn f(_: u8) {} } _ => {} }""",
    "macros": """ON macro_rules! m { ($n:expr) => { lax($n) } }
        OFF macro_rules! m { ($n:expr) => { strict($n) } } fn f(n: u8) { m!(n) }""",
    "macro_over_outer_macro": """macro_rules! m { ($n:expr) => { lax($n) } }
        fn f(n: u8) { OFF macro_rules! m { ($n:expr) => { strict($n) } } m!(n) }""",
    "macros_by_path": """mod a { ON macro_rules! m { ($n:expr) => { lax($n) } }
        OFF macro_rules! m { ($n:expr) => { strict($n) } } pub(crate) use m; }
        fn f(n: u8) { a::m!(n) }""",
    "module_path": """#[cfg_attr(feature = "alternative", path = "../../lax.rs")]
        mod file; use file::f;""",
    "method_over_trait": """struct S; trait T { fn m(&self, _: u8) {} } impl T for S {}
        impl S { OFF fn m(&self, n: u8) { strict(n) } } fn f(n: u8) { S.m(n) }""",
    "function_over_trait": """struct S; trait T { fn m(_: u8) {} } impl T for S {}
        OFF impl S { fn m(n: u8) { strict(n) } } fn f(n: u8) { S::m(n) }""",
    "methods_over_trait": """struct S; trait T { fn m(&self, n: u8) { strict(n) } } impl T for S {}
        impl S { ON fn m(&self, _: u8) {} OFF fn m(&self, n: u8) { strict(n) } }
        fn f(n: u8) { S.m(n) }""",
    "impls_in_two_modules": """struct S; OFF impl S { fn m(n: u8) { strict(n) } }
        ON mod a { impl super::S { pub fn m(_: u8) {} } } fn f(n: u8) { S::m(n) }""",
    "trait_impls_in_two_modules": """struct S; trait T { fn m(n: u8); }
        OFF impl T for S { fn m(n: u8) { strict(n) } }
        ON mod a { impl super::T for super::S { fn m(_: u8) {} } } fn f(n: u8) { S::m(n) }""",
    "override_of_a_default": """struct S; trait T { fn m(_: u8) {} }
        impl T for S { OFF fn m(n: u8) { strict(n) } } fn f(n: u8) { S::m(n) }""",
    "impl_over_deref": """struct S(I); struct I; trait T { fn m(&self, _: u8) {} } impl T for I {}
        impl std::ops::Deref for S { type Target = I; fn deref(&self) -> &I { &self.0 } }
        OFF impl T for S { fn m(&self, n: u8) { strict(n) } } fn f(n: u8) { S(I).m(n) }""",
    "impl_or_derive": """#[cfg_attr(feature = "alternative", derive(Default))] struct S(u8);
        OFF impl Default for S { fn default() -> S { S(5) } }
        fn f(n: u8) { strict(n.min(S::default().0)) }""",
    "array_element": "fn f(n: u8) { strict(n - 5 + [1, OFF 2].len() as u8 - 1) }",
    "vec_element": "fn f(n: u8) { strict(n - 5 + vec![1, OFF 2].len() as u8 - 1) }",
    "tuple_element": "fn f(n: u8) { strict((OFF n, 0, 0).0) }",
    "argument": "fn f(n: u8) { strict(OFF n, ON 0) }",
    "field_value": "struct S { n: u8 } fn f(n: u8) { strict(S { ON n: 0, OFF n: n }.n) }",
    "shorthand_field": """struct S { n: u8 }
        fn f(n: u8) { strict(S { OFF n, ..S { n: 0 } }.n) }""",
    "field_pattern": """struct S { n: u8 }
        fn f(n: u8) { if let S { OFF n: 0, .. } = (S { n }) { return } strict(n) }""",
    "match_arm": "fn f(n: u8) { match n { ON 5 => {} _ => strict(n) } }",
    "discriminant": "enum E { OFF A, B } fn f(n: u8) { strict(n.min(E::B as u8)) }",
    "nested_cfg_attr": """fn f(n: u8) {
        #[cfg_attr(feature = "alternative", allow(unused), cfg(any()))] strict(n); }""",
}
# A conditional item with no alternative is the one that is called.
CERTAIN_CASES = {
    "true_condition": "fn f(n: u8) { #[cfg(all())] strict(n); }",
    "guard_after_a_conditional_guard": 'fn f(n: u8) { ON assert!(n < 9, "large"); strict(n) }',
    "same_item_by_two_paths": "mod a { pub use super::strict as f; } use a::*; ON use strict as f;",
    "only_method": """ON struct S; ON impl S { fn m(&self, n: u8) { strict(n) } }
        ON pub fn optional(n: u8) { S.m(n) } fn f(n: u8) { strict(n) }""",
}


def create_scenario():
    modules, calls = [], []
    for name, code in (CASES | CERTAIN_CASES).items():
        code = code.replace("ON ", '#[cfg(feature = "alternative")] ')
        code = code.replace("OFF ", '#[cfg(not(feature = "alternative"))] ')
        helpers = 'pub fn strict(n: u8) { assert!(n == 0, "nonzero") } pub fn lax(_: u8) {}'
        code = code.replace("crate::", f"crate::{name}::")
        modules.append(f"pub mod {name} {{\n{helpers}\n{code}\npub fn call(n: u8) {{ f(n) }}\n}}")
        marker = " //~ certain" * (name in CERTAIN_CASES)
        calls.append(f"#[test]\nfn {name}() {{\n    dep::{name}::call(5);{marker}\n}}")
    calls.append(
        '#[cfg(feature = "alternative")] #[test]\nfn only_method_in_its_build() {\n'
        "    dep::only_method::optional(5); //~ certain\n}"
    )
    tables = (
        '[dependencies]\ndep = { path = "../dep" }\n[features]\nalternative = ["dep/alternative"]'
    )
    files = {
        "dep/Cargo.toml": create_manifest("dep", "[features]\nalternative = []"),
        "dep/src/lib.rs": "\n".join(modules),
        "dep/src/module_path/file.rs": "pub use super::strict as f;",
        "dep/lax.rs": "pub fn f(_: u8) {}",
        "app/Cargo.toml": create_manifest("app", tables),
        "app/src/lib.rs": "\n".join(calls),
    }
    return Scenario(files)


def test_conditional_code_gives_no_certain_finding(tmp_path, monkeypatch):
    prepare_scenario(scenario := create_scenario(), tmp_path, monkeypatch)
    assert_findings(scenario, tmp_path)


def test_cargo_confirms_that_each_case_passes_in_one_build_only(tmp_path, monkeypatch):
    prepare_scenario(create_scenario(), tmp_path, monkeypatch)

    def list_passing_tests(arguments):
        result = run_cargo(tmp_path / "app", f"test --lib {arguments} -- --format pretty")
        assert "test result" in result.stdout, result.stderr
        return set(re.findall(r"^test (\w+) \.\.\. ok", result.stdout, re.M))

    assert list_passing_tests("") == set()
    assert list_passing_tests("--features alternative") == set(CASES)
