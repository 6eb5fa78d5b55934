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

  - op: conv
    attrs: {pads: [1, 1, 1, 1]}
    inputs:
      x: {shape: [8, 64, 56, 56], layout: any}
      w: {shape: [64, 64, 3, 3], layout: any}
    outputs:
      y: {layout: any}

  - op: softmax
    inputs:
      x: {shape: [4096, 4096]}

  - op: relu
    inputs:
      x: {shape: [67108864]}
