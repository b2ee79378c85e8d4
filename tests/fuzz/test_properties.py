import pytest

from tests.fuzz.properties import SEED_CORPUS


@pytest.mark.parametrize("check", SEED_CORPUS, ids=lambda check: check.__name__)
def test_parser_invariants_hold_on_truncated_text(check):
    for text in SEED_CORPUS[check]:
        for length in (len(text), len(text) // 2, len(text) // 5):
            check(text[:length])
