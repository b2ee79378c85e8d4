"""Fuzzes one of forewarn's parsers. It needs atheris, which runs on Linux and macOS.

    python -m tests.fuzz.search traces|pages|templates DIRECTORY [-max_total_time=60]

DIRECTORY stores the corpus and any failing input. Add such an input to `SEED_CORPUS`.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["forewarn"]):
    from tests.fuzz import properties

    # The formats are imported on first use.
    for log in properties.SEED_CORPUS[properties.check_traces]:
        properties.check_traces(log)


def main():
    program, name, directory, *options = sys.argv
    check = getattr(properties, f"check_{name}")
    Path(directory).mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(properties.SEED_CORPUS[check]):
        Path(directory, f"start-{number}").write_text(text, encoding="utf-8")
    arguments = [program, directory, f"-artifact_prefix={directory}/", "-timeout=5", *options]
    atheris.Setup(arguments, lambda data: check(data.decode(errors="replace")))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
