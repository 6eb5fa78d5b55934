op: sparse_matmul
tags: [quick]
cases:
  # The two entries at [1, 2] add up.
  - name: known-answer
    matrix: {format: [coo, csr]}
    inputs:
      a: {shape: [3, 3], sparse: {format: $format, indices: [[0, 1], [1, 2], [1, 2]]}, values: [2, 3, 4]}
      b: {values: [[1, 2], [3, 4], [5, 6]]}
    expect: {outputs: {y: [[6, 8], [35, 42], [0, 0]]}}

  - name: known-adjoints
    matrix:
      adjoint:
        - {name: neither, a: false, b: false, y: [-5+10j]}
        - {name: of-a, a: true, b: false, y: [11-2j]}
        - {name: of-b, a: false, b: true, y: [11+2j]}
        - {name: both, a: true, b: true, y: [-5-10j]}
    dtype: c64
    inputs:
      a: {shape: [1, 1], sparse: {format: coo, indices: [[0, 0]]}, values: [1+2j]}
      b: {shape: [1, 1], values: [3+4j]}
    attrs: {adjoint_a: $adjoint.a, adjoint_b: $adjoint.b}
    expect: {outputs: {y: $adjoint.y}}

  - name: adjoints
    matrix:
      dtype: [f64, f32, f16, bf16, c64, c128]
      format: [coo, csr]
      a: [{name: plain, adjoint: false, shape: [13, 21]}, {name: adjoint, adjoint: true, shape: [21, 13]}]
      b: [{name: plain, adjoint: false, shape: [21, 17]}, {name: adjoint, adjoint: true, shape: [17, 21]}]
      direction: [forward, backward]
    exclude: [{dtype: [c64, c128], direction: backward}]
    dtype: $dtype
    direction: $direction
    inputs:
      a: {shape: $a.shape, sparse: {format: $format, density: 0.3}}
      b: {shape: $b.shape}
    attrs: {adjoint_a: $a.adjoint, adjoint_b: $b.adjoint}
    rules:
      # PyTorch rounds to the tensors' type after each term.
      - {when: {impl: torch, dtype: [f16, bf16]}, precision: {accumulate: own}}

  - name: entries
    matrix:
      format: [coo, csr]
      density: [0, 0.02, 0.5, 1]
      order: [sorted, shuffled]
      duplicates: [false, true]
      direction: [forward, backward]
    direction: $direction
    inputs:
      a: {shape: [33, 65], sparse: {format: $format, density: $density, order: $order, duplicates: $duplicates}}
      b: {shape: [65, 9]}

  - name: sizes
    matrix:
      format: [coo, csr]
      m: [0, 1, 9]
      k: [0, 1, 130]
      n: [0, 1, 7, 8, 9, 16, 33, 65]
    inputs:
      a: {shape: [$m, $k], sparse: {format: $format, density: 0.6}}
      b: {shape: [$k, $n]}

  - name: layouts
    matrix:
      format: [coo, csr]
      b: &layouts [contiguous, transposed, strided, view, unaligned]
      y: *layouts
      write: [overwrite, add]
    inputs:
      a: {shape: [13, 21], sparse: {format: $format, density: 0.3}}
      b: {shape: [21, 17], layout: $b}
    outputs: {y: {layout: $y, write: $write}}

  # An entry that is not stored is no factor, so it makes no NaN of an infinity.
  - name: absent-entries-read-nothing
    matrix: {format: [coo, csr]}
    inputs:
      a: {shape: [2, 2], sparse: {format: $format, indices: [[0, 0], [1, 0]]}, values: [2, 3]}
      b: {values: [[1, 2], [.inf, .nan]]}
    expect: {outputs: {y: [[2, 4], [3, 6]]}}

  - name: repeatable
    matrix:
      format: [coo, csr]
      dtype: [f32, f64]
    dtype: $dtype
    options: {deterministic: true}
    inputs:
      a: {shape: [33, 130], sparse: {format: $format, density: 0.5, duplicates: true}}
      b: {shape: [130, 33]}
    expect: {repeatable: 5}

  - name: fused
    inputs:
      a: {shape: [13, 21], sparse: {format: csr, density: 0.3}}
      b: {shape: [21, 17]}
    post: [{op: add, b: {shape: [17]}}, {op: relu}]
