# The smallest case of each fault found in PyTorch. Every expected value is the right one.
cases:
  # The positions are 0.5 / 1.25 - 0.5 and 1.5 / 1.25 - 0.5.
  - name: scale-that-keeps-the-size
    op: resize
    inputs: {x: {values: [[[0, 10]]]}}
    attrs: {mode: linear, scales: [1, 1, 1.25]}
    expect: {outputs: {y: [0, 7]}}
    rules:
      - when: &affected {impl: torch, version: "<2.11"}
        xfail: It copies the input
      - {when: {impl: onnxruntime, version: "<1.27"}, xfail: It copies the input}

  # The mean is 0.25, but the first row's is 0.5 and becomes 1.
  - name: u8-resize-rounds-twice
    op: resize
    dtype: u8
    inputs: {x: {values: [[[[0, 1], [0, 0]]]]}}
    attrs: {mode: linear, sizes: [1, 1, 1, 1]}
    expect: {outputs: {y: [0]}}
    rules: [{when: *affected, xfail: It rounds after each axis}]

  # 1 / sqrt(11) is 0.3015. The root rounds down to 3.3125, whose reciprocal is 0.3019.
  - name: rsqrt-rounds-the-root
    op: rsqrt
    dtype: bf16
    inputs: {x: {values: [11]}}
    expect: {outputs: {y: [0.30078125]}}
    rules: [{when: *affected, xfail: It rounds the root to bf16}]

  # f16 holds 2050, but not 2049.
  - name: sparse-sums-in-f16
    op: sparse_matmul
    dtype: f16
    inputs:
      a: {shape: [1, 3], sparse: {format: coo, indices: [[0, 0], [0, 1], [0, 2]]}, values: [1, 1, 1]}
      b: {values: [[2048], [1], [1]]}
    expect: {outputs: {y: [2050]}}
    rules: [{when: *affected, xfail: It rounds to f16 after each term}]

  # In f32 the limit rounds up to 0.5.
  - name: allclose-in-the-tensors-type
    op: allclose
    inputs: {a: {values: [1.5]}, b: {values: [1]}}
    attrs: {rtol: 0, atol: 0.499999999999}
    expect: {outputs: {y: false}}
    rules: [{when: *affected, xfail: It rounds the limit to f32}]

  - name: allclose-broadcasts-a
    op: allclose
    inputs: {a: {values: [1]}, b: {values: [1, 1]}}
    attrs: {equal_nan: true}
    expect: {outputs: {y: true}}
    rules: [{when: *affected, xfail: {reason: It does not broadcast a, as: [unexpected_error]}}]

  - name: batch-norm-of-no-channels
    op: batch_norm
    inputs: {x: {shape: [1, 0, 2]}, scale: {shape: [0]}, mean: {shape: [0]}, var: {shape: [0]}}
    rules: &reads-scale
      - when: *affected
        xfail: {reason: It reads the first element of an empty scale, as: [unexpected_error]}

  - name: instance-norm-of-no-images
    op: instance_norm
    inputs: {x: {shape: [0, 2, 2]}, scale: {shape: [2]}}
    rules: *reads-scale
