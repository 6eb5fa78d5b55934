op: concat
tags: [quick]
cases:
  - name: known-answer
    inputs: {x: [{values: [[1], [2]]}, {values: [[3, 4], [5, 6]]}]}
    attrs: {axis: -1}
    expect: {outputs: {y: [[1, 3, 4], [2, 5, 6]]}}

  - name: known-gradient
    direction: backward
    inputs:
      x: [{shape: [2, 1]}, {shape: [2, 2]}]
      dy: {values: [[1, 2, 3], [4, 5, 6]]}
    attrs: {axis: 1}
    expect: {outputs: {dx: [[[1], [4]], [[2, 3], [5, 6]]]}}

  # The seam falls on, before and after the edge of a block.
  - name: seams
    matrix:
      first: [0, 1, 7, 8, 16, 17]
      second: [0, 3, 8, 16]
      layout: [contiguous, channels_last, nChw8c, nChw16c]
      direction: [forward, backward]
    direction: $direction
    inputs:
      x: [{shape: [2, $first, 3, 2], layout: $layout}, {shape: [2, $second, 3, 2], layout: $layout}]
    outputs: {y: {layout: $layout}}
    attrs: {axis: 1}

  - name: layouts
    matrix:
      axis: [0, -3, 2, -1]
      x: [contiguous, transposed, view, unaligned, nChw8c]
      y: [channels_last, strided, view, nChw16c, any]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: [{shape: [2, 9, 3, 4], layout: $x}, {shape: [2, 9, 3, 4]}]}
    outputs: {y: {layout: $y}}
    attrs: {axis: $axis}

  - name: added-to-the-output
    matrix:
      axis: [0, 1, 2]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: [{shape: [2, 9, 5]}, {shape: [2, 9, 5]}]}
    outputs: {y: {write: add}}
    attrs: {axis: $axis}

  - name: every-type
    matrix:
      dtype: [f64, f32, f16, bf16, i64, i32, i16, i8, u64, u32, u16, u8, bool, c64, c128]
      axis: [0, 1]
    dtype: $dtype
    inputs: {x: [{shape: [5, 17]}, {shape: [5, 17]}, {shape: [5, 17]}]}
    attrs: {axis: $axis}

  - name: converts
    matrix:
      from: [f32, bf16, i8, u8]
      to: [f32, f16, i32, i8]
    dtype: $from
    inputs: {x: [{shape: [3, 17]}, {shape: [3, 5]}]}
    outputs: {y: {dtype: $to}}
    attrs: {axis: 1}

  - name: counts
    matrix:
      inputs:
        - {name: one, x: [&x {shape: [2, 3, 5]}]}
        - {name: empty-between, x: [*x, {shape: [2, 0, 5]}, *x]}
        - {name: seventeen, x: [*x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x]}
        - {name: eight-axes, x: [{shape: [2, 1, 2, 1, 2, 1, 2, 3]}, {shape: [2, 2, 2, 1, 2, 1, 2, 3]}]}
        - {name: long-rows, x: [{shape: [2, 4099]}, {shape: [2, 16385]}]}
      direction: [forward, backward]
    direction: $direction
    inputs: {x: $inputs.x}
    attrs: {axis: 1}

  - name: special-values
    matrix: {dtype: [f64, f32, f16, bf16]}
    dtype: $dtype
    inputs: {x: [{shape: [3, 33], fill: special}, {shape: [3, 17], fill: special}]}
    attrs: {axis: 1}
    rules:
      - when: {impl: onednn, version: "<3.14", dtype: [f16, bf16]}
        xfail: {reason: Its plain reorder turns -0 into 0, strict: false}

  - name: same-buffer
    inputs: {x: [{shape: [3, 17]}, {same_as: "x[0]"}]}
    attrs: {axis: 1}

  - name: fused
    inputs: {x: [{shape: [3, 17]}, {shape: [3, 4]}]}
    attrs: {axis: 1}
    post: [{op: add, b: {shape: [21]}}, {op: relu}]
