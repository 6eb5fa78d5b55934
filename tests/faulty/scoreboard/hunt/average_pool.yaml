op: average_pool
implementations: []
inputs: {x: {shape: [2, 3, 16, 16]}}
attrs:
  kernel_shape: [3, 3]
  strides: [2, 2]
  pads: [1, 1, 1, 1]
  ceil_mode: false
  count_include_pad: true
