"""The applicability of a corrected string in Rust."""

import pytest

from tests.languages.rust.projects import Project

LIBRARY = """
pub fn sort(order: &str) {
    if order != "ascending" && order != "stable" { panic!("unknown order"); }
}
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('shop::sort("stabel");', ["safe"]),
        ('let order: &str = "stabel"; shop::sort(order);', ["safe"]),
        ('let order = "Stable"; shop::sort(order); println!("{order}");', ["unsafe"]),
        ('shop::sort("asc");', ["unsafe"]),
        ('shop::sort("descending");', []),
        ('shop::sort("unstable");', []),
    ],
)
def test_only_clear_misspelling_without_other_readers_is_safe(tmp_path, body, expected):
    (finding,) = Project(tmp_path, library=LIBRARY).check_source(f"fn main() {{ {body} }}")
    assert [fix.applicability for fix in finding.fixes] == expected
