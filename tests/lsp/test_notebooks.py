import pytest
from lsprotocol import types

from tests.lsp.editor import Buffer, wait_until

CELL_ERROR = """\
\x1b[31m---------------------------------------------------------------------------\x1b[39m
\x1b[31mRuntimeError\x1b[39m                              Traceback (most recent call last)
Cell In[7], line 1
----> 1 bake(float(input()))

Cell In[5], line 3, in bake(wetness)
      2 def bake(wetness):
----> 3     return kiln.fire(wetness)

File {library}:17, in _check_dry(moisture)
     16 if moisture > 0.1:
---> 17     raise RuntimeError(f"the clay is too wet to fire: its moisture is {{moisture}}")

RuntimeError: the clay is too wet to fire: its moisture is 0.4
"""
BAKE_SOURCE = "import kiln\ndef bake(wetness):\n    return kiln.fire(wetness)"


class Cell(Buffer):
    def __init__(self, notebook, name, text, language="python", execution_count=None):
        super().__init__(notebook.editor, f"vscode-notebook-cell:/book.ipynb#{name}", text)
        self.notebook = notebook
        self.item = types.TextDocumentItem(self.uri, language, 1, text)
        kind = (
            types.NotebookCellKind.Code if language == "python" else types.NotebookCellKind.Markup
        )
        summary = types.ExecutionSummary(execution_count) if execution_count else None
        self.cell = types.NotebookCell(kind, self.uri, execution_summary=summary)

    def send_change(self, change):
        self.version += 1
        document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
        self.notebook.send_cell_changes(
            text_content=[types.NotebookDocumentCellContentChanges(document, [change])]
        )


class Notebook:
    def __init__(self, editor):
        self.editor, self.uri = editor, (editor.root / "book.ipynb").as_uri()

    def open_cells(self, *cells):
        notebook = types.NotebookDocument(self.uri, "jupyter-notebook", 1, [c.cell for c in cells])
        params = types.DidOpenNotebookDocumentParams(notebook, [c.item for c in cells])
        self.editor.client.notebook_document_did_open(params)

    def send_cell_changes(self, **cells):
        event = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**cells))
        document = types.VersionedNotebookDocumentIdentifier(2, self.uri)
        params = types.DidChangeNotebookDocumentParams(document, event)
        self.editor.client.notebook_document_did_change(params)

    def splice_cells(self, start, removed=(), added=()):
        array = types.NotebookCellArrayChange(start, len(removed), [c.cell for c in added])
        opened, closed = [c.item for c in added], [c.id for c in removed]
        self.send_cell_changes(
            structure=types.NotebookDocumentCellChangeStructure(array, opened, closed)
        )


@pytest.fixture
def notebook(editor):
    return Notebook(editor)


async def test_findings_span_cells_and_update_after_cell_changes(notebook):
    first = Cell(notebook, "a", "%matplotlib inline\nimport kiln\nheat = 450\n")
    markdown_cell = Cell(notebook, "b", "heat = 100", "markdown")
    last = Cell(notebook, "c", "print('🔥')\nkiln.Oven(heat)")
    notebook.open_cells(first, markdown_cell, last)
    (diagnostic,) = await last.wait_for_diagnostics(1)
    assert (diagnostic.range.start.line, last.get_text(diagnostic.range)) == (1, "heat")
    cause = diagnostic.related_information[0].location
    assert (cause.uri, cause.range.start.line) == (first.uri, 2)
    assert "cell 1:3" in await last.request_hover("Oven")

    override_cell = Cell(notebook, "d", "heat = 200")
    notebook.splice_cells(2, added=[override_cell])
    await last.wait_for_diagnostics(0)
    override_cell.replace_text("200", "999")
    assert "999" in (await last.wait_for_diagnostics(1))[0].message
    notebook.splice_cells(3, removed=[last])
    await wait_until(lambda: not notebook.editor.get_last_published(last.uri).diagnostics)


async def test_fix_edits_containing_cell(notebook):
    cell = Cell(notebook, "b", 'x = 1\nkiln.Oven(mode="gril")')
    notebook.open_cells(Cell(notebook, "a", "import kiln"), cell)
    await cell.apply_action(await cell.find_action("gril", "grill"))
    assert cell.text == 'x = 1\nkiln.Oven(mode="grill")'
    assert await cell.wait_for_diagnostics() == []


@pytest.mark.parametrize("has_duplicate", [False, True])
async def test_cell_traceback_is_located_in_defining_cell(notebook, environment, has_duplicate):
    # Only the execution count distinguishes identical cells; a unique cell is found by its text.
    other = Cell(
        notebook, "a", BAKE_SOURCE if has_duplicate else "x = 1\ny = 2\nz = 3", execution_count=1
    )
    definition = Cell(notebook, "b", BAKE_SOURCE, execution_count=5 if has_duplicate else None)
    call = Cell(notebook, "c", "bake(float(input()))")
    notebook.open_cells(other, definition, call)
    error = CELL_ERROR.format(library=environment.site / "kiln" / "__init__.py")
    notebook.editor.send_output(error, stream=call.uri)
    assert await definition.wait_for_underlined(1) == ["kiln.fire(wetness)"]
    assert await other.wait_for_diagnostics() == await call.wait_for_diagnostics() == []
    other.edit_range(types.Range(types.Position(0, 0), types.Position(0, 0)), "\n\n")
    await other.wait_for_diagnostics()
    assert await definition.wait_for_underlined() == ["kiln.fire(wetness)"]
    notebook.editor.send_output("", stream=call.uri)
    await definition.wait_for_diagnostics(0)
