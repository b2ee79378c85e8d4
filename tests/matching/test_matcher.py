from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forewarn.base.types import Frame, Template
from forewarn.index.keys import compute_message_keys, list_key_choices
from forewarn.matching.templates import Message
from forewarn.project.settings import Settings
from forewarn.service.catalog import Catalog
from tests import prerequisites
from tests.index.support import Project, list_locations, write_file

OVEN_SOURCE = """
    from .checks import require
    def fire(heat, shape):
        if heat > 9:
            raise ValueError(f"heat {heat} is more than the kiln can bear")
        native(shape)
        raise RuntimeError(shape.text)
    def refire(heat):
        raise ValueError(f"heat {heat} is more than the kiln can bear")
    def glaze(name):
        require(name, f"no glaze is called {name} in this studio")
        raise KeyError(f"the shelf doesn't hold {name}")
        raise Cracked(name)
        raise TypeError("the door is open.\\nClose it before you fire the kiln.")
        raise OSError("the chimney is blocked by soot\\nCall a sweep.")
"""
FORGE_SOURCE = """
    def hammer(a, b):
        raise RuntimeError(f"{a} is invalid for {b}")
        raise RuntimeError(f"expected a tensor with {a} dimensions")
        raise TypeError(f"unsupported operand type(s) for +: '{a}' and '{b}'")
        raise ValueError("the bellows have split along the seam")
"""
HEAT_MESSAGE = "heat 12 is more than the kiln can bear"
RAISE_SOURCE = 'raise ValueError(f"heat {heat} is more than the kiln can bear")'
REMOTE_PATH = "/srv/venv/lib/python3.9/site-packages/kiln/oven.py"


def install_libraries(project):
    checks = "def require(ok, message):\n    if not ok:\n        raise LookupError(message)"
    project.install_package(
        "kiln", {"kiln/__init__.py": "", "kiln/oven.py": OVEN_SOURCE, "kiln/checks.py": checks}
    )
    project.install_package("forge", {"forge.py": FORGE_SOURCE})
    return project


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    return install_libraries(Project(tmp_path_factory.mktemp("studio")))


@pytest.fixture
def catalog(shared_project):
    return shared_project.create_catalog()


def test_bare_message_matches_sites_and_captures_values(catalog):
    matches = catalog.find_matches("ValueError", HEAT_MESSAGE)
    assert sorted(list_locations(matches)) == [("kiln/oven.py", 4), ("kiln/oven.py", 8)]
    assert {(match.kind, match.captures) for match in matches} == {("exact", (("heat", "12"),))}


@pytest.mark.parametrize(
    ("error_class", "message", "location"),
    [
        ("LookupError", "no glaze is called tin in this studio", ("kiln/checks.py", 3)),
        ("KeyError", "'the shelf doesn\\'t hold \"a\"'", ("kiln/oven.py", 11)),
        (
            "TypeError",
            "the door is open. Close it\n  before you fire the kiln.",
            ("kiln/oven.py", 13),
        ),
        ("OSError", "the chimney is blocked by soot", ("kiln/oven.py", 14)),
        (None, "job 3 failed: the bellows have split along the seam", ("forge.py", 5)),
        ("ValueError", "the bellows have split along the seam\n" + "note " * 99, ("forge.py", 5)),
    ],
)
def test_message_matches_in_each_printed_form(catalog, error_class, message, location):
    matches = catalog.find_matches(error_class, message)
    assert (list_locations(matches), matches[0].kind) == ([location], "exact")


@pytest.mark.parametrize(
    ("error_class", "message", "location"),
    [
        ("ValueError", "the bellows have now split along the seam", ("forge.py", 5)),
        ("ValueError", "the bellows have split along...", ("forge.py", 5)),
        ("kiln.errors.Cracked", "vase", ("kiln/oven.py", 12)),
    ],
)
def test_approximate_match_is_labelled_similar(catalog, error_class, message, location):
    (match,) = catalog.find_matches(error_class, message)
    assert (list_locations([match]), match.kind) == ([location], "similar")
    assert match.score < 0.5


@pytest.mark.parametrize(
    ("error_class", "message"),
    [
        ("RuntimeError", "stride '[2, 3]' is invalid for output of rank 5"),
        ("TypeError", "unsupported operand type(s) for +: 'int' and 'str'"),
        ("KeyError", "'vase'"),
        (None, ""),
        (None, "\ud800 '; DROP TABLE keys; -- " * 100_000),
    ],
    ids=range(5),
)
def test_unrelated_message_has_no_match(catalog, error_class, message):
    assert catalog.find_matches(error_class, message) == []


def test_site_requiring_missing_module_ranks_last(project):
    raise_source = "raise ValueError('the clay is too wet to fire')"
    optional = "if FAST:\n  import turbo as t\n" + "x = t.a\n" * 3 + raise_source
    project.install_package("kiln", {"kiln/a.py": optional, "kiln/b.py": raise_source})
    first = project.create_catalog().find_matches("ValueError", "the clay is too wet to fire")[0]
    project.install_package("turbo", {"turbo.py": ""})
    second = project.create_catalog().find_matches("ValueError", "the clay is too wet to fire")[0]
    assert list_locations([first, second]) == [("kiln/b.py", 1), ("kiln/a.py", 6)]


def test_frame_identifies_site_without_index(project):
    catalog = install_libraries(project).create_catalog()
    (match,) = catalog.find_matches(
        "ValueError", HEAT_MESSAGE, [Frame(project.get_installed_path("kiln/oven.py"), 8)], "python"
    )
    assert (match.site.line, match.score, match.is_other_version) == (8, 1.0, False)
    assert match.captures == (("heat", "12"),)
    assert catalog.count_indexed_packages()[0] == 0


def test_match_without_wait_does_not_index(project):
    catalog = install_libraries(project).create_catalog()
    assert catalog.find_matches("ValueError", HEAT_MESSAGE, wait=False) == []
    project.create_catalog().index_packages()
    assert len(catalog.find_matches("ValueError", HEAT_MESSAGE, wait=False)) == 2


def test_frame_matches_site_without_template(catalog):
    frame = Frame(REMOTE_PATH, 6, "fire", "raise RuntimeError(shape.text)")
    assert list_locations(catalog.find_matches("RuntimeError", "anything", [frame])) == [
        ("kiln/oven.py", 6)
    ]


@pytest.mark.parametrize(
    "path",
    [
        REMOTE_PATH,
        "C:\\Users\\a\\env\\Lib\\site-packages\\kiln\\oven.py",
        "/usr/lib/python3/dist-packages/kiln/oven.py",
        "kiln/oven.py",
    ],
)
def test_frame_from_other_version_is_flagged(catalog, path):
    matches = catalog.find_matches(
        "ValueError", HEAT_MESSAGE, [Frame(path, 4, "refire", RAISE_SOURCE + "  # old")]
    )
    assert not matches[0].is_other_version
    matches = catalog.find_matches(
        "ValueError", HEAT_MESSAGE, [Frame(path, 6, "refire", RAISE_SOURCE)]
    )
    assert (matches[0].site.line, matches[0].is_other_version) == (8, True)


def test_moved_raise_is_searched_only_in_its_package(project):
    catalog = install_libraries(project).create_catalog()
    frames = [Frame(REMOTE_PATH, 2, "glaze", "raise LookupError(message)")]
    (match,) = catalog.find_matches("LookupError", "no glaze is called tin in this studio", frames)
    assert (match.site.short_path, match.is_other_version) == ("kiln/checks.py", True)
    assert catalog.find_matches("ValueError", "the bellows have split along the seam", frames) == []
    assert catalog.count_indexed_packages()[0] == 1


def test_user_files_are_not_mapped_to_libraries(shared_project, catalog):
    write_file(shared_project.root / "forge.py", "")
    assert {
        catalog.find_installed_file(p) for p in ("forge.py", "/app/kiln/oven.py", "<stdin>")
    } == {None}


def test_native_error_matches_record_without_site(project):
    install_libraries(project).add_record(
        "dims", "expected a tensor with {n} dimensions", "csrc/check.cpp"
    )
    catalog = project.create_catalog()
    catalog.index_packages()
    in_library = Frame(project.get_installed_path("kiln/oven.py"), 5, "fire", "native(shape)")
    for frame in (in_library, Frame(in_library.path, 5), Frame(str(project.root / "a.py"), 1)):
        (match,) = catalog.find_matches(
            "RuntimeError", "expected a tensor with 3 dimensions", [frame]
        )
        assert (match.site, match.advice.id, match.captures) == (None, "dims", (("n", "3"),))


def test_reraising_site_is_followed_by_record_of_original_error(project):
    install_libraries(project).add_record(
        "dims", "expected a tensor with {n} dimensions", "a.cpp", repo="x/y"
    )
    frame = Frame(REMOTE_PATH, 6, "fire", "raise RuntimeError(shape.text)")
    message = "worker 0 failed:\nexpected a tensor with 3 dimensions"
    site, record = project.create_catalog().find_matches("RuntimeError", message, [frame])
    assert (site.site.line, record.advice.id) == (6, "dims")


def test_record_matches_only_its_language(project):
    project.add_record("js", "the socket hung up early", "lib/http.js")
    catalog = project.create_catalog()
    matches = [
        catalog.find_matches("Error", "the socket hung up early", (), language)
        for language in ("node", "go")
    ]
    assert [len(results) for results in matches] == [1, 0]


SAMPLES = {
    "Error: only f32 can be quantized": "only f32 can be quantized",
    'called `Result::unwrap()` on an `Err` value: Msg("only f32 can be quantized")': "only f32",
    "Invalid dtype (expected DType::QFloat, got F32)": "Invalid dtype",
    "not implemented: Not yet supported, will be used for quantization": "Not yet supported, will",
    "RuntimeError: transformer_quant='fp8' could not be used: no kernels. Choose Auto to let the"
    " backend pick the fastest precision this host can run, or Off to run the checkpoint as-is.": (
        "transformer_quant="
    ),
}


@pytest.mark.parametrize("imported", [False, True])
def test_sample_messages_rank_their_records_first(project, imported):
    project.add_record("short", "Not yet supported", "crates/burn-backend/src/cubecl.rs")
    records = (str(prerequisites.require_errlookup_directory() / "samples"),) if imported else ()
    catalog = Catalog(project.root, Settings(records=records), {})
    for message, prefix in SAMPLES.items():
        (match,) = catalog.find_matches(None, message)
        assert (match.kind, match.advice.message[: len(prefix)]) == ("exact", prefix)
    assert (
        catalog.find_matches("panic", "not implemented: Not yet supported")[0].advice.id == "short"
    )


PIECE = st.text(alphabet="ab é漢:'\\\n_1", max_size=12)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.tuples(PIECE, PIECE), min_size=1, max_size=4))
def test_template_matches_and_is_indexed_for_any_values(pieces):
    literals, values = zip(*pieces, strict=True)
    template = Template(literals, values[1:])
    text = "".join(list(chain.from_iterable(pieces))[:-1])
    if any(map(str.strip, literals)):
        assert Message(text).align_template(template)
    for keys in list_key_choices([template]):
        assert set(keys) <= compute_message_keys(text)


COMPETING_SITES_SOURCE = """
    def load(clay):
        if isinstance(clay, bytes):
            raise TypeError(f"the wheel takes no {type(clay).__name__} today")
        if isinstance(clay, str):
            raise TypeError(f"the wheel takes no {type(clay).__name__} today")
    def plain(kind):
        raise ValueError(f"a glaze of {kind} runs off the pot")
    def porcelain(kind):
        raise ValueError(f"a glaze of {kind} runs off the pot")
    def count(pots):
        raise ValueError(f"the shelf is too short for {len(pots)} pots")
        raise ValueError(f"Cannot throw {pots} to {shelf}")
        raise ValueError(f"{name} must be one of: {options}")
        raise KeyError(f"Unknown clay body: {name}")
    def stack(pots):
        assert pots, "there is nothing here to stack"
    def pack(pots):
        try:
            stack(pots)
        except AssertionError as error:
            raise ValueError(error) from error
        except Cracked:
            raise
        raise TypeError(f"Parsed {name} are zero.")
        raise TypeError(f"pack() got an unexpected keyword argument '{name}'")
        raise TypeError(f"{caller}() got an unexpected keyword argument '{name}'")
        raise ValueError(f"--the {name} is not level--".strip("-"))
"""


@pytest.mark.parametrize(
    ("error_class", "message", "line"),
    [
        ("TypeError", "the wheel takes no str today", 5),
        ("ValueError", "a glaze of porcelain runs off the pot", 9),
        ("ValueError", "the shelf is too short for 12 pots", 11),
        ("ValueError", "the shelf is too short for tall pots", None),
        ("ValueError", "Cannot throw vase to top", 12),
        ("ValueError", "Cannot throw the wet clay from here to the far shelf", None),
        ("ValueError", "cone must be one of: 'four', 'six', 'eight', 'ten', 'twelve'", 13),
        ("KeyError", "'Unknown clay body: red stoneware'", 14),
        ("ValueError", "there is nothing here to stack", 21),
        ("Cracked", "vase", None),
        ("ValueError", "the wheel is not level", 27),
        ("TypeError", "Parsed firing times are zero.", 24),
        ("TypeError", "pack() got an unexpected keyword argument 'lid'", 25),
        ("TypeError", "print() got an unexpected keyword argument 'lid'", None),
    ],
)
def test_captured_values_disambiguate_sites(project, error_class, message, line):
    project.install_package("wheel", {"wheel.py": COMPETING_SITES_SOURCE})
    matches = project.create_catalog().find_matches(error_class, message)
    exact = [match for match in matches if match.kind == "exact" or error_class == "Cracked"]
    assert list_locations(exact)[:1] == ([("wheel.py", line)] if line else [])
    assert [match.score for match in matches] == sorted(
        (match.score for match in matches), reverse=True
    )


def test_helper_ranks_first_only_within_its_package(project):
    raise_source = "raise ValueError('the clay is too wet to fire')"
    project.install_package("kiln", {"kiln/a.py": raise_source, "kiln/utils.py": raise_source})
    project.install_package("pots", {"pots/deep/base.py": raise_source})
    matches = project.create_catalog().find_matches("ValueError", "the clay is too wet to fire")
    assert [path for path, _ in list_locations(matches)] == [
        "kiln/utils.py",
        "kiln/a.py",
        "pots/deep/base.py",
    ]
