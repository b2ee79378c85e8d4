import argparse
import ast
import inspect
import os
import tarfile
import textwrap

import pytest

from forewarn.base.types import Package
from forewarn.languages.python.environment import model_paths
from forewarn.languages.python.extraction.extractor import PythonSiteExtractor
from tests.index.support import write_file


@pytest.fixture
def library(tmp_path):
    def create_library(source, **other_modules):
        for name, text in {"main": source, "__init__": "", **other_modules}.items():
            write_file(tmp_path / "lib" / f"{name}.py", text)
        package = Package("python", "lib", "1", str(tmp_path), (str(tmp_path / "lib"),), "")
        return PythonSiteExtractor(package), str(tmp_path / "lib/main.py")

    return create_library


@pytest.fixture
def sites(library):
    def extract_sites(source, **other_modules):
        extractor, path = library(source, **other_modules)
        return extractor.extract_sites(path)

    return extract_sites


def wrap_in_function(body):
    return "def f(x, y):\n" + textwrap.indent(body, "    ")


def format_templates(site):
    return [str(template) for template in site.templates]


def test_site_has_location_class_message_and_guard(sites):
    (site,) = sites("""
        class Kiln:
            def fire(self, heat):
                if heat > 9:
                    raise ValueError(
                        f"heat {heat} is too high"
                    )
    """)
    assert (site.package, site.version, site.short_path) == ("lib", "1", "lib/main.py")
    assert (site.line, site.end_line, site.function) == (4, 6, "Kiln.fire")
    assert (site.error_class, site.guard) == ("ValueError", "heat > 9")
    assert format_templates(site) == ["heat {heat} is too high"]


MESSAGES = {
    'raise E(f"got {x!r} and {y.shape[0]:>3}")': ["got {x} and {y.shape[0]}"],
    'raise E("got %s, %5.2f%% of %r" % (x, y, "a"))': ["got {x}, {y}% of {'a'}"],
    'raise E("got %(a)s" % {"a": x})': ["got {x}"],
    'raise E("got %*d of %s" % (3, x, y))': ["got {x} of {y}"],
    'raise E("{} {{and}} {b.size}".format(x, b=y))': ["{x} {and} {y.size}"],
    'raise E("{1} before {0}".format(x, "this"))': ["this before {x}"],
    'raise E("bad { brace".format(x))': ["bad { brace"],
    'raise E("bad " + str(x) + "!")': ["bad {x}!"],
    'raise E("one" if x else "two")': ["one", "two"],
    'raise E(x or "fallback")': ["fallback"],
    'raise E(_("no %s") % x)': ["no {x}"],
    'raise E(textwrap.dedent(f"""\n  a {x}\n  b""").strip())': ["a {x}\nb"],
    'raise E(" ".join(["too", f"big {x}"]))': ["too big {x}"],
    'raise E(message="by keyword")': ["by keyword"],
    'raise OSError(2, "gone", x)': ["[Errno {errno}] gone: {filename}"],
    'raise E("late").with_traceback(y)': ["late"],
    'assert x, f"need {y}"': ["need {y}"],
    "raise E(x)": [],
    'm = "old"\nm = "new"\nraise E(m)': ["new"],
    'm = "old"\nif x:\n  m = "a"\nelse:\n  m = "b"\nraise E(m)': ["a", "b"],
    'm = "base"\nif x:\n  m += f", not {x}"\nraise E(m)': ["base", "base, not {x}"],
    'm = "a"\nif x:\n  m = "b"\n  return\nraise E(m)': ["a"],
    'm = "a"\nif x:\n  m = "b"\nelse:\n  raise E(m)': ["a"],
    'm = "a"\nfor m in x:\n  raise E(m)': [],
    'm = "a"\nm, *y = x\nraise E(m)': [],
    'm = "a"\ntry: x()\nexcept E as m:\n  raise F(m)': [],
    'm = "need {}"\nraise E(m.format(x))': ["need {x}"],
    'e = E("made earlier")\nraise e': ["made earlier"],
    'for bad, m in [(x, "no x"), (y, "no y")]:\n  raise E(m)': ["no x", "no y"],
    'm = []\nm.append("the first thing is wrong")\nraise E("; ".join(m))': [
        "{...}the first thing is wrong{...}"
    ],
}


@pytest.mark.parametrize(("body", "expected"), MESSAGES.items())
def test_message_templates_are_extracted(sites, body, expected):
    assert format_templates(sites(wrap_in_function(body))[-1]) == expected


GUARDS = {
    "raise E": "",
    "assert x > 0": "not (x > 0)",
    "assert not x": "x",
    "assert x is None": "x is not None",
    "if x or y:\n  if y:\n    raise E": "(x or y) and y",
    "if x == 1: pass\nelif x in y: pass\nelse: raise E": "x != 1 and x not in y",
    "if x and y: pass\nelse: raise E": "not (x and y)",
    "if x == 1: return\nif y: return\nraise E": "x != 1 and not y",
    "try: x()\nexcept (A, B):\n  raise E": "(A, B) was caught",
    "match x:\n  case [a] if a: raise E": "x matches [a] and a",
    "match x:\n  case 1: pass\n  case _: raise E": "x matches no other case",
    "for a in x: pass\nelse: raise E": "the loop over x ends without a break",
    "if (x  # why\n    and y):\n  raise E": "x and y",
    "if f(\n  x,\n  y\n) > 1:\n  raise E": "f(x, y) > 1",
    "if 'é' + x:\n  raise E": "'é' + x",
}


@pytest.mark.parametrize(("body", "expected"), GUARDS.items())
def test_guards_are_extracted(sites, body, expected):
    assert sites(wrap_in_function(body))[-1].guard == expected


CLASSES = {
    "raise errors.BadThing(x)": "BadThing",
    "raise NotImplementedError": "NotImplementedError",
    "raise IOError(x)": "OSError",
    "assert x": "AssertionError",
    "raise x": None,
    "raise type(x)('again')": None,
    "raise (A if x else B)('either')": None,
    "try: x()\nexcept KeyError:\n  raise": "KeyError",
}


@pytest.mark.parametrize(("body", "expected"), CLASSES.items())
def test_error_classes_are_extracted(sites, body, expected):
    assert sites(wrap_in_function(body))[-1].error_class == expected


def test_messages_resolve_constants_and_tables(sites):
    extracted = sites(
        """
        from . import words
        from lib.words import LIMIT
        TABLE = {"a": "first {}", "b": "second {}"}
        class Base:
            TEXT = "from the class"
        class Kiln(Base):
            def f(self, key):
                raise E(self.TEXT)
                raise E(LIMIT % key)
                raise E(words.LIMIT % key)
                raise E(TABLE["b"].format(key))
                raise E(TABLE.get(key, "neither"))
        """,
        words='LIMIT = "over %d"',
    )
    assert list(map(format_templates, extracted)) == [
        ["from the class"],
        ["over {key}"],
        ["over {key}"],
        ["second {key}"],
        ["first {}", "second {}", "neither"],
    ]


def test_message_helpers_are_inlined_with_arguments(sites):
    extracted = sites(
        """
        from lib import refusal, check
        def f(pinned):
            raise RuntimeError(refusal("mode", pinned))
            raise RuntimeError(refusal("size", pinned, auto=False))
            ok, why = check(pinned)
            raise error(why)
        def error(text):
            return KeyError(f"lookup: {text}")
        """,
        __init__="from .policy import *",
        policy="""
        def refusal(control, requested, *, auto=True):
            remedy = "Choose Auto." if auto else "Turn it off."
            return f"{control}='{requested}' was refused. {remedy}"
        def check(value):
            return False, "no good"
        """,
    )
    assert [(site.error_class, format_templates(site)) for site in extracted] == [
        ("RuntimeError", ["mode='{pinned}' was refused. Choose Auto."]),
        ("RuntimeError", ["size='{pinned}' was refused. Turn it off."]),
        ("KeyError", ["lookup: no good"]),
    ]


def test_messages_use_exception_class_formatting(sites):
    extracted = sites(
        """
        from .errors import Cold, Colder, Shown as Alias, Tagged
        def f(n):
            raise Cold(n)
            raise Colder
            raise Alias("glaze", n)
            raise Tagged("it broke")
        """,
        errors="""
        class Cold(Exception):
            def __init__(self, degrees):
                super().__init__(f"only {degrees} degrees")
        class Colder(Cold):
            def __init__(self):
                Cold.__init__(self, "zero")
        class Shown(Exception):
            def __init__(self, what, count):
                self.what, self.count = what, count
            def __str__(self):
                return "%s ran out after %d" % (self.what, self.count)
        class Tagged(Exception):
            def __str__(self):
                return "[kiln] " + super().__str__()
        """,
    )
    assert [(site.error_class, format_templates(site)) for site in extracted] == [
        ("Cold", ["only {n} degrees"]),
        ("Colder", ["only zero degrees"]),
        ("Shown", ["glaze ran out after {self.count}"]),
        ("Tagged", ["[kiln] it broke"]),
    ]


def test_message_passed_to_raising_helper_maps_to_its_site(library):
    extractor, path = library(
        """
        from .checks import check
        def f(x):
            check(x > 0, lambda: f"x must be positive, not {x}")
            print("not an error at all")
        """,
        checks="""
        def check(condition, message):
            check_with(TypeError, condition, message)
        def check_with(kind, condition, message):
            if not condition:
                raise kind(str(message()))
        """,
    )
    (site,) = extractor.extract_helper_sites(path)
    assert (site.short_path, site.line, site.error_class) == ("lib/checks.py", 5, "TypeError")
    assert format_templates(site) == ["x must be positive, not {x}"]
    assert extractor.extract_sites(path) == []


def test_model_site_comment_sets_model_id(sites, tmp_path, monkeypatch):
    source = "raise E(\n  'a'  # site: lib.first\n)\nraise E('b')"
    assert [site.model_id for site in sites(source)] == [None, None]
    monkeypatch.setattr(model_paths, "MODEL_ROOTS", [str(tmp_path)])
    assert [site.model_id for site in sites(source)] == ["lib.first", None]


def test_unknown_syntax_skips_only_its_statement(sites):
    extracted = sites("def f(x):\n    y = x ?? 1\n    if x:\n        raise E('kept')\n")
    assert [(site.line, site.guard, format_templates(site)) for site in extracted] == [
        (4, "x", ["kept"])
    ]


@pytest.mark.parametrize(
    "encode_source",
    [
        lambda text: b"\xef\xbb\xbf#\n" + text.encode(),
        lambda text: ("#\n" + text).replace("\n", "\r\n").encode(),
        lambda text: b"# coding: latin-1\n" + text.encode("latin-1"),
        lambda text: b"#\x0c\n" + text.encode(),
    ],
)
def test_sites_are_independent_of_encoding_and_newlines(sites, encode_source):
    text = "if f(x,\n     y):\n    raise E('''caf\u00e9\nclosed''')\n"
    assert sites(encode_source(text)) == sites(b"#\n" + text.encode()) != []


def test_edited_file_is_reparsed(library, tmp_path):
    extractor, path = library("raise E('before')")
    assert format_templates(extractor.extract_sites(path)[0]) == ["before"]
    write_file(tmp_path / "lib/main.py", "raise E('and after')")
    assert format_templates(extractor.extract_sites(path)[0]) == ["and after"]


def test_listing_skips_tests_and_symlink_cycles_but_keeps_helpers(library, tmp_path):
    names = ["tests/test_a", "test/test_b", "conftest", "testing/tools", "web/test/client"]
    extractor, _ = library("", **dict.fromkeys(names, ""))
    (tmp_path / "lib/loop").symlink_to(tmp_path / "lib")
    (tmp_path / "lib/itself.py").symlink_to(tmp_path / "lib/itself.py")
    extracted = {os.path.relpath(path, tmp_path / "lib") for path in extractor.list_files()}
    assert extracted == {
        "__init__.py",
        "main.py",
        "itself.py",
        "testing/tools.py",
        "web/test/client.py",
    }
    assert extractor.extract_sites(str(tmp_path / "lib/itself.py")) == []


UNREADABLE_SOURCES = {
    "binary": b"raise E\0\x01\x02",
    "badly encoded": b"raise E('\xff\xfe')",
    "huge": b"raise E\n" + b"#" * 6_000_000,
    "deeply nested": b"raise E(" + b"-" * 100_000 + b"1)",
}


@pytest.mark.parametrize("source", UNREADABLE_SOURCES.values(), ids=UNREADABLE_SOURCES)
def test_unreadable_source_has_no_sites(sites, source):
    assert sites(source) == []


PATHOLOGICAL_SOURCES = {
    "doubling": "m = 'ab'\n" + "m = m + m\n" * 200 + "raise E(m)",
    "branching": "m = 'a'\n" + "if x: m += f'b{x}'\n" * 200 + "raise E(m)",
    "recursive": "def m(x): return m(x) + m(x + 'a')\nraise E(m('a'))",
    "cyclic import": "from .main import m\nfrom .main import *\nraise E(m)",
    "cyclic class": "class E(E):\n  def __str__(self): return self.a\nraise E()",
    "long sum": "raise E(" + "+".join(["'a'"] * 900) + ")",
    "long chain": "if x: pass\n" + "elif x: pass\n" * 400 + "else: raise E('a')",
    "long attribute": "raise E(f'{x" + ".a" * 900 + "}')",
    "wide field": "raise E('%999999999999s {:999999999999}'.format('a') % 'a' * 10**12)",
}


@pytest.mark.parametrize("source", PATHOLOGICAL_SOURCES.values(), ids=PATHOLOGICAL_SOURCES)
def test_pathological_source_yields_bounded_site(sites, source):
    (site,) = sites(source)
    assert len(site.templates) <= 32
    assert max(map(len, [*format_templates(site), site.guard])) < 20_000


IRREGULAR_INDENTATION = '''
"""A docstring with
def fake():
    pass
"""
class Kiln:
    def quiet(self,
    a,
    ):
        text = """
dedented
"""
# a comment at the margin
        return f"{a} isn't " \\
"hot"
    async def loud(self):
        raise E(self.quiet("it"))
'''
DEDENTED = "\nif x:\n    def quiet():\n        return [\n1]\n    raise E('after')\n"


def test_deferred_function_parsing_preserves_line_numbers(sites):
    assert [(s.line, format_templates(s)) for s in sites(IRREGULAR_INDENTATION.encode())] == [
        (17, ["it isn't hot"])
    ]
    assert [(s.line, s.guard) for s in sites(DEDENTED.encode())] == [(6, "x")]


EARLY_RAISES = """
def label(size):
    if size < 0:
        raise E("negative size")
    text = "size is out of range"
    return text

def outer(size):
    def inner():
        raise E(late)
    size += 1
    late = "bound after the raise"

def check_size(size):
    # Nothing is above this.
    limit = 3
    raise E(label(size))
    limit = 4
"""


def test_code_after_last_raise_is_parsed_on_demand(sites):
    assert [format_templates(site) for site in sites(EARLY_RAISES)] == [
        ["negative size"],
        ["bound after the raise"],
        ["size is out of range"],
    ]


@pytest.mark.parametrize("module", [argparse, inspect, tarfile])
def test_every_raise_and_assert_of_real_source_is_found(sites, module):
    source = inspect.getsource(module)
    nodes = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Raise | ast.Assert)]
    extracted = [(site.line, site.end_line) for site in sites(source.encode())]
    assert extracted == sorted((node.lineno, node.end_lineno) for node in nodes) != []
