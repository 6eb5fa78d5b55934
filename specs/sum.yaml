op: sum
tags: [quick]
cases:
  - name: known-answer
    inputs: {x: [{values: [1, 2, 3]}, {values: [10, 20, 30]}, {values: [0.5, -22, 0]}]}
    expect: {outputs: {y: [11.5, 0, 33]}}

  - name: known-gradient
    direction: backward
    inputs:
      x: [{shape: [2, 3]}, {shape: [3]}, {shape: [2, 1]}]
      dy: {values: [[1, 2, 3], [4, 5, 6]]}
    expect: {outputs: {dx: [[[1, 2, 3], [4, 5, 6]], [5, 7, 9], [[6], [15]]]}}

  - name: integers-wrap
    dtype: i64
    inputs: {x: [{values: [9223372036854775807, 9007199254740992]}, {values: [1, 1]}]}
    expect: {outputs: {y: [-9223372036854775808, 9007199254740993]}}

  - name: integers-of-two-types-saturate
    matrix: {y: [{name: i32, sums: [200, -200, 5]}, {name: u8, sums: [200, 0, 5]}]}
    dtype: i8
    inputs: {x: [{values: [100, -100, 2]}, {values: [100, -100, 3]}]}
    outputs: {y: {dtype: $y.name}}
    expect: {outputs: {y: $y.sums}}

  - name: tails
    matrix: {n: {from: 1, to: 67}}
    inputs: {x: [{shape: [$n]}, {shape: [$n]}, {shape: [$n]}]}

  # Kernels often take their inputs 4, 8 or 16 at a time.
  - name: counts
    matrix:
      dtype: [f64, f32, f16, bf16]
      inputs:
        - {name: one, x: [&x {shape: [5, 13]}]}
        - {name: two, x: [*x, *x]}
        - {name: five, x: [*x, *x, *x, *x, *x]}
        - {name: nine, x: [*x, *x, *x, *x, *x, *x, *x, *x, *x]}
        - {name: seventeen, x: [*x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x]}
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: $inputs.x}

  - name: layouts
    matrix:
      first: [contiguous, channels_last, strided, view, unaligned, nChw8c]
      second: [contiguous, channels_last, view, nChw16c]
      write: [overwrite, add, inplace]
      direction: [forward, backward]
    exclude: [{write: inplace, direction: backward}]
    direction: $direction
    inputs: {x: [{shape: [2, 19, 3, 5], layout: $first}, {shape: [2, 19, 3, 5], layout: $second}]}
    outputs: {y: {layout: $first, write: $write}}

  - name: broadcasts
    matrix:
      first: &shapes [[], [5], [3, 1], [4, 1, 5], [4, 3, 5], [0, 1, 1, 1]]
      second: *shapes
      direction: [forward, backward]
    direction: $direction
    inputs: {x: [{shape: $first}, {shape: $second}]}

  - name: mixed-types
    matrix:
      first: [f32, f16, bf16, i8]
      y: [f64, f32, bf16, i32, u8]
    inputs: {x: [{shape: [3, 37], dtype: $first}, {shape: [3, 37]}]}
    outputs: {y: {dtype: $y}}

  - name: special-values
    matrix: {dtype: [f64, f32]}
    dtype: $dtype
    inputs: {x: [{shape: [17, 33], fill: special}, {shape: [17, 33], fill: special}]}

  - name: same-buffer
    inputs: {x: [{shape: [3, 37]}, {shape: [3, 37]}, {same_as: "x[0]"}]}

  - name: fused
    inputs: {x: [{shape: [3, 37]}, {shape: [3, 37]}]}
    post: [{op: add, b: {shape: [37]}}, {op: relu}, {op: accumulate, scale: 0.5}]
