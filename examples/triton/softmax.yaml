op: softmax
implementations: []
matrix:
  dtype: [f32, f16]
  n: [1, 64, 67]
  layout: [contiguous, view]
dtype: $dtype
inputs:
  x: {shape: [4, $n], layout: $layout}
