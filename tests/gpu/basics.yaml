# Plain cases that every implementation named here must run on a card: a skip is a failure.
matrix:
  direction: [forward, backward]
  dtype: [f32, f64]
direction: $direction
dtype: $dtype
cases:
  - op: identity
    implementations: [cuda, cudnn]
    inputs: {x: {shape: [2, 5, 3, 7]}}
    outputs: {y: {layout: channels_last}}

  - op: relu
    implementations: [cuda, cudnn]
    inputs: {x: {shape: [3, 131]}}

  - op: add
    implementations: [cudnn]
    matrix: {direction: [forward]}
    inputs: {a: {shape: [5, 1, 1]}, b: {shape: [2, 5, 3, 7]}}

  - op: sum
    implementations: [cuda, cudnn]
    matrix: {direction: [forward]}
    inputs: {x: [{shape: [2, 5, 7]}, {shape: [2, 5, 7]}, {shape: [2, 5, 7]}]}

  - op: concat
    implementations: [cuda]
    inputs: {x: [{shape: [2, 5, 7]}, {shape: [2, 3, 7]}]}
    attrs: {axis: 1}

  - op: allclose
    implementations: [cuda]
    matrix: {direction: [forward]}
    inputs: {a: {shape: [70001]}, b: {shape: [70001]}}

  - op: softmax
    implementations: [cudnn]
    matrix: {axis: [1, -1]}
    inputs: {x: {shape: [3, 5, 37]}}
    attrs: {axis: $axis}

  - op: resize
    implementations: [cuda, cudnn]
    inputs: {x: {shape: [2, 3, 4, 5]}}
    attrs: {mode: linear, sizes: [2, 3, 7, 9]}

  - op: spatial_transformer
    implementations: [cuda, cudnn]
    inputs: {x: {shape: [2, 5, 10, 12]}, theta: {shape: [2, 2, 3]}}
    attrs: {size: [9, 11]}

  - op: matmul
    implementations: [cublas]
    matrix: {layout: [contiguous, transposed]}
    inputs: {a: {shape: [2, 1, 13, 35], layout: $layout}, b: {shape: [3, 35, 19]}}

  - op: sparse_matmul
    implementations: [cuda, cusparse]
    matrix: {format: [coo, csr]}
    inputs: {a: {shape: [20, 33], sparse: {format: $format, density: 0.2}}, b: {shape: [33, 17]}}

  - name: deterministic
    op: sparse_matmul
    implementations: [cuda, cusparse]
    matrix: {direction: [forward]}
    options: {deterministic: true}
    inputs: {a: {shape: [40, 400], sparse: {format: coo, density: 0.5}}, b: {shape: [400, 17]}}
    expect: {repeatable: 10}
