# The cost of an element: filling, the reference and the comparison, on one big problem at a time.
# workloads.py lists the same ones for benchdnn.
implementations: [onednn]
cases:
  - op: resize
    attrs: {mode: linear, sizes: [8, 64, 224, 224]}
    inputs:
      x: {shape: [8, 64, 112, 112]}

  - op: matmul
    inputs:
      a: {shape: [1024, 1024]}
      b: {shape: [1024, 1024]}

  - op: softmax
    inputs:
      x: {shape: [4096, 4096]}

  - op: relu
    inputs:
      x: {shape: [67108864]}
