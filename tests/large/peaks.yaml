# Shapes on which the worker's copies, or else a reference's scratch, are at their largest.
implementations: [reference]
cases:
  - {name: map, op: relu, implementations: [cpu], inputs: {x: {shape: [24000000]}}}
  - name: repeated
    op: relu
    implementations: [onednn]
    inputs: {x: {shape: [16000000]}}
    expect: {repeatable: 2}
  - name: two-kernels-packed
    op: relu
    implementations: [cpu, onednn]
    inputs: {x: {shape: [8, 20, 300, 300], layout: nChw16c}}
    outputs: {y: {layout: nChw16c}}
  - {op: softmax, inputs: {x: {shape: [2, 6000000]}}}
  - {op: layer_norm, direction: backward, inputs: {x: {shape: [2, 2000000]}, scale: {shape: [2000000]}}}
  - {op: cum_sum, dtype: i32, attrs: {axis: 0}, inputs: {x: {shape: [4000, 4000]}}}
  - {op: reduce_sum, attrs: {axes: [0, 2]}, inputs: {x: {shape: [2, 2, 2, 1500000]}}}
  - {op: add, direction: backward, inputs: {a: {shape: [2, 3000000]}, b: {shape: [3000000]}}}
  - {op: slice, direction: backward, attrs: {starts: [0], ends: [9]}, inputs: {x: {shape: [5000000]}}}
  - {op: top_k, attrs: {k: 1000000}, inputs: {x: {shape: [4000000]}}}
  - {op: gemm, inputs: {a: {shape: [300, 64]}, b: {shape: [64, 30000]}}}
  - {op: matmul, inputs: {a: {shape: [3000, 64]}, b: {shape: [64, 4000]}}}
  - {op: conv_transpose, inputs: {x: {shape: [1, 1, 2000, 2000]}, w: {shape: [1, 1, 2, 2]}}}
  - op: max_pool
    direction: backward
    attrs: {kernel_shape: [2, 2], strides: [2, 2]}
    inputs: {x: {shape: [1, 1, 1500, 1500]}}
  - {op: resize, attrs: {mode: linear, sizes: [1, 1, 4000, 4000]}, inputs: {x: {shape: [1, 1, 2000, 2000]}}}
  - op: grid_sample
    direction: backward
    inputs: {x: {shape: [1, 4, 1000, 1000]}, grid: {shape: [1, 100, 100, 2]}}
  - op: sparse_matmul
    inputs: {a: {shape: [2000, 500], sparse: {format: csr, density: 0.01}}, b: {shape: [500, 2000]}}
  - op: attention
    direction: backward
    inputs: {q: {shape: [1, 2, 32, 64]}, k: &keys {shape: [1, 2, 20000, 64]}, v: *keys}
