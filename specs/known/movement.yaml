# The smallest case of each fault found in moving data. Every expected value is the right one.
cases:
  - name: long-margin
    op: pad
    matrix: {mode: [reflect, wrap]}
    inputs: {x: {values: [1, 2]}}
    attrs: {pads: [3, 0], mode: $mode}
    expect: {outputs: {y: [2, 1, 2, 1, 2]}}
    rules:
      - when: &onnxruntime {impl: onnxruntime, version: "<1.27"}
        xfail:
          reason: It repeats an axis only once, and then reads other memory or refuses
          as: [mismatch, unexpected_error, crash]
          strict: false

  - name: backward-slice-to-the-largest-end
    op: slice
    inputs: {x: {values: [1, 2]}}
    attrs: {starts: [1], ends: [9223372036854775807], steps: [-1]}
    outputs: {y: {shape: [0]}}
    rules: [{when: *onnxruntime, xfail: It takes the largest end to mean the front}]

  - name: scatter-maximum-of-nan
    op: scatter_elements
    inputs: {x: {values: [.nan]}, indices: {values: [0]}, updates: {values: [1]}}
    attrs: {reduction: max}
    expect: {outputs: {y: [.nan]}}
    rules: [{when: *onnxruntime, xfail: It passes over NaN}]

  - name: transposed-negative-zero
    op: transpose
    dtype: f16
    inputs: {x: {values: [[-0.0, 1], [2, 3]]}}
    expect: {outputs: {y: [[-0.0, 2], [1, 3]]}}
    rules:
      - when: {impl: onednn, version: "<3.14"}
        xfail: {reason: Its simple reorder turns -0 into 0, strict: false}
