"""The torch models agree with torch on seeded random programs."""

from functools import cache

import pytest

from tests.models import differential, torch_programs
from tests.models.torch_programs import FAMILIES, PRELUDE

DRAWS_PER_TEMPLATE = 4


def generate_unique_programs(family):
    return list(dict.fromkeys(torch_programs.generate_programs(family, DRAWS_PER_TEMPLATE)))


@cache
def get_outcomes():
    """Return each program's outcome. They share one process, as importing torch dominates."""
    all_programs = [program for family in FAMILIES for program in generate_unique_programs(family)]
    return dict(zip(all_programs, differential.run_programs(PRELUDE, all_programs), strict=True))


@pytest.mark.parametrize("family", FAMILIES)
def test_models_agree_with_torch(family, monkeypatch):
    outcomes = get_outcomes()
    monkeypatch.setattr(
        differential, "run_programs", lambda _, batch: [outcomes[program] for program in batch]
    )
    differential.assert_agreement(PRELUDE, generate_unique_programs(family))
