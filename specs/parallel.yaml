# What only a parallel kernel can get wrong.
implementations: [cpu, cuda]
tags: [quick]
cases:
  - name: sparse-kernels
    op: sparse_matmul
    matrix:
      kernel: [atomic, widened, sorted]
      dtype: [f16, f32, f64, c64, c128]
      format: [coo, csr]
      adjoint: [false, true]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: &crowded
      a: {shape: [23, 23], sparse: {format: $format, density: 0.6, order: shuffled, duplicates: true}}
      b: {shape: [23, 23]}
    attrs: {adjoint_a: $adjoint, adjoint_b: $adjoint}
    rules:
      - {when: &ours {impl: [cuda, cuda-emu]}, options: {kernel: $kernel}}
      # PyTorch rounds to the tensors' type after each term.
      - &narrow_sums {when: {impl: torch, dtype: f16}, precision: {accumulate: f16}}

  - name: sparse-deterministic
    op: sparse_matmul
    matrix:
      kernel: [atomic, widened, sorted]
      dtype: [f16, f32, f64, c128]
      format: [coo]
    dtype: $dtype
    inputs: *crowded
    options: {deterministic: true}
    expect: {repeatable: 10}
    rules:
      - *narrow_sums
      - {when: *ours, options: {deterministic: true, kernel: $kernel}}
      - when: {impl: [cuda, cuda-emu], kernel: atomic}
        expect: {error: "sparse_matmul: the atomic kernel cannot be deterministic"}
      - when: {impl: [cuda, cuda-emu], kernel: widened, dtype: [f64, c128]}
        expect: {error: "sparse_matmul: the widened kernel cannot be deterministic for f64 or c128"}

  # Many outputs read each pixel, so the gradient's terms collide.
  - name: deterministic-gradient
    op: spatial_transformer
    direction: backward
    inputs: {x: {shape: [2, 3, 4, 5]}, theta: {shape: [2, 2, 3]}}
    attrs: {size: [30, 30]}
    options: {deterministic: true}
    expect: {repeatable: 10}

  - name: more-pixels-than-threads
    op: spatial_transformer
    direction: backward
    dtype: f64
    inputs: {x: {shape: [2, 1, 9, 8]}, theta: {shape: [2, 2, 3]}}
    attrs: {size: [129, 131]}

  - name: more-elements-than-threads
    op: relu
    inputs: {x: {shape: [600001]}}
    outputs: {y: {write: add}}

  # Neighbouring threads write neighbouring bytes.
  - name: one-byte-types
    op: identity
    matrix:
      x: &narrow [f32, f8e4m3fn, f8e5m2, f8e8m0, i8]
      y: *narrow
    inputs: {x: {shape: [301], dtype: $x, fill: {uniform: [1, 100]}}}
    outputs: {y: {dtype: $y}}
    rules:
      - when: {impl: onednn, version: "<3.14", x: f32, y: [f8e4m3fn, f8e5m2, f8e8m0]}
        xfail: {reason: "It rounds 8-bit floats twice, and f8e8m0 down", strict: false}
      - when: {impl: onednn, version: "<3.14", x: i8, y: f8e8m0}
        xfail: {reason: It leaves the output unwritten, strict: false}

  - name: sums-by-whole-blocks
    op: sum
    matrix:
      shape: [[], [3, 1], [2, 5]]
      length: [255, 256, 300]
    direction: backward
    inputs: {x: [{shape: $shape}, {shape: [$length, 1, 1]}]}

  # Threads would overwrite what others have yet to read.
  - name: mirror-in-place
    op: spatial_transformer
    matrix: {direction: [forward, backward]}
    direction: $direction
    inputs:
      x: {shape: [1, 2, 19, 21]}
      theta: {shape: [1, 2, 3], values: [-0.9, 0.1, 0, 0.1, -0.9, 0]}
    outputs: {y: {write: inplace}}
    attrs: {size: [19, 21]}

  - name: product-in-place
    op: sparse_matmul
    matrix: {format: [csr]}
    inputs: *crowded
    outputs: {y: {write: {inplace: b}}}
    options: {deterministic: true}
