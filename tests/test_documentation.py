"""Links and repository paths in the Markdown pages, and references to those pages, resolve."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

REPOSITORY = Path(__file__).resolve().parent.parent
PAGE_PATTERNS = ("*.md", "docs/**/*.md", "benchmarks/**/*.md", "editors/*/README.md")
SOURCE_PATTERNS = ("server/**/*.py", "editors/*/README.md", "editors/nvim/doc/*.txt")
FIXTURE_PATTERNS = ("tests/**/*.md",)
PACKAGE = REPOSITORY / "server/forewarn"
INTERNALS = REPOSITORY / "docs/internals"
# The directories that a page of `INTERNALS` may give paths relative to.
INTERNAL_ROOTS = (
    PACKAGE,
    PACKAGE / "languages/python",
    PACKAGE / "languages/rust",
    PACKAGE / "models/python",
)
TOP_LEVEL_DIRECTORIES = ".ci benchmarks docs editors examples plugin seeds server tests".split()
RELATIVE_PATH = re.compile(r"[\w.*-]+/[\w.*/-]*")


def find_files(patterns):
    return sorted(path for pattern in patterns for path in REPOSITORY.glob(pattern))


def parse_page(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def iter_link_targets(page):
    for block in parse_page(page):
        for token in block.children or ():
            if target := token.attrGet("href") or token.attrGet("src"):
                yield target


def collect_anchors(page):
    """Return the anchors that GitHub generates for the headings of `page`."""
    anchors, tokens = set(), parse_page(page)
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(child.content for child in tokens[index + 1].children)
            anchor = slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            duplicate_count = 0
            while anchor in anchors:
                duplicate_count += 1
                anchor = f"{slug}-{duplicate_count}"
            anchors.add(anchor)
    return anchors


def find_broken_links(page):
    broken_links = []
    for target in iter_link_targets(page):
        url = urlsplit(target)
        if url.scheme:
            continue
        path = page.parent / unquote(url.path) if url.path else page
        has_anchor = url.fragment and path.suffix == ".md"
        if not path.exists() or (has_anchor and unquote(url.fragment) not in collect_anchors(path)):
            broken_links.append(target)
    return broken_links


@pytest.mark.parametrize(
    "page", find_files(PAGE_PATTERNS), ids=lambda page: page.relative_to(REPOSITORY).as_posix()
)
def test_relative_links_resolve(page):
    assert find_broken_links(page) == []


def test_missing_files_and_anchors_are_detected(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# Use `run`?\n\n[a](#use-run) [b](page.md#absent) ![c](absent.png) `[d](code.md)`\n",
        encoding="utf-8",
    )
    assert find_broken_links(page) == ["page.md#absent", "absent.png"]


def iter_quoted_paths(page):
    """Yield each relative path in the inline code of `page`, including the words of a command."""
    for block in parse_page(page):
        for token in block.children or ():
            if token.type == "code_inline":
                words = (word.partition(":")[0] for word in token.content.split())
                yield from filter(RELATIVE_PATH.fullmatch, words)


def find_missing_paths(page, *, is_internal):
    """Return the repository paths in `page` that match no file or directory.

    If `is_internal`, every path is a repository path. Other pages also name the user's files, so
    there a path must start with one of `TOP_LEVEL_DIRECTORIES`.
    """
    roots = (REPOSITORY, page.parent, *(INTERNAL_ROOTS if is_internal else ()))
    return [
        path
        for path in iter_quoted_paths(page)
        if (is_internal or path.partition("/")[0] in TOP_LEVEL_DIRECTORIES)
        and not any(any(root.glob(path)) for root in roots)
    ]


@pytest.mark.parametrize(
    "page",
    find_files(PAGE_PATTERNS + FIXTURE_PATTERNS),
    ids=lambda page: page.relative_to(REPOSITORY).as_posix(),
)
def test_repository_paths_exist(page):
    assert find_missing_paths(page, is_internal=page.parent == INTERNALS) == []


def test_missing_repository_paths_are_detected(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "`docs/*/*.md` `pytest tests/absent.py::test_name` `base/types.py` `absent/` `/tmp/a`\n",
        encoding="utf-8",
    )
    assert find_missing_paths(page, is_internal=False) == ["tests/absent.py"]
    assert find_missing_paths(page, is_internal=True) == ["tests/absent.py", "absent/"]


def test_pages_named_in_source_files_exist():
    missing_pages = [
        (source, name)
        for source in find_files(SOURCE_PATTERNS)
        for name in re.findall(r"\bdocs/[\w/-]+\.md", source.read_text(encoding="utf-8"))
        if not (REPOSITORY / name).is_file()
    ]
    assert missing_pages == []
