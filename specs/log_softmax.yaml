op: log_softmax
matrix: {direction: [forward, backward]}
direction: $direction
cases:
  - name: known-answers
    tags: [quick]
    matrix: {direction: null}
    direction: forward
    inputs: {x: {values: [[0, 0], [1000, 1000], [-1000, -3000], [5, -.inf]]}}
    expect:
      outputs: {y: [[-0.69314718, -0.69314718], [-0.69314718, -0.69314718], [0, -2000], [0, -.inf]]}

  - name: tails
    tags: [quick]
    matrix:
      n: {from: 1, to: 131}
      dtype: [f64, f32, f16, bf16]
    dtype: $dtype
    inputs: {x: {shape: [8, $n]}}

  - name: inner-axes
    matrix:
      n: [1, 2, 7, 16, 33]
      inner: {from: 1, to: 35}
      dtype: [f32, bf16]
    dtype: $dtype
    inputs: {x: {shape: [2, $n, $inner]}}
    attrs: {axis: 1}

  - name: row-counts
    matrix: {rows: {from: 1, to: 19}, n: [2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65]}
    inputs: {x: {shape: [$rows, $n]}}

  - name: vocabularies
    matrix:
      n: [1000, 30522, 50257]
      dtype: [f32, f16, bf16]
    dtype: $dtype
    inputs: {x: {shape: [3, $n]}}

  - name: layouts
    tags: [quick]
    matrix:
      axis: [0, 1, -2, -1]
      layout: [contiguous, channels_last, strided, view, unaligned, nChw8c, nChw16c]
      write: [overwrite, inplace]
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    outputs: {y: {layout: $layout, write: $write}}
    attrs: {axis: $axis}

  - name: masked
    matrix: {n: [2, 9, 40], hidden: [-.inf, -1e9]}
    inputs: {x: {shape: [3, $n], set: [{at: [0, 0], value: $hidden}, {at: [1, 1], value: $hidden}]}}

  - name: equal-logits
    matrix: {n: [3, 100, 4099], dtype: [f32, f16, bf16]}
    dtype: $dtype
    inputs: {x: {shape: [2, $n], fill: {constant: 0.3}}}

  - name: empty
    matrix: {shape: [[0, 5], [5, 0]]}
    inputs: {x: {shape: $shape}}

  - name: fused
    matrix: {direction: null, b: [[], [37], [5, 37]]}
    direction: forward
    inputs: {x: {shape: [5, 37]}}
    post: [{op: add, b: {shape: $b}}]
