import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from forewarn.records.drafts import create_message_draft
from forewarn.records.sources import get_project_directory, get_user_directory
from tests import prerequisites
from tests.cli.support import COMMAND, SITE_PACKAGES, make_project, run_forewarn, write_files
from tests.records.support import load_active_records, make_record, to_json_lines


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path, {"r.json": json.dumps(make_record())})


def show_record(project, record_id, *options):
    result = run_forewarn(project, "records", "show", record_id, "--format=json", *options)
    return json.loads(result.stdout)


def test_add_list_show_and_remove(project):
    assert run_forewarn(project, "records", "add", "r.json").returncode == 0
    row = run_forewarn(project, "records", "list", "GAUGES").stdout
    assert row.split()[:4] == ["r1", "risky", "user", "acme/gauges"]
    assert row.count("\n") == 1
    text = run_forewarn(project, "records", "show", "r").stdout
    assert "gauges/__init__.py:3 (gauges 1.0) gauge" in text
    assert "- Use a lower level." in text
    run_forewarn(project, "records", "add", "--project", "--no-risky", "r.json")
    assert not load_active_records(project)["r1"].risky
    assert run_forewarn(project, "records", "remove", "--project", "r1").returncode == 0
    assert load_active_records(project)["r1"].risky


def test_replace_keeps_fields_missing_from_new_copy(project):
    run_forewarn(project, "records", "add", "r.json")
    write_files(project, {"more": '{"id": "r1", "documentation": "Newer."}'})
    assert run_forewarn(project, "records", "add", "--replace", "more").returncode == 0
    stored = load_active_records(project)["r1"]
    assert (stored.documentation, stored.solutions) == ("Newer.", ("Use a lower level.",))


def test_stored_file_with_syntax_error_is_not_overwritten(project):
    write_files(
        get_user_directory(), {"r1.json": '{"id": "r1", "documentation": "An hour of work" '}
    )
    result = run_forewarn(project, "records", "add", "r.json")
    assert (result.returncode, "fix or remove" in result.stderr) == (2, True)
    assert "An hour of work" in (get_user_directory() / "r1.json").read_text()


def test_ids_map_to_distinct_files_inside_directory(project):
    ids = ["../../escape", "/abs", "a", "A", "con", "..", "a\0b"]
    write_files(project, {"r.json": to_json_lines(*map(make_record, ids))})
    assert run_forewarn(project, "records", "add", "r.json").returncode == 0
    assert len({path.name.lower() for path in get_user_directory().iterdir()}) == len(ids)
    assert load_active_records(project).keys() >= set(ids)


def test_invalid_records_are_reported_and_valid_ones_added(project):
    write_files(
        project,
        {"r.json": to_json_lines(make_record(), make_record("r2", severity=3), {"id": "r3"})},
    )
    result = run_forewarn(project, "records", "validate", "r.json")
    assert result.returncode == 1
    assert "r.json:2: record 2: severity: " in result.stdout
    assert "r.json:3: record 3: errorMessage: " in result.stdout
    assert run_forewarn(project, "records", "add", "r.json").returncode == 1
    assert [path.name for path in get_user_directory().iterdir()] == ["r1.json"]
    assert run_forewarn(project, "records", "validate").returncode == 0
    assert run_forewarn(project, "records", "validate", "absent").returncode == 2


def test_control_characters_in_record_are_escaped(project):
    escape = "\x1b]0;title\x07\x9b2J\r"
    fields = dict.fromkeys(("errorMessage", "documentation", "repo", "credit"), escape)
    write_files(
        get_project_directory(project), {"a": json.dumps(make_record(**fields, solutions=[escape]))}
    )
    for arguments in (["list"], ["show", "r1"]):
        output = run_forewarn(project, "records", *arguments, text=False).stdout.decode()
        assert r"\x1b]0;title\x07" in output
        assert not set(output) & set("\x1b\x07\x9b\r")


def test_killing_add_leaves_no_partial_record(project):
    def write_records(text):
        records = (make_record(f"r{n}", documentation=text * 20_000) for n in range(300))
        return write_files(project, {"r.json": to_json_lines(*records)})

    run_forewarn(write_records("a"), "records", "add", "r.json")
    with subprocess.Popen(
        [*COMMAND, "records", "add", "--replace", "r.json"], cwd=write_records("b")
    ) as process:
        while (
            process.poll() is None and b"bbb" not in (get_user_directory() / "r9.json").read_bytes()
        ):
            time.sleep(0.001)
        process.kill()
    records = load_active_records(project)
    texts = {records[f"r{n}"].documentation for n in range(300)}
    assert "b" * 20_000 in texts
    assert texts <= {"a" * 20_000, "b" * 20_000}


@pytest.mark.parametrize("directory", ["", f".venv/{SITE_PACKAGES}/"])
def test_new_record_is_linked_to_its_site(project, directory):
    arguments = "records", "new", f"{directory}gauges/__init__.py:5", "--solution", "Say fast."
    path = Path(run_forewarn(project, *arguments).stdout.strip())
    assert path.parent == get_project_directory(project)
    result = show_record(project, path.stem)
    assert [site["line"] for site in result["sites"]] == [5]
    assert (result["record"]["repo"], result["record"]["risky"]) == ("acme/gauges", True)
    again = run_forewarn(project, *arguments)
    assert (again.returncode, "has a record already" in again.stderr) == (2, True)
    assert "not a raise" in run_forewarn(project, "records", "new", "gauges/__init__.py:1").stderr


def test_new_record_from_last_failure_omits_values(project):
    assert "no failure" in run_forewarn(project, "records", "new").stderr
    write_files(
        project, {"main.py": "raise OSError(\"the vault refused the token 'hunter' at once\")"}
    )
    run_forewarn(project, "run", "--", sys.executable, "main.py")
    path = Path(run_forewarn(project, "records", "new").stdout.strip())
    assert "hunter" not in path.read_text()
    line = "OSError: the vault refused the token 'other' at once\n"
    output = run_forewarn(project, "explain", "--lines", "--format=json", "-", input=line).stdout
    assert json.loads(output)["failures"][0]["matches"][0]["record"] == path.stem


def test_values_become_placeholders():
    message = 'can\'t open /srv/a.db (code 14) as user=bob, ask me@b.org or "it".\nsecret'
    expected = 'can\'t open {} (code {}) as user={}, ask {} or "{}".'
    assert create_message_draft("OSError", message)["errorMessage"] == expected


def test_unsloth_seed_is_linked_to_installed_site(tmp_path):
    sites = show_record(
        tmp_path, "38f5069d12ceb005", "--python", prerequisites.require_large_python()
    )["sites"]
    assert "DiffusionBackend._assert_precision_for_target" in [site["function"] for site in sites]


def test_doctor_reports_environment_and_invalid_records(project):
    write_files(get_project_directory(project), {"bad.json": "{"})
    output = run_forewarn(project, "doctor").stdout
    for expected in (str(project / ".venv"), "gauges@1.0", " in use)", "indexed"):
        assert expected in output
    assert output.count("bad.json:1: record 1: not valid JSON") == 1
