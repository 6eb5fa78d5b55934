"""The scoreboard, on one seed."""

import pytest
import score


@pytest.fixture(scope="module")
def scored():
    return score.run(score.HERE / "kernels", seeds=[0])


def test_wrong_kernels_fail_and_right_ones_pass(scored):
    wrong = [(k, results) for k, results in scored if k.is_wrong and not k.known_miss]
    right = [(k, results) for k, results in scored if not k.is_wrong]
    assert wrong and right
    assert [kernel.name for kernel, results in wrong if not score.is_caught(results)] == []
    assert [result["id"] for _, results in right for result in score.failures(results)] == []
