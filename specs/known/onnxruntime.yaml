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

  - name: negative-axis-of-an-empty-sum
    op: reduce_sum
    inputs: {x: {shape: [0, 2]}}
    attrs: {axes: [-2]}
    expect: {outputs: {y: [[0, 0]]}}
    rules: &not-reduced [{when: *affected, xfail: The axis keeps its size}]

  - name: negative-axis-of-an-empty-search
    op: arg_max
    inputs: {x: {shape: [0, 2]}}
    attrs: {axis: -1}
    rules: *not-reduced

  # One window needs no padding, so it starts at the first element.
  - name: same-padding-below-zero
    op: conv
    inputs: {x: {values: [[[1, 2, 3, 4]]]}, w: {values: [[[1]]]}}
    attrs: {strides: [4], auto_pad: SAME_UPPER}
    expect: {outputs: {y: [1]}}
    rules: [{when: *affected, xfail: It pads by -1}]

  - name: conv-transpose-of-no-channels
    op: conv_transpose
    inputs: {x: {shape: [1, 0, 1]}, w: {shape: [0, 1, 1]}}
    expect: {outputs: {y: [0]}}
    rules: [{when: *affected, xfail: {reason: It writes nothing, strict: false}}]

  - name: integer-matmul-of-nothing
    op: matmul
    dtype: i8
    inputs: {a: {shape: [1, 0]}, b: {shape: [0, 1]}}
    outputs: {y: {dtype: i32}}
    expect: {outputs: {y: [0]}}
    rules:
      - {when: *affected, xfail: {reason: It writes nothing, strict: false}}
      - {when: {impl: onednn, version: "<3.14"}, xfail: It writes nothing}

  - name: vector-of-one-block
    op: dequantize_linear
    inputs: {x: {values: [3, 4], dtype: i8}, scale: {values: [2], dtype: f32}}
    attrs: {axis: 0, block_size: 2}
    expect: {outputs: {y: [6, 8]}}
    rules:
      - when: *affected
        xfail: {reason: It takes the scale for that of a whole tensor, as: [unexpected_error]}

  - name: split-with-an-empty-last-part
    op: split
    inputs: {x: {values: [1, 2, 3, 4]}}
    attrs: {num_outputs: 3}
    expect: {outputs: {y: [[1, 2], [3, 4], []]}}
    rules: [{when: *affected, xfail: {reason: It makes the last part whole, as: [unexpected_error]}}]

  - name: gemm-of-nothing-with-beta
    op: gemm
    inputs: {a: {shape: [1, 0]}, b: {shape: [0, 1]}, c: {values: [4]}}
    attrs: {beta: 0.5}
    expect: {outputs: {y: [2]}}
    rules: [{when: *affected, xfail: It copies c}]

  - name: wrap-of-an-empty-batch
    op: pad
    inputs: {x: {shape: [0, 1]}}
    attrs: {pads: [0, 1, 0, 1], mode: wrap}
    rules: [{when: *affected, xfail: {reason: It does not know the mode, as: [unexpected_error]}}]

  - name: output-shape-past-the-last-window
    op: conv_transpose
    inputs: {x: {values: [[[[1, 2], [3, 4]]]]}, w: {values: [[[[1]]]]}}
    attrs: {output_shape: [2, 3]}
    expect: {outputs: {y: [1, 2, 0, 3, 4, 0]}}
    rules:
      - when: *affected
        xfail: {reason: It takes the rows of x as longer, as: [mismatch, crash]}

  - name: padded-conv-of-no-channels
    op: conv
    inputs: {x: {shape: [2, 0, 1, 2]}, w: {shape: [1, 0, 1, 2]}}
    attrs: {pads: [0, 0, 0, 1]}
    expect: {outputs: {y: [0, 0, 0, 0]}}
    rules: [{when: *affected, skip: It hangs}]
