# The smallest case of each fault found in ONNX Runtime. Every expected value is the right one.
cases:
  - name: resize-scales-with-negative-axes
    op: resize
    inputs: {x: {values: [[1, 2]]}}
    attrs: {axes: [-1], scales: [2]}
    expect: {outputs: {y: [[1, 1, 2, 2]]}}
    rules:
      - when: &affected {impl: onnxruntime, version: "<1.27"}
        xfail:
          reason: It stores the scale at a negative index
          as: [mismatch, unexpected_error, crash]
          strict: false

  # Output 4 lies at 14.5.
  - name: nearest-tie
    link: https://github.com/microsoft/onnxruntime/issues/28291
    op: resize
    inputs: {x: {shape: [1, 1, 1, 20], fill: {ramp: [0, 1]}}}
    attrs: {nearest_mode: round_prefer_ceil, sizes: [1, 1, 1, 6]}
    expect: {outputs: {y: [1, 5, 8, 11, 15, 18]}}
    rules: [{when: *affected, xfail: It divides by a scale that was rounded to f32}]

  # The output lies at 3 exactly.
  - name: nearest-floor-on-a-pixel
    op: resize
    inputs: {x: {shape: [7], fill: {ramp: [0, 1]}}}
    attrs: {nearest_mode: floor, sizes: [1]}
    expect: {outputs: {y: [3]}}
    rules: [{when: *affected, xfail: It divides by a scale that was rounded to f32}]

  # The positions are 0, 1/3, 2/3 and 1.
  - name: linear-integers-truncated
    op: resize
    dtype: i32
    inputs: {x: {values: [[0, 1]]}}
    attrs: {mode: linear, coordinate_transformation_mode: align_corners, sizes: [1, 4]}
    expect: {outputs: {y: [0, 0, 1, 1]}}
    rules: [{when: *affected, xfail: It rounds toward zero}]

  # The length to align with is 2.4, so output 1 lies at 3 / 1.4.
  - name: corners-of-a-fractional-length
    op: resize
    inputs: {x: {values: [[0, 7, 14, 21]]}}
    attrs: {mode: linear, coordinate_transformation_mode: align_corners, scales: [1, 0.6]}
    expect: {outputs: {y: [0, 15]}}
    rules: [{when: *affected, xfail: It aligns with the whole length}]
