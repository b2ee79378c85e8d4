"""`explain` reads compressed logs and notebooks, and refuses what it cannot read."""

import bz2
import gzip
import io
import json
import lzma
import random
import sys
import tarfile
import zipfile
import zlib

import pytest

from forewarn.base.types import ForewarnError
from forewarn.logs import notebook
from tests.cli.support import make_project, run_forewarn, write_files
from tests.explain.test_command import LOG, MESSAGE, run_explain

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSORS = {
    "gzip": gzip.compress,
    "bzip2": lambda data: bz2.compress(data, 1),
    "xz": lzma.compress,
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE),
    "zstd": zstd.compress,
    "gzip twice": lambda data: gzip.compress(gzip.compress(data)),
}
FILLER = random.Random(0).randbytes(200_000).hex("\n", 20).encode() + b"\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {"app.py": "import gauges\nprint(gauges.gauge(11))\n"}
    return make_project(tmp_path_factory.mktemp("shop"), files)


@pytest.mark.parametrize("name", COMPRESSORS)
def test_compressed_log_is_read(project, name):
    (failure,) = run_explain(project, COMPRESSORS[name](FILLER + LOG.encode()))
    assert (failure["log_line"], failure["message"]) == (10_008, MESSAGE)


@pytest.mark.parametrize("name", ["gzip", "bzip2", "xz", "zstd"])
def test_concatenated_streams_are_read(project, name):
    compress = COMPRESSORS[name]
    (failure,) = run_explain(project, compress(b"first\n") + compress(LOG.encode()))
    assert failure["log_line"] == 9


@pytest.mark.parametrize("name", ["gzip", "bzip2", "xz", "zstd"])
@pytest.mark.parametrize(
    ("start", "expected_status"), [(LOG + "\n\n", 1), ("", 2)], ids=["failed", "unknown"]
)
def test_truncated_log_never_exits_with_success(project, name, start, expected_status):
    data = COMPRESSORS[name](start.encode() + FILLER)[:-1000]
    result = run_forewarn(project, "explain", input=data, text=False)
    assert (result.returncode, MESSAGE.encode() in result.stdout) == (expected_status, bool(start))
    assert f"cannot read all of its {name} data".encode() in result.stderr


def create_tar():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("train.log"))
    return buffer.getvalue()


def create_zip():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("train.log", LOG)
    return buffer.getvalue()


UNREADABLE = {
    "tar": (create_tar(), "a tar archive"),
    "zip": (create_zip(), "a zip archive"),
    "lz4": (b"\x04\x22\x4d\x18" + LOG.encode(), "lz4"),
    "zlib": (zlib.compress(LOG.encode()), "binary data"),
    "random": (random.Random(0).randbytes(100_000), "binary data"),
    "corrupt gzip": (b"\x1f\x8b" + LOG.encode(), "gzip data"),
    "truncated notebook": (b'{"cells": [{"cell_type": "code", "sou', "not a valid notebook"),
    "old notebook": (b'{"nbformat": 3, "worksheets": []}', "not a notebook of format 4"),
}


@pytest.mark.parametrize(("data", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_unreadable_input_is_rejected(project, data, cause):
    result = run_forewarn(project, "explain", input=data, text=False)
    assert (result.returncode, result.stdout) == (2, b"")
    assert cause in result.stderr.decode()


@pytest.mark.parametrize(
    "start",
    [
        "训练开始了\n".encode("gbk") * 100,
        b"\x01\0\0\0\0\0\0\x9cstep done, in a frame of a multiplexed stream\n" * 100,
        b"BZh is a name\n",
        b'{"metadata": {"pod": "a"}, "message": "started"}\n',
    ],
    ids=["legacy encoding", "framed", "like bzip2", "like a notebook"],
)
def test_unusual_text_is_read_as_log(project, start):
    assert [failure["message"] for failure in run_explain(project, start + LOG.encode())] == [
        MESSAGE
    ]


def create_cell(source, count=None, *outputs):
    return {"cell_type": "code", "execution_count": count, "outputs": outputs, "source": source}


def create_error(*frames, name="ValueError", message=MESSAGE):
    header = ["\x1b[31m" + "-" * 75, f"{name}\x1b[39m      Traceback (most recent call last)"]
    traceback = [*header, *frames, f"\x1b[31m{name}\x1b[39m: {message}"] if frames else []
    return {"ename": name, "evalue": message, "output_type": "error", "traceback": traceback}


def create_notebook(*cells):
    cells = [{"cell_type": "markdown", "source": "ValueError: only prose"}, *cells]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1)


LIBRARY_FRAME = (
    "File /ci/lib/python3.12/site-packages/gauges/__init__.py:3, in gauge(level, mode)\n"
    '----> 3     raise ValueError(f"the level must be at most ten, but got {level}")\n'
)


def test_error_output_is_located_in_its_cell(project):
    error = create_error("Cell In[7], line 2\n      1 n = 11\n----> 2 gauge(n)\n", LIBRARY_FRAME)
    cells = create_cell("import gauges", 1), create_cell(["n = 11\n", "gauge(n)"], 7, error)
    text = create_notebook(*cells)
    write_files(project, {"train.ipynb": text})
    assert run_forewarn(project, "explain", "train.ipynb").stdout.splitlines() == [
        f"train.ipynb:cell 2:2: failed: ValueError: {MESSAGE}",
        "    2 | gauge(n)",
        "  with level = 11",
        "  because level > 10",
        "  raised in gauge at gauges/__init__.py:3 (gauges 1.0)",
    ]
    (failure,) = run_explain(project, b"", "train.ipynb")
    path = str(project / "train.ipynb")
    assert failure["cell"] == {"name": "Cell In[7]", "line": 2, "path": path, "number": 2}
    assert '"error"' in text.splitlines()[failure["log_line"] - 1]
    (piped,) = run_explain(project, gzip.compress(text.encode()))
    assert piped["cell"] == failure["cell"] | {"path": None}


CALL, BODY = "----> 1 check(11)\n", "----> 2     gauge(n)\n"
DEFINITION = "def check(n):\n    gauge(n)"


@pytest.mark.parametrize(
    ("definition", "frames", "expected"),
    [
        (
            DEFINITION,
            [f"Cell In[2], line 1\n{CALL}", f"Cell In[1], line 2, in check(n)\n{BODY}"],
            (1, 2),
        ),
        (
            f"\n{DEFINITION}",
            [f"Cell In[2], line 1\n{CALL}", f"Cell In[9], line 2, in check(n)\n{BODY}"],
            (1, 3),
        ),
        (
            "pass\npass",
            [f"Cell In[2], line 1\n{CALL}", f"Cell In[1], line 2, in check(n)\n{BODY}"],
            (2, 1),
        ),
        (
            DEFINITION,
            [
                f"<ipython-input-2-ab> in <module>\n{CALL}",
                f"<ipython-input-1-cd> in check(n)\n{BODY}",
            ],
            (1, 2),
        ),
        (
            DEFINITION,
            [
                f"/tmp/ipykernel_7/11.py in <module>\n{CALL}",
                f"/tmp/ipykernel_7/22.py in check(n)\n{BODY}",
            ],
            (1, 2),
        ),
        (DEFINITION, [], (2, None)),
    ],
    ids=[
        "other cell",
        "edited and run again",
        "deleted",
        "old IPython",
        "kernel file",
        "no traceback",
    ],
)
def test_innermost_frame_is_mapped_to_cell(project, definition, frames, expected):
    error = create_error(*frames, *([LIBRARY_FRAME] if frames else []))
    text = create_notebook(create_cell(definition, 1), create_cell("check(11)", 2, error))
    (failure,) = run_explain(project, text)
    assert (failure["cell"]["number"], failure["cell"]["line"]) == expected
    assert failure["matches"][0]["site"]["line"] == 3


def test_frame_in_cell_magic_body_is_located(project):
    call = "Cell In[1], line 1\n----> 1 get_ipython().run_cell_magic('time', '', '...')\n"
    error = create_error(call, "File <timed exec>:2\n", LIBRARY_FRAME)
    (failure,) = run_explain(
        project, create_notebook(create_cell("%%time\nn = 11\ngauge(n)", 1, error))
    )
    assert failure["cell"]["line"] == 3


def test_ipython_chain_headers_are_not_treated_as_wrapped(project):
    def format_traceback(name, line):
        header = f"{name:<42}Traceback (most recent call last)"
        return f"{header}\nCell In[4], line {line}\n----> {line}     load()\n\n{name}: 'k'\n"

    separator = "\nThe above exception was the direct cause of the following exception:\n\n"
    log = format_traceback("KeyError", 2) + separator + format_traceback("RuntimeError", 4)
    (failure,) = run_explain(project, log)
    assert (failure["cell"]["line"], failure["causes"][0]["error_class"]) == (4, "KeyError")


def test_one_error_in_two_cells_is_two_failures(project):
    cell = create_cell("gauge(11)", 1, create_error("Cell In[1], line 1\n----> 1 gauge(11)\n"))
    failures = run_explain(project, create_notebook(cell, cell))
    assert [failure["cell"]["number"] for failure in failures] == [1, 2]


def test_traceback_in_stream_output_is_read(project):
    stream = {"output_type": "stream", "name": "stdout", "text": LOG.splitlines(keepends=True)}
    (failure,) = run_explain(project, create_notebook(create_cell("!python app.py", 1, stream)))
    assert failure["user_frame"]["path"] == str(project / "app.py")


def test_traceback_in_cell_source_is_ignored(project):
    assert run_explain(project, create_notebook(create_cell(f'expected = """\n{LOG}"""', 1))) == []


def test_oversized_notebook_is_rejected_before_end_of_input(monkeypatch):
    monkeypatch.setattr(notebook, "MAX_NOTEBOOK_CHARS", 10)
    with pytest.raises(ForewarnError, match="over the limit"):
        notebook.read_notebook(iter(lambda: "endless", None), "big.ipynb", None)
