"""An adapter declines what its library does not take, and still runs the case next to it."""

import sys

import pytest

# A case is tagged `takes` or `declines`.
LIMITS = {
    "onednn": """
        cases:
          - name: sum-over-the-first-term
            tags: [takes]
            op: sum
            inputs: &terms {x: [{shape: [5]}, {shape: [5]}, {shape: [5]}]}
            outputs: {y: {write: inplace}}
          - name: sum-over-a-later-term
            tags: [declines]
            op: sum
            inputs: *terms
            outputs: {y: {write: {inplace: "x[2]"}}}
          - name: sum-over-a-term-that-comes-twice
            tags: [declines]
            op: sum
            inputs: {x: [{shape: [5]}, {shape: [5]}, {same_as: "x[0]"}]}
            outputs: {y: {write: inplace}}
          - name: groups-of-no-channels
            tags: [declines]
            op: group_norm
            inputs: {x: {shape: [1, 0, 3]}, scale: {shape: [0]}}
            attrs: {num_groups: 1}
          - name: instances-of-no-channels
            tags: [declines]
            op: instance_norm
            inputs: {x: {shape: [1, 0, 3]}, scale: {shape: [0]}}
    """,
    "torch": """
        op: resize
        matrix: {direction: [forward, backward]}
        direction: $direction
        cases:
          - name: no-images
            tags: [takes]
            inputs: {x: {shape: [0, 1, 2]}}
            attrs: {sizes: [0, 1, 3], mode: linear}
          - name: no-channels
            tags: [declines]
            inputs: {x: {shape: [1, 0, 2]}}
            attrs: {sizes: [1, 0, 3], mode: linear}
          - name: to-nothing
            tags: [declines]
            inputs: {x: {shape: [1, 1, 2]}}
            attrs: {scales: [1, 1, 0.25], mode: linear}
          - name: sampling-nothing
            tags: [declines]
            op: spatial_transformer
            inputs: {x: {shape: [1, 1, 0, 1]}, theta: {shape: [1, 2, 3]}}
            attrs: {size: [2, 2]}
    """,
    "onnxruntime": """
        cases:
          - name: no-rows
            tags: [takes]
            op: layer_norm
            inputs: {x: {shape: [0, 2]}, scale: {shape: [2]}}
          - name: empty-rows
            tags: [declines]
            matrix: {op: [layer_norm, rms_norm]}
            op: $op
            inputs: {x: {shape: [2, 0]}, scale: {shape: [0]}}
          - name: lrn-that-does-nothing
            tags: [declines]
            op: lrn
            inputs: {x: {shape: [1, 1, 1, 1]}}
            attrs: {size: 1, alpha: 0}
          - name: no-images
            tags: [takes]
            op: resize
            inputs: {x: {shape: [0, 1, 2]}}
            attrs: {sizes: [0, 1, 3]}
          - name: resize-to-nothing
            tags: [declines]
            op: resize
            inputs: {x: {shape: [1, 1, 2]}}
            attrs: {sizes: [1, 1, 0]}
          - name: a-window-of-padding
            tags: [declines]
            op: average_pool
            inputs: {x: {shape: [1, 1, 3]}}
            attrs: {kernel_shape: [1], pads: [0, 1], count_include_pad: true}
          - name: pool-of-no-channels
            tags: [declines]
            op: max_pool
            inputs: {x: {shape: [1, 0, 3]}}
            attrs: {kernel_shape: [1]}
          - name: angles-that-the-batch-shares
            tags: [declines]
            op: rotary_embedding
            inputs: {x: {shape: [2, 1, 1, 8]}, cos: {shape: [1, 1, 4]}, sin: {shape: [1, 1, 4]}}
          - name: one-scale-with-a-block-size
            tags: [takes]
            op: dequantize_linear
            inputs: {x: {shape: [2, 4], dtype: i8}, scale: {shape: [1], dtype: f32}}
            attrs: {block_size: 2}
    """,
}
VERDICTS = {"takes": ("pass", None), "declines": ("skip", "unsupported")}


@pytest.mark.parametrize("name", LIMITS)
def test_an_adapter_states_its_librarys_limits(opspec, name):
    arguments = ["--impl", name, "-j", 1]
    outcome = opspec.run_spec(LIMITS[name], *arguments, env={"OPSPEC_PYTHON": sys.executable})
    if name == "onednn" and outcome.verdicts[0] == ("skip", "unavailable"):
        pytest.skip("this build has no oneDNN")
    for result, verdict in zip(outcome.results, outcome.verdicts, strict=True):
        assert verdict == VERDICTS[result["tags"][0]], result
