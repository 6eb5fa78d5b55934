"""The scoreboard, on one seed."""

import pytest
import score


def assert_sound(scored):
    wrong = [(k, results) for k, results in scored if k.is_wrong]
    right = [(k, results) for k, results in scored if not k.is_wrong]
    assert wrong and right
    assert [kernel.name for kernel, results in wrong if not score.is_caught(results)] == []
    assert [result["id"] for _, results in right for result in score.failures(results)] == []


@pytest.mark.parametrize("batch", score.BATCHES, ids=lambda folder: folder.name)
def test_wrong_kernels_fail_and_right_ones_pass(batch):
    assert_sound(score.run(batch, [0]))
