# The smallest case of each fault found in oneDNN. Every expected value is the right one.
# The instruction set is pinned, so that a fault shows on newer processors too.
options: {isa: avx2}
cases:
  - name: resize-one-pixel-overruns
    op: resize
    inputs: {x: {values: [[[1], [2]]]}}
    attrs: {mode: linear, sizes: [1, 2, 1]}
    expect: {outputs: {y: [1, 2]}}
    rules:
      - when: &affected {impl: onednn, version: "<3.14"}
        xfail: {reason: It writes one element past y, as: [memory]}

  - name: resize-one-pixel-unwritten
    op: resize
    inputs: {x: {shape: [1, 8, 1], fill: {ramp: [1, 1]}}}
    attrs: {mode: linear, sizes: [1, 8, 1]}
    expect: {outputs: {y: [1, 2, 3, 4, 5, 6, 7, 8]}}
    rules: [{when: *affected, xfail: It writes nothing}]

  # Output 28 lies exactly between inputs 6 and 7, and the forward pass reads 7.
  - name: nearest-gradient-tie
    op: resize
    direction: backward
    inputs:
      x: {shape: [1, 1, 14]}
      dy: {fill: {constant: 0}, set: [{at: [0, 0, 28], value: 1}]}
    attrs: {nearest_mode: round_prefer_ceil, sizes: [1, 1, 57]}
    expect: {outputs: {dx: [0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0]}}
    rules:
      - {when: {impl: onednn}, options: {isa: avx2, kernel: ref}}
      - {when: *affected, xfail: The gradient goes to input 6}

  # The sizes are the same, so dx is dy.
  - name: long-linear-gradient
    op: resize
    direction: backward
    inputs: {x: {shape: [1, 1, 5003]}}
    attrs: {mode: linear, sizes: [1, 1, 5003]}
    rules: [{when: *affected, xfail: Hundreds of elements are plainly wrong}]

  - name: matmul-of-nothing
    op: matmul
    inputs: {a: {shape: [1, 0]}, b: {shape: [0, 1]}}
    expect: {outputs: {y: [0]}}
    rules: [{when: *affected, xfail: It writes nothing}]

  - name: concat-axis-unchecked
    op: concat
    inputs: {x: [{shape: [1]}, {shape: [1]}]}
    attrs: {axis: 1}
    expect: {error: {kind: invalid_argument}}
    rules: [{when: *affected, xfail: {reason: It divides by zero, as: [crash]}}]

  - name: relu-of-nan
    op: relu
    inputs: {x: {values: [.nan]}}
    expect: {outputs: {y: [.nan]}}
    rules: [{when: *affected, xfail: It gives 0}]

  - name: relu-of-minus-infinity
    op: relu
    inputs: {x: {values: [-.inf, 1]}}
    expect: {outputs: {y: [0, 1]}}
    rules:
      - {when: {impl: onednn}, options: {isa: avx2, kernel: ref}}
      - {when: *affected, xfail: It multiplies by a slope of 0 and gets NaN}

  - name: relu-of-the-largest-i32
    op: relu
    dtype: i32
    inputs: {x: {values: [2147483647]}}
    expect: {outputs: {y: [2147483647]}}
    rules: [{when: *affected, xfail: It goes through f32 and overflows}]

  - name: softmax-of-nan
    op: softmax
    inputs: {x: {values: [.nan, 1, 2]}}
    expect: {outputs: {y: [.nan, .nan, .nan]}}
    rules: [{when: *affected, xfail: NaN does not reach the whole row}]

  - name: copy-of-minus-zero
    op: identity
    dtype: bf16
    inputs: {x: {values: [-0.0, 1]}}
    expect: {outputs: {y: [-0.0, 1]}}
    rules: [{when: *affected, xfail: It gives 0}]

  - name: f32-saturates-to-i32
    op: identity
    inputs: {x: {values: [3e9]}}
    outputs: {y: {dtype: i32}}
    expect: {outputs: {y: [2147483647]}}
    rules: [{when: *affected, xfail: It stops at the largest f32 that an i32 holds}]

  - name: sum-wraps
    op: sum
    dtype: u8
    inputs: {x: [{values: [200]}, {values: [100]}]}
    expect: {outputs: {y: [44]}}
    rules: [{when: {impl: onednn}, xfail: It saturates by design}]

  - name: add-wraps
    op: add
    dtype: u8
    inputs: {a: {values: [200]}, b: {values: [100]}}
    expect: {outputs: {y: [44]}}
    rules: [{when: {impl: onednn}, xfail: It saturates by design}]
