import json
import os

import pytest

from forewarn.base.types import ForewarnError
from forewarn.languages.python.syntax.documents import MAX_SOURCE_BYTES, read_document
from tests.cli.support import make_notebook, write_files


def write_and_read_document(directory, name, content):
    return read_document(str(write_files(directory, {name: content}) / name))


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"\xef\xbb\xbfx = '\xc3\xa9'\r\n", "x = 'é'\r\n"),
        (b"# coding: latin-1\nx = '\xe9'", "# coding: latin-1\nx = 'é'"),
    ],
)
def test_source_decoding_matches_python(tmp_path, content, text):
    assert write_and_read_document(tmp_path, "a.py", content).text == text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.py", b"\n\nx = '\xe9'", "cannot be decoded"),
        ("a.py", b"# coding: rot13\n", "cannot be decoded"),
        ("a.py", "x = 1".encode("utf-16"), "UTF-16"),
        pytest.param("a.py", b"#" * (MAX_SOURCE_BYTES + 1), "limit of 5 MB", id="huge"),
        ("a.ipynb", b"{", "not JSON"),
        ("a.ipynb", b'{"worksheets": []}', "format 4"),
        ("a.ipynb", b'{"cells": [{"cell_type": "code", "source": [1]}]}', "format 4"),
    ],
)
def test_unreadable_file_raises_with_cause(tmp_path, name, content, cause):
    with pytest.raises(ForewarnError, match=cause):
        write_and_read_document(tmp_path, name, content)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_named_pipe_is_rejected_without_blocking(tmp_path):
    os.mkfifo(tmp_path / "a.py")
    with pytest.raises(ForewarnError, match="not a regular file"):
        read_document(str(tmp_path / "a.py"))


def test_notebook_text_concatenates_code_cells(tmp_path):
    document = write_and_read_document(tmp_path, "a.ipynb", make_notebook("%time a\nb", "", "c\n"))
    assert (document.text, document.cell_starts) == ("%time a\nb\n\nc\n", (1, 3, 4))


def test_non_python_notebook_has_empty_text(tmp_path):
    content = json.loads(make_notebook("x <- 1")) | {"metadata": {"kernelspec": {"language": "R"}}}
    assert write_and_read_document(tmp_path, "a.ipynb", json.dumps(content)).text == ""
