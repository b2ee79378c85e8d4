import json

import pytest

from forewarn.records.schema import compute_errlookup_id
from forewarn.records.sources import (
    get_project_directory,
    get_synced_directory,
    get_user_directory,
    list_files,
)
from tests import prerequisites
from tests.cli.support import write_files
from tests.records.support import load_active_records, make_record, to_json_lines

CANDLE_ID = "8b7f689c8b2bef2b"


def test_copies_merge_field_by_field(tmp_path):
    synced = make_record(
        CANDLE_ID, errorMessage="old", slug="s", typeGuard="theirs", tags=["theirs"]
    )
    write_files(get_synced_directory(), {"a": json.dumps(synced)})
    assert load_active_records(tmp_path)[CANDLE_ID].credit == "forewarn (model-written)"
    user = {
        "id": CANDLE_ID,
        "documentation": "mine",
        "lineNumber": 1,
        "tags": [],
        "exampleFix": None,
    }
    write_files(get_user_directory(), {"a": json.dumps(user | {"credit": "me"})})
    write_files(
        get_project_directory(tmp_path),
        {"a": json.dumps({"id": CANDLE_ID, "lineNumber": 2, "risky": False})},
    )
    merged = load_active_records(tmp_path)[CANDLE_ID]
    assert (merged.line_number, merged.risky) == (2, False)
    assert merged.documentation == "mine"
    assert (merged.error_message, merged.tags[0]) == ("only f32 can be quantized", "quantization")
    assert "QTensor::quantize" in merged.example_fix
    assert merged.type_guard == "theirs"
    assert merged.to_advice().credit == "me and forewarn (model-written)"


@pytest.mark.parametrize("selector", ["r1", "levels", "Gauges", "acme/gauges"])
def test_only_settings_make_synced_record_risky(tmp_path, selector):
    other = make_record("r2", repo="acme/dials", filePath="dials/gauges/a.py")
    write_files(
        get_synced_directory(),
        {"a": to_json_lines(make_record(risky=True, tags=["levels"]), other)},
    )
    assert not load_active_records(tmp_path)["r1"].to_advice().risky
    records = load_active_records(tmp_path, risky=[selector])
    assert (records["r1"].to_advice().risky, records["r2"].to_advice().risky) == (True, False)


def test_directory_scan_skips_non_records_and_symlink_loops(tmp_path):
    files = {"deep/a.txt": json.dumps(make_record()), "README.md": "Ours", ".x.partial": "{"}
    (write_files(get_project_directory(tmp_path), files) / "loop").symlink_to(".")
    assert "r1" in load_active_records(tmp_path)


def test_seeds_are_complete_and_have_derived_ids(tmp_path):
    seeds = load_active_records(tmp_path)
    assert all(seed.documentation and seed.solutions for seed in seeds.values())
    risky = [seed for seed in seeds.values() if seed.risky]
    assert len(risky) == 6
    for seed in risky:
        derived_id = compute_errlookup_id(seed.repo, seed.error_message, seed.file_path)
        assert seed.site_ids or seed.id == derived_id


def test_samples_merge_with_seeds(tmp_path):
    records = load_active_records(
        tmp_path, records=[str(prerequisites.require_errlookup_directory() / "samples")]
    )
    assert records.keys() == load_active_records(tmp_path).keys()
    advice = records[CANDLE_ID].to_advice()
    assert (advice.risky, advice.credit) == (True, "ErrLookup (model-written)")


def test_file_list_changes_when_file_changes(tmp_path):
    path = tmp_path / "team.jsonl"
    path.write_text(to_json_lines(make_record()))
    before = list_files(str(tmp_path), "given")
    path.write_text(to_json_lines(make_record(), make_record("r2")))
    assert list_files(str(tmp_path), "given") != before
