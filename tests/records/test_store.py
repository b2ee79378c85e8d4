"""`records add`, `new` and `remove` change only what they were asked to change."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from forewarn.base.types import ForewarnError
from forewarn.cli.main import main
from forewarn.records.sources import get_project_directory, get_user_directory
from forewarn.records.store import open_directory
from tests.cli.support import COMMAND, make_project, write_files
from tests.records.support import load_active_records, make_record, parse_records, to_json_lines
from tests.records.test_readers import ENCODERS, PAGE

RELEASE_DIRECTORY = Path(__file__).with_name("release-0.1.0")
DISK = {"id": "1", "errorMessage": "the disk {name} is full", "solutions": ["Free some space."]}
QUEUE = {"id": "1", "errorMessage": "the queue is closed for good", "documentation": "Reopen it."}
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_project(tmp_path, {"r.json": json.dumps(make_record())})


@pytest.fixture
def run_records(capsys):
    def run_action(*arguments):
        status = main(["records", *map(str, arguments)])
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return run_action


def read_stored_files():
    return {path.name: path.read_bytes() for path in get_user_directory().iterdir()}


def load_stored(name):
    return json.loads((get_user_directory() / name).read_bytes())


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_upstream_text_does_not_replace_user_documentation(project, run_records):
    site, options = "gauges/__init__.py:3", ("--documentation", "OUR NOTES", "--no-risky")
    path = Path(run_records("new", "--user", site, *options).stdout.strip())
    write_files(project, {"upstream.json": json.dumps({"record": make_record(path.stem)})})
    result = run_records("add", "upstream.json")
    assert result.returncode == 1
    assert f"kept documentation in {path}" in result.stderr
    stored = load_active_records(project)[path.stem]
    assert (stored.documentation, stored.risky) == ("OUR NOTES", False)
    assert stored.solutions == ("Use a lower level.",)
    assert stored.credit == "your own record and a local record"

    assert run_records("add", "--replace", "upstream.json").returncode == 0
    stored = load_active_records(project)[path.stem]
    assert (stored.documentation, stored.risky) == ("Gauges stop at ten.", False)
    assert stored.get_author() == "a local record"


@pytest.mark.parametrize(
    "edit",
    [
        {"documentation": "Mine."},
        {"solutions": ["Use a lower level.", "Mine."]},
        {"errorMessage": "the level is too high"},
        {"x-owner": "me"},
    ],
    ids=lambda edit: next(iter(edit)),
)
def test_adding_directory_again_keeps_edits(project, run_records, edit):
    write_files(
        project,
        {"team/r.json": to_json_lines(make_record(**{"x-owner": "them"}), make_record("r2"))},
    )
    run_records("add", "team")
    write_files(get_user_directory(), {"r1.json": json.dumps(load_stored("r1.json") | edit)})
    before = read_stored_files()
    result = run_records("add", "team")
    assert (result.returncode, read_stored_files()) == (1, before)
    assert result.stderr.count("--replace") == 1


def test_adding_same_record_again_writes_nothing(run_records):
    run_records("add", "r.json")
    inode = (get_user_directory() / "r1.json").stat().st_ino
    result = run_records("add", "r.json")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.endswith("; 1 unchanged\n")
    assert (get_user_directory() / "r1.json").stat().st_ino == inode


@pytest.mark.parametrize(
    ("stored", "incoming", "options", "expected"),
    [
        (False, None, [], (0, False)),
        (False, None, ["--replace"], (0, False)),
        (False, True, [], (1, False)),
        (False, True, ["--replace"], (0, True)),
        (True, False, [], (1, True)),
        (True, None, ["--no-risky"], (0, False)),
        (None, None, [], (0, True)),
    ],
)
def test_risky_changes_only_on_request(project, run_records, stored, incoming, options, expected):
    write_files(get_user_directory(), {"r1.json": json.dumps(make_record(risky=stored))})
    write_files(project, {"r.json": json.dumps(make_record(risky=incoming))})
    status = run_records("add", *options, "r.json").returncode
    assert (status, load_active_records(project)["r1"].risky) == expected


def test_project_copy_keeps_user_risky_and_reports_overrides(project, run_records):
    write_files(
        get_user_directory(),
        {"a.json": json.dumps(make_record(risky=False, documentation="Mine."))},
    )
    before = read_stored_files()
    result = run_records("add", "--project", "r.json")
    assert (
        f"takes precedence over documentation in {get_user_directory() / 'a.json'}" in result.stderr
    )
    assert (load_active_records(project)["r1"].risky, read_stored_files()) == (False, before)


def test_new_project_record_keeps_user_risky(project, run_records):
    path = Path(run_records("new", "--user", "--no-risky", "gauges/__init__.py:3").stdout.strip())
    assert run_records("new", "gauges/__init__.py:3", "--solution", "Ours.").returncode == 0
    assert load_active_records(project)[path.stem].risky is False


def test_record_is_found_regardless_of_file_name(project, run_records):
    user_copy = {
        "id": "r1",
        "errorMessage": make_record()["errorMessage"],
        "documentation": "Mine.",
    }
    neighbour = '{ "id":"other",  "errorMessage":"caf\\u00e9", "x":1.50 }'
    write_files(get_user_directory(), {"team.json": f"[{neighbour},\n {json.dumps(user_copy)}]\n"})
    assert run_records("add", "r.json").returncode == 1
    assert read_stored_files().keys() == {"team.json"}
    assert read_stored_files()["team.json"].startswith(f"[{neighbour},\n ".encode())
    stored = load_active_records(project)["r1"]
    assert (stored.documentation, stored.solutions) == ("Mine.", ("Use a lower level.",))


def test_file_named_after_id_keeps_other_records(project, run_records):
    write_files(get_user_directory(), {"r1.json": to_json_lines(make_record("other"))})
    assert run_records("add", "r.json").returncode == 0
    assert read_stored_files()["r1.json"] == to_json_lines(make_record("other")).encode()
    assert {"r1", "other"} <= load_active_records(project).keys()


def test_new_does_not_shadow_record_in_renamed_file(run_records):
    path = Path(run_records("new", "gauges/__init__.py:3", "--solution", "Mine.").stdout.strip())
    path = path.rename(path.with_name("notes.json"))
    result = run_records("new", "gauges/__init__.py:3", "--solution", "Other.")
    assert (result.returncode, str(path) in result.stderr) == (2, True)


def test_copy_in_file_with_syntax_error_is_not_shadowed(run_records):
    write_files(
        get_user_directory(), {"team.json": '[{"id": "r1", "documentation": "Mine." "x": 1}]'}
    )
    result = run_records("add", "r.json")
    assert (result.returncode, read_stored_files().keys()) == (2, {"team.json"})
    assert "team.json:1: record 1: not valid JSON" in result.stderr


def test_stored_page_is_amended_but_not_edited(project, run_records):
    write_files(get_user_directory(), {"page.txt": PAGE})
    write_files(project, {"r.json": json.dumps({"id": "abc123", "tags": ["levels"]})})
    assert run_records("add", "r.json").returncode == 0
    write_files(project, {"r.json": json.dumps({"id": "abc123", "documentation": "Other."})})
    result = run_records("add", "--replace", "r.json")
    assert (result.returncode, "saved page" in result.stderr) == (1, True)
    stored = load_active_records(project)["abc123"]
    assert (stored.tags, stored.documentation) == (("levels",), "Gauges stop at ten.")


@pytest.mark.parametrize("commands", [[["a.json"], ["b.json"]], [["a.json", "b.json"]]])
def test_unrelated_records_with_one_id_do_not_merge(project, run_records, commands):
    write_files(project, {"a.json": json.dumps(DISK), "b.json": json.dumps(QUEUE)})
    *_, result = [run_records("add", *paths) for paths in commands]
    assert (result.returncode, "a different error with the id 1" in result.stderr) == (1, True)
    assert load_stored("1.json") == DISK | {"risky": True}
    assert run_records("add", "--replace", "b.json").returncode == 0
    assert load_stored("1.json") == QUEUE | {"risky": True}


def test_colliding_ids_in_two_directories_explain_separate_errors(project, run_records, capsys):
    write_files(get_user_directory(), {"a.json": json.dumps(DISK)})
    write_files(get_project_directory(project), {"b.json": json.dumps(QUEUE)})
    listed = json.loads(run_records("list", "--format=json").stdout)["records"]
    assert [(r.get("documentation"), r.get("solutions")) for r in listed if r["id"] == "1"] == [
        (None, ["Free some space."]),
        ("Reopen it.", None),
    ]
    assert "also the id of a different error" in run_records("validate").stdout
    shown = run_records("show", "1").stdout
    assert shown.index("Reopen it.") < shown.index("the disk {name}") < shown.index("Free some")
    for message, has_solution in [("the disk sda is full", True), (QUEUE["errorMessage"], False)]:
        write_files(project, {"log": f"OSError: {message}"})
        main(["explain", "log"])
        output = capsys.readouterr().out
        assert "records show 1" in output
        assert ("Free some space." in output) is has_solution


@pytest.mark.parametrize(
    "copy",
    [
        {"id": "r1"},
        {"id": "r1", "errorMessage": "the level must be at most ten, but got %d"},
        {"id": "r1", "errorMessage": "reworded", "filePath": "gauges/__init__.py", "lineNumber": 3},
    ],
    ids=["no message", "other placeholder", "same location"],
)
def test_copies_of_one_error_merge(project, run_records, copy):
    write_files(get_user_directory(), {"a.json": json.dumps(make_record(lineNumber=3))})
    write_files(
        get_project_directory(project), {"b.json": json.dumps(copy | {"documentation": "Ours."})}
    )
    result = run_records("show", "r1", "--format=json")
    shown = json.loads(result.stdout)["record"]
    assert (shown["documentation"], shown["solutions"]) == ("Ours.", ["Use a lower level."])
    assert result.stderr == ""


@needs_posix
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_changed_file_keeps_mode(run_records, mode):
    path = (
        write_files(
            get_user_directory(), {"a.json": to_json_lines({"id": "r1"}, make_record("r2"))}
        )
        / "a.json"
    )
    path.chmod(mode)
    for arguments in (["add", "r.json"], ["remove", "r2"]):
        before = path.read_bytes()
        assert run_records(*arguments).returncode == 0
        assert (path.read_bytes() != before, get_mode(path)) == (True, mode)


@needs_posix
def test_copy_of_private_file_is_private(project, run_records):
    (project / "r.json").chmod(0o600)
    run_records("add", "r.json")
    assert get_mode(get_user_directory() / "r1.json") == 0o600


@needs_posix
def test_symlink_is_written_through_and_target_is_not_deleted(project, run_records):
    target = write_files(project, {"dotfiles/a.json": '{"id": "r1", "x": 1}'}) / "dotfiles/a.json"
    get_user_directory().mkdir()
    for name in ("r1.json", "alias.json"):
        (get_user_directory() / name).symlink_to(target)
    run_records("add", "r.json")
    assert all(path.is_symlink() for path in get_user_directory().iterdir())
    assert json.loads(target.read_text()) == make_record(x=1, risky=True)
    assert run_records("remove", "r1").returncode == 0
    assert (os.listdir(get_user_directory()), target.exists()) == ([], True)


def test_remove_takes_id_not_file_name(project, run_records):
    team, gpu = [make_record("team"), make_record("other")], [make_record("a1"), make_record("a2")]
    write_files(get_user_directory(), {"team.json": json.dumps(team), "gpu.json": json.dumps(gpu)})
    before = read_stored_files()
    result = run_records("remove", "team", "gpu")
    assert (result.returncode, read_stored_files()) == (2, before)
    assert "no readable record with the id gpu" in result.stderr
    assert run_records("remove", "team", "a2").returncode == 0
    assert (load_stored("team.json"), load_stored("gpu.json")) == (team[1:], gpu[:1])
    assert run_records("remove", "other").returncode == 0
    assert read_stored_files().keys() == {"gpu.json"}


FORMATTERS = {
    "list": lambda records: json.dumps(records, ensure_ascii=False),
    "indented list": lambda records: json.dumps(records, indent=4) + "\n",
    "lines": lambda records: to_json_lines(*records),
    "replies": lambda records: to_json_lines(*({"record": r, "meta": 1} for r in records)),
    "pages": lambda records: "".join(
        PAGE.partition("\n")[2].replace("abc123", r["id"]) for r in records
    ),
}


@pytest.mark.parametrize("encode", ENCODERS.values(), ids=ENCODERS)
@pytest.mark.parametrize("format_records", FORMATTERS.values(), ids=FORMATTERS)
def test_remove_leaves_other_records_unchanged(run_records, format_records, encode):
    records = [make_record(name, **{"x-note": {"é": [name]}}) for name in "abc"]
    for removed in ("a", "b", "c", "ab", "bc", "ac"):
        write_files(get_user_directory(), {"all": encode(format_records(records))})
        assert run_records("remove", *removed).returncode == 0
        expected = format_records([r for r in records if r["id"] not in removed])
        assert parse_records(read_stored_files()["all"]) == parse_records(encode(expected))
        if encode is str.encode:
            assert read_stored_files()["all"].decode() == expected


def test_remove_deletes_every_copy_and_keeps_unparsable_text(run_records):
    broken = '{"id": "draft", "documentation": "An hour of work\n'
    files = {
        "a": to_json_lines(make_record()) + broken,
        "b": to_json_lines(make_record(lineNumber="x")),
    }
    write_files(get_user_directory(), files)
    result = run_records("remove", "r1")
    assert (result.returncode, read_stored_files()) == (0, {"a": broken.encode()})
    assert "not valid JSON" in result.stderr
    assert run_records("remove", "draft").returncode == 2


def test_remove_rejects_ambiguous_id(run_records):
    write_files(get_user_directory(), {"a": to_json_lines(DISK, QUEUE)})
    result = run_records("remove", "1")
    assert (result.returncode, read_stored_files()) == (
        2,
        {"a": to_json_lines(DISK, QUEUE).encode()},
    )


def test_concurrently_modified_file_is_not_overwritten():
    write_files(get_user_directory(), {"a": to_json_lines(make_record(), make_record("r2"))})
    with open_directory(get_user_directory()) as directory:
        directory.delete_record(directory.get_copies("r1")[0].location)
        write_files(get_user_directory(), {"a": to_json_lines(make_record("r3"))})
        with pytest.raises(ForewarnError, match="changed while"):
            directory.save_edits()
    assert load_stored("a") == make_record("r3")


@needs_posix
def test_concurrent_removals_from_one_file_all_take_effect():
    write_files(get_user_directory(), {"a": to_json_lines(*map(make_record, "abcde"))})
    processes = [subprocess.Popen([*COMMAND, "records", "remove", name]) for name in "abcd"]
    assert [process.wait(120) for process in processes] == [0] * 4
    assert load_stored("a") == make_record("e")


def test_first_release_records_load_with_every_field(run_records):
    """That release wrote the files with `add` and `new`, and `listed.json` with `list`."""
    shutil.copytree(RELEASE_DIRECTORY / "records", get_user_directory())
    expected = json.loads((RELEASE_DIRECTORY / "listed.json").read_bytes())
    result = run_records("list", "--format=json")
    listed = {fields["id"]: fields for fields in json.loads(result.stdout)["records"]}
    assert (len(expected), result.stderr) == (5, "")
    for record_id, fields in expected.items():
        assert listed[record_id] == fields | {"copies": listed[record_id]["copies"]}
    assert listed["torch-quantize-per-tensor-dtype"]["risky"] is False
    before = read_stored_files()
    assert run_records("add", RELEASE_DIRECTORY / "records").returncode == 0
    assert read_stored_files() == before
    assert run_records("remove", *expected, "torch-quantize-per-tensor-dtype").returncode == 0
    assert read_stored_files() == {}


@pytest.mark.parametrize(
    ("arguments", "expected_status"),
    [
        (["records", "show", "r1"], 1),
        (["records", "show", "r2"], 2),
        (["records", "list"], 1),
        (["records", "new", "gauges/__init__.py:3"], 0),
        (["explain", "error.log"], 1),
        (["explain", "healthy.log"], 0),
        (["run", "--", sys.executable, "-c", "pass"], 0),
        (["run", "--", sys.executable, "-c", "1 / 0"], 1),
    ],
    ids=str,
)
def test_parse_error_in_records_option_is_reported(project, arguments, expected_status):
    bad = to_json_lines(make_record()) + '{"id": "r2" "errorMessage": "x"}'
    write_files(project, {"bad.json": bad, "error.log": "KeyError: 'x'", "healthy.log": ""})
    index = 2 if arguments[0] == "records" else 1
    command = [*COMMAND, *arguments[:index], "--records", "bad.json", *arguments[index:]]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == expected_status
    assert result.stderr.count("bad.json:2: record 2: not valid JSON") == 1


def test_show_of_invalid_record_does_not_match_by_id_prefix(run_records):
    write_files(
        get_user_directory(), {"a": to_json_lines(make_record(lineNumber="x"), make_record("r10"))}
    )
    result = run_records("show", "r1")
    assert (result.returncode, result.stdout) == (2, "")
    assert "lineNumber: " in result.stderr
