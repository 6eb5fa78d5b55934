op: relu
tags: [quick]
cases:
  - name: known-answer
    inputs: {x: {values: [-.inf, -2, -1e-30, 0, 1e-30, 3, .inf]}}
    expect: {outputs: {y: [0, 0, 0, 0, 1e-30, 3, .inf]}}

  - name: known-gradient
    direction: backward
    inputs: {x: {values: [-2, -0.5, 0.5, 3]}, dy: {values: [1, 2, 3, -4]}}
    expect: {outputs: {dx: [0, 0, 3, -4]}}

  # Every tail after whole vectors of 4, 8, 16 or 32 elements.
  - name: tails
    matrix:
      n: {from: 1, to: 67}
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [$n]}}

  - name: layouts
    matrix:
      dtype: [f64, f32, f16, bf16]
      direction: [forward, backward]
      layout: [contiguous, channels_last, strided, view, unaligned, nChw8c, nChw16c, any]
      write: [overwrite, add, inplace]
    exclude: [{layout: any, write: inplace}]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    outputs: {y: {layout: $layout, write: $write}}

  - name: integers
    matrix:
      dtype: [i64, i32, i16, i8, u64, u8]
      n: [7, 64, 131]
    dtype: $dtype
    inputs: {x: {shape: [$n]}}

  - name: shapes
    matrix:
      shape: [[], [0], [2, 0, 3], [1, 1], [2, 1, 2, 1, 2, 1, 2, 3], [257, 259]]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: $shape}}

  - name: special-values
    matrix:
      dtype: [f64, f32, f16, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [131], fill: special}}
    rules:
      - when: {impl: onednn, version: "<3.14", direction: forward}
        xfail: {reason: Its relu turns NaN into 0, strict: false}

  - name: fused-add
    matrix:
      b: [[], [5], [19, 1, 1], [2, 1, 1, 1], [2, 19, 3, 5]]
      layout: [contiguous, channels_last, nChw8c]
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    outputs: {y: {layout: $layout}}
    post: [{op: add, b: {shape: $b}}]

  - name: instruction-sets
    matrix:
      isa: [sse41, avx, avx2, avx512_core]
      direction: [forward, backward]
    direction: $direction
    options: {isa: $isa}
    inputs: {x: {shape: [3, 67]}}
