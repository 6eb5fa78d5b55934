# Tensors that do not fit together. Each must be refused.
expect: {error: {kind: invalid_argument}}
cases:
  - name: add-does-not-broadcast
    op: add
    inputs: {a: {shape: [2, 3]}, b: {shape: [2, 4]}}

  - name: sum-does-not-broadcast
    op: sum
    inputs: {x: [{shape: [2, 3]}, {shape: [2, 3]}, {shape: [3, 3]}]}

  - name: allclose-does-not-broadcast
    op: allclose
    inputs: {a: {shape: [5]}, b: {shape: [4]}}

  - name: concat-differs-off-the-axis
    op: concat
    matrix: {second: [[2, 4], [2, 3, 1], [2]]}
    inputs: {x: [{shape: [2, 3]}, {shape: $second}]}
    attrs: {axis: 0}

  - name: matmul-inner-sizes
    op: matmul
    inputs: {a: {shape: [2, 3]}, b: {shape: [4, 5]}}

  - name: matmul-batches
    op: matmul
    inputs: {a: {shape: [2, 2, 3]}, b: {shape: [3, 3, 5]}}

  - name: sparse-inner-sizes
    op: sparse_matmul
    matrix: {format: [coo, csr]}
    inputs: {a: {shape: [2, 3], sparse: {format: $format, density: 0.5}}, b: {shape: [4, 5]}}

  - name: theta-of-another-shape
    op: spatial_transformer
    matrix: {theta: [[1, 2, 3], [2, 3, 3], [2, 6]]}
    inputs: {x: {shape: [2, 1, 4, 4]}, theta: {shape: $theta}}
    attrs: {size: [4, 4]}
