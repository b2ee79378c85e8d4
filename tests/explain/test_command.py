import json

import pytest

from benchmarks.accuracy.case_files import CASES_DIRECTORY, load_cases
from forewarn.project.settings import Settings
from forewarn.service.dependencies import Dependencies
from forewarn.service.workspace import Workspace
from tests.cli.support import SITE_PACKAGES, make_project, run_forewarn, write_files
from tests.logs.samples import parse_chunks

MESSAGE = "the level must be at most ten, but got 11"
LOG = f"""starting
Traceback (most recent call last):
  File "/ci/shop/app.py", line 2, in <module>
    print(gauges.gauge(11))
          ^^^^^^^^^^^^^^^^
  File "/ci/env/lib/python3.12/site-packages/gauges/__init__.py", line 3, in gauge
    raise ValueError(f"the level must be at most ten, but got {{level}}")
ValueError: {MESSAGE}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {"app.py": "import gauges\nprint(gauges.gauge(11))\n"}
    return make_project(tmp_path_factory.mktemp("shop"), files)


def run_explain(project, log, *options):
    data = log if isinstance(log, bytes) else log.encode()
    result = run_forewarn(project, "explain", "--format", "json", *options, input=data, text=False)
    failures = json.loads(result.stdout)["failures"]
    assert result.returncode == (1 if failures else 0)
    return failures


def test_json_output_has_frame_site_and_captures(project):
    (failure,) = run_explain(project, LOG)
    assert (failure["log_line"], failure["error_class"]) == (8, "ValueError")
    assert failure["message"] == MESSAGE
    assert failure["user_frame"]["path"] == str(project / "app.py")
    (match,) = failure["matches"]
    assert match["site"]["path"] == str(project / ".venv" / SITE_PACKAGES / "gauges/__init__.py")
    assert (match["kind"], match["captures"]) == ("exact", {"level": "11"})


def test_text_output_shows_source_guard_and_site(project):
    assert run_forewarn(project, "explain", input=LOG).stdout == (
        f"app.py:2: failed: ValueError: {MESSAGE}\n"
        "    2 | print(gauges.gauge(11))\n"
        "      |       ^^^^^^^^^^^^^^^^\n"
        "  with level = 11\n"
        "  because level > 10\n"
        "  raised in gauge at gauges/__init__.py:3 (gauges 1.0)\n"
    )


def test_pasted_message_matches_record(project):
    result = run_forewarn(project, "explain", input="only f32 can be quantized")
    assert result.returncode == 1
    assert "  try: " in result.stdout
    assert "forewarn records show " in result.stdout


def test_bare_message_infers_call_site(project):
    (failure,) = run_explain(project, f"ValueError: {MESSAGE}")
    assert failure["user_frame"] is None
    assert [(frame["path"], frame["line"]) for frame in failure["inferred_frames"]] == [
        (str(project / "app.py"), 2)
    ]


def test_lines_option_explains_each_line(project):
    log = f"ValueError: {MESSAGE}\r\n\r\n{MESSAGE}\r\nKeyError: 0.5\r\nnothing known"
    failures = run_explain(project, log, "--lines")
    assert [
        (failure["log_line"], failure["error_class"], bool(failure["matches"]))
        for failure in failures
    ] == [
        (1, "ValueError", True),
        (3, None, True),
        (4, "KeyError", False),
        (5, None, False),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_byte_order_mark_and_crlf_are_decoded(project, encoding):
    encoded = ("\ufeff" + LOG.replace("\n", "\r\n")).encode(encoding)
    assert run_explain(project, encoded) == run_explain(project, LOG)


def test_invalid_bytes_do_not_affect_trace(project):
    assert run_explain(project, b"caf\xe9 \0" + LOG.encode()) == run_explain(project, LOG)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(LOG.encode("utf-16-le"), "UTF-16"), (None, "No such")],
    ids=["no mark", "absent"],
)
def test_unreadable_log_reports_cause(project, tmp_path, data, cause):
    if data:
        (tmp_path / "log").write_bytes(data)
    result = run_forewarn(project, "explain", tmp_path / "log")
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_non_error_output_does_not_build_index(project, tmp_path, monkeypatch):
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path))
    assert (
        run_explain(
            project, "all 12 pots were fired\nError: 0.03 on held-out pots\nwith 0 errors\n"
        )
        == []
    )
    assert Dependencies(project, Settings()).catalog.count_indexed_packages()[0] == 0


def test_record_message_is_matched_among_ordinary_lines(project):
    (failure,) = run_explain(
        project, "loading the model\nreading weights\nonly f32 can be quantized\n"
    )
    assert (failure["log_line"], bool(failure["matches"][0]["record"])) == (3, True)


def test_control_characters_in_log_are_escaped(project):
    record = json.dumps({"log": "OSError: \x1b]0;title\x07 \x9b2J \u202e is out"})
    output = run_forewarn(project, "explain", input=record).stdout
    assert output == "line 1 of the output: failed: OSError: \\x9b2J \\u202e is out\n"


def test_recorded_logs_yield_expected_failures(tmp_path):
    for case in load_cases(CASES_DIRECTORY / "logs-dev.jsonl"):
        root = tmp_path / case["id"]
        write_files(root, {name: text.encode() for name, text in case["files"].items()})
        failures = Workspace(root, Settings()).explain_traces(
            parse_chunks(case["log"]), None, wait=False
        )
        assert len(failures) == len(case["expect"]), case["id"]
        for expected in case["expect"]:
            assert any(is_expected_failure(root, failure, expected) for failure in failures), case[
                "id"
            ]


def is_expected_failure(root, failure, expected):
    name, location, frame = expected["error_class"], expected["user_frame"], failure.user_frame
    return (
        (name is None or name.rpartition(".")[2] == failure.error_class.rpartition(".")[2])
        and expected["message_contains"] in " ".join(failure.message.split())
        and (location and (str(root / location["path"]), location["line"]))
        == (frame and (frame.path, frame.line))
    )
