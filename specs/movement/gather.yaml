op: gather
cases:
  - name: known-answer
    tags: [quick]
    inputs: {x: {values: [[1, 2, 3], [4, 5, 6]]}, indices: {values: [[2, -3]]}}
    attrs: {axis: 1}
    expect: {outputs: {y: [[[3, 1]], [[6, 4]]]}}

  - name: known-gradient
    tags: [quick]
    direction: backward
    inputs: {x: {shape: [3]}, indices: {values: [2, 0, -1]}, dy: {values: [1, 2, 4]}}
    expect: {outputs: {dx: [2, 0, 5]}}

  - name: tails
    tags: [quick]
    matrix:
      n: {from: 1, to: 67}
      axis: [0, 1]
      dtype: [f32, f16, i8]
    dtype: $dtype
    inputs: {x: {shape: [11, $n]}, indices: {shape: [$n]}}
    attrs: {axis: $axis}

  - name: shapes
    matrix:
      indices: [[], [1], [13], [3, 4], [2, 1, 3], [0], [2, 0]]
      axis: [0, 1, -1]
      index: [i64, i32]
      dtype: [f64, f32, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [4, 9, 5]}, indices: {shape: $indices, dtype: $index}}
    attrs: {axis: $axis}
    rules:
      # PyTorch adds gradients up in the tensor's type.
      - {when: {impl: [torch, torch-cuda], dtype: bf16, direction: backward}, precision: {accumulate: bf16}}

  - name: types
    matrix:
      dtype: [f64, f32, f16, bf16, f8e4m3fn, f8e5m2, f8e8m0, f4e2m1, i64, i32, i16, i8, i4, u64, u32, u16, u8, u4, bool, c64, c128]
      axis: [0, 1]
    dtype: $dtype
    inputs: {x: {shape: [6, 18], fill: special}, indices: {shape: [10]}}
    attrs: {axis: $axis}

  - name: layouts
    matrix:
      x: [contiguous, channels_last, strided, view, unaligned]
      indices: [contiguous, strided]
      axis: [0, 1, 3]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [2, 19, 3, 5], layout: $x}, indices: {shape: [7], layout: $indices}}
    attrs: {axis: $axis}

  - name: one-index-throughout
    description: Every gradient lands on one row, so a lost update shows
    direction: backward
    inputs: {x: {shape: [4, 33]}, indices: {shape: [500], fill: {constant: 2}}}

  - name: networks
    matrix:
      layer:
        - {name: bert-positions, x: [512, 768], indices: [1, 128]}
        - {name: t5-position-bias, x: [32, 12], indices: [64, 64]}
        - {name: dlrm-table, x: [20000, 16], indices: [2048]}
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: $layer.x}, indices: {shape: $layer.indices}}
