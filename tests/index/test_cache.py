"""No cache or worker failure may hang, crash or change a later result."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from forewarn.base.types import Cancelled, ForewarnError
from forewarn.index import database, indexer, site_index
from forewarn.index.database import get_database_path
from forewarn.records import repository
from tests.index.support import Project, list_locations, write_file

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

RAISE_SOURCE = "raise ValueError('the clay is too wet to fire')"
EXPECTED_LOCATIONS = [("kiln/clay.py", 1)]


@pytest.fixture
def kiln(project):
    others = {f"kiln/m{n}.py": f"raise ValueError('pot number {n} has a crack')" for n in range(90)}
    project.install_package("kiln", {"kiln/clay.py": RAISE_SOURCE, **others})
    project.add_record("wet", "the clay is too wet to fire", "kiln/clay.py")
    return project


def match_known_message(catalog):
    matches = catalog.find_matches("ValueError", "the clay is too wet to fire")
    assert [match.advice.id for match in matches] == ["wet"]
    return list_locations(matches)


def start_index(project, prelude=""):
    script = f"{prelude}\nimport sys\nfrom forewarn.cli.main import main\nsys.exit(main())"
    command = [sys.executable, "-c", script, "index", "--python", str(project.prefix)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=project.root, **pipes)


def build_instrumented_worker(directory, action):
    """Return the command of a worker that records its pid and runs `action` before each file."""
    script = f"""
import os, time
from forewarn.index import indexer_worker as worker
open({str(directory)!r} + f"/{{os.getpid()}}.pid", "w").close()
read = worker.extract_file_entries
def extract_file_entries(package, path):
    {action}
    return read(package, path)
worker.extract_file_entries = extract_file_entries
worker.main()
"""
    return (sys.executable, "-c", script)


def list_running_workers(directory):
    pids = [path.stem for path in directory.glob("*.pid")]
    assert pids
    if sys.platform != "linux":
        listed = subprocess.run(["ps", "-p", ",".join(pids)], capture_output=True, text=True)
        return [pid for pid in pids if pid in listed.stdout]
    return [pid for pid in pids if os.path.exists(f"/proc/{pid}/cwd")]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def execute_sql(statement):
    with closing(sqlite3.connect(get_database_path())) as connection, connection:
        return connection.execute(statement).fetchall()


def test_index_reports_extracted_package_count(kiln):
    assert "2 new, 0 up to date" in start_index(kiln).communicate()[0]
    assert "0 new, 2 up to date" in start_index(kiln).communicate()[0]


def test_progress_counts_files_and_workers_exit(kiln, tmp_path, monkeypatch):
    monkeypatch.setattr(indexer, "WORKER_COMMAND", build_instrumented_worker(tmp_path, "pass"))
    reports = []
    kiln.create_catalog().index_packages(lambda *report: reports.append(report))
    assert len(reports) > 2
    assert reports == sorted(reports)
    assert reports[-1][0] == reports[-1][1] > 90
    assert list_running_workers(tmp_path) == []


def test_sites_are_equal_cold_and_warm_and_update_after_edit(kiln):
    path = kiln.get_installed_path("kiln/clay.py")
    catalog = kiln.create_catalog()
    cold = catalog.find_site(path, 1)
    catalog.index_packages()
    assert kiln.create_catalog().find_site(path, 1) == cold is not None
    write_file(kiln.site / "kiln/clay.py", f"#\n{RAISE_SOURCE}")
    assert [instance.find_site(path, 2).line for instance in (catalog, kiln.create_catalog())] == [
        2,
        2,
    ]


def test_upgrade_reindexes_only_its_package(kiln):
    assert match_known_message(kiln.create_catalog()) == EXPECTED_LOCATIONS
    kiln.install_package("kiln", {"kiln/clay.py": f"#\n{RAISE_SOURCE}"}, version="2.0")
    assert kiln.create_catalog().count_indexed_packages() == (1, 2)
    assert match_known_message(kiln.create_catalog()) == [("kiln/clay.py", 2)]


def test_projects_share_index_of_environment(kiln, tmp_path):
    kiln.create_catalog().index_packages()
    other = Project(tmp_path / "other")
    other.prefix = kiln.prefix
    assert other.create_catalog().count_indexed_packages() == (2, 2)


def test_expired_collection_is_evicted_and_rebuilt_on_demand(kiln, monkeypatch):
    monkeypatch.setattr(site_index, "_SWEEP_THRESHOLD", 50)
    first = kiln.create_catalog()
    first.index_packages()
    execute_sql("UPDATE collections SET used = 0")
    kiln.install_package("kiln", {"kiln/clay.py": RAISE_SOURCE}, version="2.0")
    kiln.create_catalog().index_packages()
    assert len(execute_sql("SELECT * FROM collections WHERE family LIKE '%kiln%'")) == 1
    assert execute_sql("SELECT * FROM entries WHERE body LIKE '%pot number%'") == []
    assert execute_sql("SELECT * FROM keys WHERE entry NOT IN (SELECT id FROM entries)") == []
    assert match_known_message(first) == EXPECTED_LOCATIONS


def test_record_edits_do_not_accumulate_collections(kiln, monkeypatch):
    monkeypatch.setattr(site_index, "_MAX_COLLECTIONS_PER_FAMILY", 2)
    for number in range(4):
        kiln.add_record("new", "x" * (number + 1), "a.py")
        assert kiln.create_catalog().list_problems() == []
    assert max(execute_sql("SELECT count(*) FROM collections GROUP BY family")) == (2,)


def test_edit_rereads_only_files_that_share_its_ids(kiln, monkeypatch):
    def match_advice():
        read_names.clear()
        matches = kiln.create_catalog().find_matches(None, "the glaze has run off the pot")
        return [(match.advice.documentation, match.advice.solutions) for match in matches]

    def read_and_record(path):
        read_names.add(os.path.basename(path))
        return original(path)

    read_names, original = set(), repository.read_file
    monkeypatch.setattr(repository, "read_file", read_and_record)
    kiln.add_record("run", "the glaze has run off the pot", "a.py", solutions=["Wipe it."])
    assert match_advice() == [("", ("Wipe it.",))]
    kiln.add_record("run", "the glaze has run off the pot", "a.py", solutions=["Thin it."])
    assert (match_advice(), read_names) == ([("", ("Thin it.",))], {"run.json"})
    amendment = kiln.root / ".forewarn/records/more.json"
    write_file(amendment, '{"id": "run", "documentation": "Too thick."}')
    assert (match_advice(), read_names) == (
        [("Too thick.", ("Thin it.",))],
        {"run.json", "more.json"},
    )
    assert (match_advice(), read_names) == ([("Too thick.", ("Thin it.",))], set())
    amendment.with_name("run.json").unlink()
    assert match_advice() == []
    assert "errorMessage: Field required" in kiln.create_catalog().list_problems()[0]


CORRUPTIONS = {
    "garbage": lambda path: path.write_bytes(b"not a database" * 1000),
    "truncated": lambda path: os.truncate(path, 9000),
    "zeroed": lambda path: path.write_bytes(path.read_bytes()[:8192].ljust(200_000, b"\0")),
    "bad rows": lambda _: execute_sql("UPDATE entries SET body = '[1'"),
    "rows of another shape": lambda _: execute_sql("UPDATE entries SET body = '[1]'"),
    "empty rows": lambda _: execute_sql("UPDATE entries SET body = NULL"),
    "invalid text": lambda _: execute_sql(
        "UPDATE collections SET name = CAST(x'ff' AS TEXT) || id"
    ),
    "missing column": lambda _: execute_sql("ALTER TABLE entries DROP COLUMN checksum"),
    "missing table": lambda _: execute_sql("DROP TABLE keys"),
    "outdated": lambda _: execute_sql("PRAGMA user_version = 999"),
}


@pytest.mark.parametrize("corrupt", CORRUPTIONS.values(), ids=CORRUPTIONS)
def test_corrupt_cache_is_rebuilt_silently(kiln, corrupt):
    with closing(kiln.create_catalog()) as catalog:
        catalog.index_packages()
    corrupt(get_database_path())
    catalog = kiln.create_catalog()
    assert (match_known_message(catalog), catalog.list_problems()) == (EXPECTED_LOCATIONS, [])
    assert kiln.create_catalog().count_indexed_packages() == (2, 2)


CALLBACK_BUGS = {
    TypeError: lambda _: len(None),
    ValueError: lambda _: int("x"),
    KeyError: lambda _: {}["x"],
    FileNotFoundError: lambda _: os.stat("/absent/file"),
    sqlite3.OperationalError: lambda connection: connection.execute("SELECT absent FROM entries"),
    sqlite3.ProgrammingError: lambda connection: connection.execute("SELECT ?", (object(),)),
}


@pytest.mark.parametrize("error_class", CALLBACK_BUGS)
def test_callback_bug_propagates_and_keeps_index(kiln, error_class):
    kiln.create_catalog().index_packages()
    with closing(database.Database()) as shared:
        with pytest.raises(error_class):
            shared.run_query(CALLBACK_BUGS[error_class])
        assert shared.problem is None
    assert kiln.create_catalog().count_indexed_packages() == (2, 2)


def test_decoder_bug_keeps_index(kiln, monkeypatch):
    kiln.create_catalog().index_packages()
    monkeypatch.setattr("forewarn.index.dependency_sites.decode_site", lambda: None)
    with pytest.raises(TypeError):
        match_known_message(kiln.create_catalog())
    assert kiln.create_catalog().count_indexed_packages() == (2, 2)


def test_index_in_older_format_is_deleted(kiln):
    older = write_file(get_database_path(1), "older")
    assert match_known_message(kiln.create_catalog()) == EXPECTED_LOCATIONS
    assert not older.exists()


def test_uncreatable_cache_directory_uses_fallback(kiln, tmp_path, monkeypatch):
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(write_file(tmp_path / "file", "") / "cache"))
    kiln.create_catalog().index_packages()
    catalog = kiln.create_catalog()
    assert catalog.count_indexed_packages() == (2, 2)
    assert match_known_message(catalog) == EXPECTED_LOCATIONS
    assert "cannot use the cache" in catalog.list_problems()[0]


@pytest.mark.parametrize(
    "pragma", ["query_only = ON", "max_page_count = 1"], ids=["read-only", "full"]
)
def test_unwritable_cache_uses_fallback_and_is_kept(kiln, monkeypatch, pragma):
    # File modes do not restrict root, so a pragma makes SQLite fail in the same way.
    def open_restricted_connection(path):
        connection = original(path)
        if path == get_database_path():
            connection.execute(f"PRAGMA {pragma}")
        return connection

    kiln.create_catalog().list_problems()
    original = database._open_connection
    monkeypatch.setattr(database, "_open_connection", open_restricted_connection)
    catalog = kiln.create_catalog()
    assert match_known_message(catalog) == EXPECTED_LOCATIONS
    assert "cannot use the cache" in catalog.list_problems()[0]
    assert execute_sql("SELECT * FROM collections WHERE family = 'merged records'")


def test_full_disk_falls_back_to_memory(kiln):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    output, errors = start_index(
        kiln, f"import sys; sys.dont_write_bytecode = 1; {limit}"
    ).communicate()
    assert "2 new" in output
    assert "cannot use the cache" in errors
    assert match_known_message(kiln.create_catalog()) == EXPECTED_LOCATIONS


def test_several_processes_share_one_cache(kiln):
    runs = [start_index(kiln) for _ in range(5)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [("", 0)] * 5
    assert set(execute_sql("SELECT count(*) FROM collections GROUP BY family")) == {(1,)}
    assert match_known_message(kiln.create_catalog()) == EXPECTED_LOCATIONS


def test_killed_writer_leaves_no_partial_package(kiln):
    prelude = """
import os
from forewarn.index import site_index
site_index._evict_collections = lambda _, new: "python kiln" in str(new) and os.kill(os.getpid(), 9)
"""
    run = start_index(kiln, prelude)
    run.communicate()
    assert run.returncode == -signal.SIGKILL
    assert execute_sql("SELECT * FROM entries WHERE body LIKE '%pot number%'") == []
    assert match_known_message(kiln.create_catalog()) == EXPECTED_LOCATIONS


def test_no_worker_outlives_killed_parent(kiln, tmp_path):
    worker = build_instrumented_worker(
        tmp_path, f"open({str(tmp_path / 'busy')!r}, 'w'); time.sleep(2)"
    )
    with start_index(
        kiln, f"from forewarn.index import indexer\nindexer.WORKER_COMMAND = {worker!r}"
    ) as run:
        wait_until((tmp_path / "busy").exists)
        run.kill()
    wait_until(lambda: not list_running_workers(tmp_path))
    assert match_known_message(kiln.create_catalog()) == EXPECTED_LOCATIONS


def test_cancellation_terminates_workers(kiln, tmp_path, monkeypatch):
    def check_cancelled():
        if any(tmp_path.glob("*.pid")):
            raise Cancelled

    monkeypatch.setattr(
        indexer, "WORKER_COMMAND", build_instrumented_worker(tmp_path, "time.sleep(600)")
    )
    with pytest.raises(Cancelled):
        kiln.create_catalog().index_packages(check_cancelled=check_cancelled)
    assert list_running_workers(tmp_path) == []


def test_single_worker_crash_is_retried(kiln, tmp_path, monkeypatch):
    trigger = str(write_file(tmp_path / "fuse", ""))
    action = (
        f"if 'clay' in path and os.path.exists({trigger!r}): os.remove({trigger!r}); os._exit(1)"
    )
    monkeypatch.setattr(indexer, "WORKER_COMMAND", build_instrumented_worker(tmp_path, action))
    catalog = kiln.create_catalog()
    assert (match_known_message(catalog), catalog.list_problems(), os.path.exists(trigger)) == (
        EXPECTED_LOCATIONS,
        [],
        False,
    )


def test_only_file_that_always_crashes_worker_is_skipped(kiln, tmp_path, monkeypatch):
    monkeypatch.setattr(
        indexer,
        "WORKER_COMMAND",
        build_instrumented_worker(tmp_path, "if 'm10.py' in path: os._exit(1)"),
    )
    catalog = kiln.create_catalog()
    assert match_known_message(catalog) == EXPECTED_LOCATIONS
    (problem,) = catalog.list_problems()
    assert "m10.py" in problem


def test_worker_startup_failure_raises_and_stores_nothing(kiln, monkeypatch):
    monkeypatch.setattr(indexer, "WORKER_COMMAND", (sys.executable, "-c", "pass"))
    with pytest.raises(ForewarnError, match="exited during start-up"):
        kiln.create_catalog().index_packages()
    assert kiln.create_catalog().count_indexed_packages()[0] == 0


def test_workers_import_nothing_from_project(kiln, monkeypatch):
    write_file(kiln.root / "json.py", "open('ran', 'w')")
    monkeypatch.chdir(kiln.root)
    assert match_known_message(kiln.create_catalog()) == EXPECTED_LOCATIONS
    assert not (kiln.root / "ran").exists()
