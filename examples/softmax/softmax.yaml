# Row lengths on both sides of the kernel's block of 8.
op: softmax
implementations: []
matrix:
  n: [8, 9, 64, 67]
inputs:
  x: {shape: [4, $n]}
