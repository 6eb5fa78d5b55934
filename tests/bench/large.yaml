# The cost of an element: filling, the reference and the comparison, on one big problem at a time.
# workloads.py lists the same ones for benchdnn, and torch_single.py for pytest.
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

  # Real sizes, which must be checked inside the default time limit.
  - name: gemm-4096
    op: matmul
    inputs:
      a: {shape: [4096, 4096]}
      b: {shape: [4096, 4096]}

  - op: attention
    implementations: [torch]
    inputs:
      q: &heads {shape: [1, 8, 4096, 64]}
      k: *heads
      v: *heads
