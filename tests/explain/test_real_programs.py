"""Runs real programs and explains their output. The failing line of each ends in `# here`."""

import subprocess
import sys
from textwrap import dedent

import pytest

from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace
from tests import prerequisites
from tests.logs.samples import parse_chunks

SHARED_SOURCE = """
def share(shelves):
    '''
    >>> share(0)
    1
    '''
    return 1 / shelves  # here
"""
PROGRAMS = {
    "thread": "import threading; threading.Thread(target=share, args=[0]).start()",
    "task": """
        import asyncio
        async def work(): share(0)
        async def main(): asyncio.create_task(work()); await asyncio.sleep(0.01)
        asyncio.run(main())""",
    "pool": """
        import multiprocessing
        if __name__ == "__main__":
            with multiprocessing.Pool(1) as pool: pool.map(share, [0])""",
    "executor": """
        from concurrent.futures import ProcessPoolExecutor
        if __name__ == "__main__":
            with ProcessPoolExecutor(1) as pool: pool.submit(share, 0).result()""",
    "logged and raised again": """
        import logging
        def main():
            try: share(0)
            except Exception: logging.exception("no luck"); raise
        main()""",
    "chain": """
        try: int("x")
        except ValueError: share(0)""",
    "doctest": "import doctest; doctest.testmod()",
    "unittest": """
        import unittest
        class Test(unittest.TestCase):
            def test(self): share(0)
        unittest.main()""",
}


def run_and_explain(directory, name, source, command):
    path = directory / name
    path.write_text(source)
    result = subprocess.run(
        command,
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )
    (failure,) = Workspace(directory, Settings()).explain_traces(
        parse_chunks(result.stdout), str(directory), wait=False
    )
    line = next(n for n, text in enumerate(source.splitlines(), 1) if text.endswith(" here"))
    assert (failure.user_frame.path, failure.user_frame.line) == (str(path), line)
    return failure


@pytest.mark.parametrize("name", PROGRAMS)
def test_python_failure_is_located(tmp_path, name):
    source = SHARED_SOURCE + dedent(PROGRAMS[name])
    failure = run_and_explain(tmp_path, "shop.py", source, [sys.executable, "shop.py"])
    assert (failure.error_class, failure.message) == ("ZeroDivisionError", "division by zero")
    assert [cause.error_class for cause in failure.causes] == ["ValueError"] * (name == "chain")


@pytest.mark.parametrize("style", ["long", "short", "line", "native"])
def test_pytest_failure_is_located_in_each_style(tmp_path, style):
    source = f"{SHARED_SOURCE}def test():\n    try: int('x')\n    except ValueError: share(0)\n"
    command = [sys.executable, "-m", "pytest", f"--tb={style}", "--color=yes", "--showlocals"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        failure = run_and_explain(tmp_path, "test_shop.py", source, command)
    assert (failure.error_class, failure.message) == ("ZeroDivisionError", "division by zero")


def test_worker_traceback_under_pytest_is_merged(tmp_path):
    source = SHARED_SOURCE + "import multiprocessing as m\ndef test(): m.Pool(1).map(share, [0])\n"
    assert not run_and_explain(
        tmp_path, "test_shop.py", source, [sys.executable, "-m", "pytest"]
    ).causes


def test_nested_exception_group_members_become_causes(tmp_path):
    source = dedent("""
        def caught(error):
            try: raise error
            except Exception as same: return same
        inner = ExceptionGroup("shelf", [caught(KeyError("jug")), OSError("bowl")])
        error = ExceptionGroup("shop", [inner])
        error.add_note("while closing")
        raise error from ValueError("never raised")  # here
    """)
    failure = run_and_explain(tmp_path, "shop.py", source, [sys.executable, "shop.py"])
    assert failure.message == "shop (1 sub-exception)\nwhile closing"
    assert [cause.error_class for cause in failure.causes] == [
        "ExceptionGroup",
        "KeyError",
        "OSError",
        "ValueError",
    ]
    assert failure.causes[1].user_frame.line == 3


def test_rust_panic_is_located(tmp_path, monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "full")
    source = "fn main() {\n    let _ = Vec::<u64>::with_capacity(usize::MAX); // here\n}\n"
    (tmp_path / "shop.rs").write_text(source)
    subprocess.run(
        [prerequisites.require_program("rustc"), "-g", "shop.rs"], cwd=tmp_path, check=True
    )
    failure = run_and_explain(tmp_path, "shop.rs", source, [tmp_path / "shop"])
    assert (failure.error_class, failure.message) == ("panic", "capacity overflow")


def test_node_error_is_located(tmp_path):
    source = "\nrequire('fs').readFileSync('absent') // here\n"
    failure = run_and_explain(
        tmp_path, "shop.js", source, [prerequisites.require_program("node"), "shop.js"]
    )
    assert failure.message.startswith("ENOENT")
