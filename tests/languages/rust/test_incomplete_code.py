"""Incomplete or invalid code must never crash the analysis."""

import random
import re

import pytest

from tests.languages.rust.projects import Project
from tests.languages.rust.test_fixtures import FIXTURES, read_blocks

EDITS_PER_FIXTURE = 10


def mutate_tokens(text, generator):
    tokens = re.findall(r"\w+|\s+|.", text)
    indices = [index for index, token in enumerate(tokens) if not token.isspace()]
    for index in generator.sample(indices, 8):
        similar_tokens = [
            tokens[other] for other in indices if tokens[other].isalnum() == tokens[index].isalnum()
        ]
        tokens[index] = generator.choice(
            ["", generator.choice(similar_tokens), generator.choice(similar_tokens)]
        )
    return "".join(tokens)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_findings_in_mutated_code_have_valid_spans(fixture, tmp_path):
    generator = random.Random(fixture.stem)
    project = Project(tmp_path, library=read_blocks(fixture, "rust library"))
    for _ in range(EDITS_PER_FIXTURE):
        text = mutate_tokens(read_blocks(fixture, "rust"), generator)
        lines = text.split("\n")
        for finding in project.check_source(text):
            span = finding.location.span
            assert lines[span.line - 1][span.column - 1].strip()
