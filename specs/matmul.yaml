op: matmul
tags: [quick]
cases:
  - name: known-answer
    inputs: {a: {values: [[1, 2, 3], [4, 5, 6]]}, b: {values: [[1, 0], [-1, 2], [0.5, 10]]}}
    expect: {outputs: {y: [[0.5, 34], [2, 70]]}}

  - name: sizes
    matrix:
      m: [0, 1, 7, 33]
      k: [0, 1, 16, 67, 1025]
      n: [0, 1, 15, 16, 49]
    inputs: {a: {shape: [$m, $k]}, b: {shape: [$k, $n]}}
    rules:
      - when: {impl: onednn, version: "<3.14", k: 0}
        xfail: {reason: An empty sum leaves y unwritten, strict: false}

  - name: vectors-and-batches
    matrix:
      a: [[9], [5, 9], [3, 5, 9], [1, 5, 9], [2, 1, 5, 9]]
      b: [[9], [9, 7], [3, 9, 7], [2, 3, 9, 7]]
      direction: [forward, backward]
    direction: $direction
    inputs: {a: {shape: $a}, b: {shape: $b}}

  - name: layouts
    matrix:
      a: &layouts [contiguous, transposed, strided, view, unaligned, any]
      b: *layouts
      y: [contiguous, transposed, view, any]
    inputs: {a: {shape: [2, 13, 35], layout: $a}, b: {shape: [2, 35, 19], layout: $b}}
    outputs: {y: {layout: $y}}

  - name: types
    matrix:
      dtype: [f64, f32, f16, bf16]
      k: [3, 64, 259]
      write: [overwrite, add]
    dtype: $dtype
    inputs: {a: {shape: [13, $k]}, b: {shape: [$k, 19]}}
    outputs: {y: {write: $write}}

  # Weights of 7 bits, whose products a processor without VNNI can add in pairs as i16.
  - name: eight-bit
    matrix:
      a: [u8, i8]
      k: [3, 64, 259]
    inputs:
      a: {shape: [13, $k], dtype: $a}
      b: {shape: [$k, 19], dtype: i8, fill: {integers: [-64, 63]}}

  - name: fused
    matrix:
      post:
        - {name: relu, steps: [{op: relu}]}
        - {name: bias, steps: [{op: add, b: {shape: [19]}}, {op: relu}]}
        - {name: by-row, steps: [{op: add, b: {shape: [13, 1]}}]}
        - {name: residual, steps: [{op: accumulate, scale: 0.5}, {op: relu}]}
    inputs: {a: {shape: [2, 13, 35]}, b: {shape: [2, 35, 19]}}
    post: $post.steps

  - name: instruction-sets
    matrix: {isa: [sse41, avx, avx2, avx512_core]}
    options: {isa: $isa}
    inputs: {a: {shape: [33, 67]}, b: {shape: [67, 49]}}
