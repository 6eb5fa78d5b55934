# Row lengths on both sides of the kernel's 128 threads.
op: softmax
implementations: []
matrix:
  n: [1, 127, 128, 1000]
inputs:
  x: {shape: [3, $n]}
