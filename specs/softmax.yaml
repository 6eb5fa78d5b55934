op: softmax
tags: [quick]
cases:
  - name: known-answers
    inputs: {x: {values: [[0, 0, 0, 0], [1000, 1000, -.inf, -.inf], [-1000, -2000, -2000, -2000]]}}
    expect: {outputs: {y: [[0.25, 0.25, 0.25, 0.25], [0.5, 0.5, 0, 0], [1, 0, 0, 0]]}}

  - name: known-gradient
    direction: backward
    inputs: {x: {values: [3, 3, 3, 3]}, dy: {values: [4, 0, 8, -4]}}
    expect: {outputs: {dx: [0.5, -0.5, 1.5, -1.5]}}

  - name: tails
    matrix:
      n: {from: 1, to: 67}
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [5, $n]}}

  - name: long-rows
    matrix:
      n: [255, 1024, 4099, 32771]
      dtype: [f64, f32, f16, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [4, $n]}}

  - name: layouts
    matrix:
      axis: [0, 1, -2, -1]
      layout: [contiguous, channels_last, strided, view, unaligned, nChw8c, nChw16c, any]
      direction: [forward, backward]
      write: [overwrite, inplace]
    exclude: [{layout: any, write: inplace}]
    direction: $direction
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    outputs: {y: {layout: $layout, write: $write}}
    attrs: {axis: $axis}

  - name: empty
    matrix: {shape: [[0, 5], [5, 0]]}
    inputs: {x: {shape: $shape}}

  - name: mixed-types
    matrix:
      from: [f32, f16, bf16]
      to: [f32, f16, bf16]
    inputs: {x: {shape: [5, 37], dtype: $from}}
    outputs: {y: {dtype: $to}}

  - name: fused
    matrix: {b: [[], [37], [5, 37]]}
    inputs: {x: {shape: [5, 37]}}
    post: [{op: add, b: {shape: $b}}, {op: relu}]

  - name: instruction-sets
    matrix:
      isa: [sse41, avx, avx2, avx512_core]
      axis: [0, 1]
    options: {isa: $isa}
    inputs: {x: {shape: [19, 67]}}
    attrs: {axis: $axis}
