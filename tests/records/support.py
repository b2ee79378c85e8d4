import json

from forewarn.project.settings import load_settings
from forewarn.records.readers import RecordCopy, read_records
from forewarn.records.repository import load_copies, resolve_record
from forewarn.records.sources import list_record_files


def make_record(record_id="r1", **fields):
    return {
        "id": record_id,
        "repo": "acme/gauges",
        "errorMessage": "the level must be at most ten, but got {level}",
        "filePath": "gauges/__init__.py",
        "documentation": "Gauges stop at ten.",
        "solutions": ["Use a lower level."],
        "schemaVersion": 2,
        **fields,
    }


def to_json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parse_records(content):
    """Return the records in the file content `content`, and its problems as strings."""
    items = list(read_records(content if isinstance(content, bytes) else content.encode(), "f"))
    records = [item.record for item in items if isinstance(item, RecordCopy)]
    return records, [str(item) for item in items if not isinstance(item, RecordCopy)]


def load_active_records(root, **overrides):
    settings = load_settings(root, overrides)
    copies, problems = load_copies(list_record_files(root, settings))
    assert problems == []
    return {
        record_id: resolve_record(id_copies, settings) for record_id, id_copies in copies.items()
    }
