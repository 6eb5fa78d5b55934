op: add
tags: [quick]
cases:
  - name: known-answer
    inputs: {a: {values: [[1, 2, 3], [4, 5, 6]]}, b: {values: [[10], [-20]]}}
    expect: {outputs: {y: [[11, 12, 13], [-16, -15, -14]]}}

  - name: tails
    matrix: {n: {from: 1, to: 67}}
    inputs: {a: {shape: [$n]}, b: {shape: [$n]}}

  - name: broadcasts
    matrix:
      a: &shapes [[2, 19, 3, 5], [], [5], [3, 1], [19, 1, 1], [2, 1, 1, 1], [2, 1, 3, 5], [1, 19, 1, 5]]
      b: *shapes
      direction: [forward, backward]
    direction: $direction
    inputs: {a: {shape: $a}, b: {shape: $b}}

  - name: layouts
    matrix:
      a: [contiguous, channels_last, strided, view, unaligned, nChw8c, nChw16c]
      b: [contiguous, channels_last, view, nChw16c, any]
      write: [overwrite, add, inplace]
    inputs:
      a: {shape: [2, 19, 3, 5], layout: $a}
      b: {shape: [2, 19, 3, 5], layout: $b}
    outputs: {y: {layout: $a, write: $write}}

  - name: types
    matrix:
      a: [f64, f32, f16, bf16, i8, u8]
      b: [f32, f16, bf16, i8]
      y: [f32, bf16, i8, u8]
    exclude: [{a: [i8, u8], b: i8, y: [i8, u8]}]
    inputs: {a: {shape: [3, 37], dtype: $a}, b: {shape: [3, 37], dtype: $b}}
    outputs: {y: {dtype: $y}}

  - name: same-buffer
    inputs: {a: {shape: [3, 37]}, b: {same_as: a}}

  - name: empty
    matrix: {b: [[0, 3], [3], [1, 1]]}
    inputs: {a: {shape: [0, 3]}, b: {shape: $b}}

  - name: special-values
    matrix: {dtype: [f64, f32, f16, bf16]}
    dtype: $dtype
    inputs: {a: {shape: [17, 33], fill: special}, b: {shape: [17, 33], fill: special}}

  - name: fused
    matrix:
      layout: [contiguous, channels_last, nChw16c]
      post:
        - {name: relu, steps: [{op: relu}]}
        - {name: bias, steps: [{op: add, b: {shape: [19, 1, 1]}}]}
        - {name: residual, steps: [{op: accumulate, scale: 2}, {op: relu}]}
    inputs:
      a: {shape: [2, 19, 3, 5], layout: $layout}
      b: {shape: [2, 19, 3, 5], layout: $layout}
    outputs: {y: {layout: $layout}}
    post: $post.steps
