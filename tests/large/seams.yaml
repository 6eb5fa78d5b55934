# Just over one part each, so that two parts meet in the middle of a row, a run or an input.
implementations: [torch]
matrix: {direction: [forward, backward]}
direction: $direction
cases:
  - {op: reduce_max, attrs: {axes: [1]}, inputs: {x: &rows {shape: [277, 1001]}}}
  - {op: reduce_mean, attrs: {axes: [0, 2]}, inputs: {x: &images {shape: [4, 27, 51, 65]}}}
  - {op: max_pool, attrs: &windows {kernel_shape: [2, 2], strides: [3, 3]}, inputs: {x: *images}}
  - {op: average_pool, attrs: *windows, inputs: {x: *images}}
  - {op: concat, attrs: {axis: 1}, inputs: {x: [{shape: [4, 2, 51, 65]}, *images]}}
  - {op: split, attrs: {axis: 1, split: [7, 20]}, inputs: {x: *images}}
  - {op: transpose, attrs: {perm: [0, 2, 3, 1]}, inputs: {x: *images}}
  - {op: gather, inputs: {x: *rows, indices: {shape: [270], dtype: i64}}}
  - {op: sum, inputs: {x: [*images, {shape: [27, 1, 1]}]}}
  - {op: batch_norm, inputs: {x: *images, scale: &each {shape: [27]}, bias: *each, mean: *each, var: *each}}
  - {op: group_norm, attrs: {num_groups: 3}, inputs: {x: *images, scale: *each, bias: *each}}
  - {op: grid_sample, inputs: {x: *images, grid: {shape: [4, 5, 7, 2]}}}
  - {op: arg_max, matrix: &once {direction: [forward]}, attrs: {axis: 1}, inputs: {x: *rows}}
  - {op: where, matrix: *once, inputs: {condition: {shape: [277, 1], dtype: bool}, a: *rows, b: {shape: [1001]}}}
  - {op: dequantize_linear, matrix: *once, inputs: {x: {shape: [4, 27, 51, 65], dtype: u8}, scale: *each}, implementations: [onnxruntime]}
