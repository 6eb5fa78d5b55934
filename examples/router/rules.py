"""What makes a routing right, where there is no one right answer to compare with."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def route_check(inputs: dict[str, NDArray[Any]], outputs: dict[str, NDArray[Any]], k: int) -> None:
    logits, experts = inputs["logits"], outputs["experts"]
    assert ((experts >= 0) & (experts < logits.shape[-1])).all(), "an expert does not exist"
    assert np.diff(np.sort(experts)).all(), "a token has the same expert twice"
    chosen = np.take_along_axis(logits, experts, axis=-1)
    assert (np.sort(chosen) == np.sort(logits)[:, -k:]).all(), "a better expert was passed over"
    softmax = np.exp(chosen) / np.exp(chosen).sum(axis=-1, keepdims=True)
    np.testing.assert_allclose(outputs["weights"], softmax, rtol=1e-6)
