"""The verifier proves the analytic steps of the ghost-sample tails."""

import pytest

import pacbounds as pb
from proofs.ghost_steps import LEMMAS


@pytest.mark.slow
@pytest.mark.parametrize("name", LEMMAS)
def test_step_is_proved(name):
    assert pb.prove(LEMMAS[name], timeout=120).status == "proved"
