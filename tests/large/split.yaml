# Just large enough for each reference to be cut into several parts, with ragged ends.
implementations: [torch]
matrix: {direction: [forward, backward]}
direction: $direction
cases:
  - {op: tanh, inputs: {x: {shape: [600011]}}}
  - {op: mul, inputs: {a: {shape: [601, 1, 499]}, b: {shape: [3, 499]}}}
  - {op: softmax, name: rows, inputs: {x: {shape: [599, 1001]}}}
  - {op: log_softmax, inputs: {x: {shape: [7, 301, 299]}}, attrs: {axis: 1}}
  - {op: layer_norm, inputs: {x: {shape: [599, 1001]}, scale: {shape: [1001]}, bias: {shape: [1001]}}}
  - {op: cum_sum, inputs: {x: {shape: [2003, 301]}}, attrs: {axis: 1}}
  - {op: matmul, inputs: {a: {shape: [2, 1, 259, 530]}, b: {shape: [2, 530, 263]}}}
  - {op: gemm, inputs: {a: {shape: [300, 523]}, b: {shape: [300, 411]}, c: {shape: [411]}}, attrs: {transA: 1}}
  - op: conv
    matrix: {stride: [1, 2]}
    inputs: {x: {shape: [3, 64, 47, 45]}, w: {shape: [48, 32, 3, 3]}, b: {shape: [48]}}
    attrs: {pads: [1, 1, 1, 1], group: 2, strides: [$stride, $stride]}
  - op: resize
    matrix: {mode: [linear, cubic, nearest]}
    inputs: {x: {shape: [3, 11, 71, 67]}}
    attrs: {mode: $mode, nearest_mode: round_prefer_ceil, sizes: [3, 11, 142, 134]}
  - op: attention
    inputs: {q: {shape: [2, 4, 300, 32]}, k: {shape: [2, 2, 300, 32]}, v: {shape: [2, 2, 300, 32]}}
    attrs: {is_causal: 1}
