# Indices, offsets and equations that do not fit their tensors. Each must be refused.
expect: {error: {kind: invalid_argument}}
cases:
  - name: target
    op: cross_entropy
    matrix: {target: [[0, 4], [0, -1], [0]]}
    inputs: {logits: {shape: [2, 4]}, target: {values: $target}}

  - name: offsets
    op: grouped_matmul
    matrix: {offsets: [[0, 6, 5], [0, 2, 6], [1, 2, 5], [0, 5]]}
    inputs: {a: {shape: [5, 3]}, b: {shape: [2, 3, 4]}, offsets: {values: $offsets}}

  - name: too-many-experts
    op: moe_route
    inputs: {logits: {shape: [2, 4]}}
    attrs: {k: 5}

  - name: gather-nd
    op: gather_nd
    matrix: {indices: [[[0, 3]], [[-3, 0]], [[0, 0, 0]]]}
    inputs: {x: {shape: [2, 3]}, indices: {values: $indices}}

  - name: scatter-nd
    op: scatter_nd
    inputs: {x: {shape: [2, 3]}, indices: {values: [[2]]}, updates: {shape: [1, 3]}}

  - name: equation
    op: einsum
    matrix: {equation: ["ij,ik", "ij", "ijk,jk", "ij,jk->il"]}
    inputs: {x: [{shape: [2, 3]}, {shape: [3, 4]}]}
    attrs: {equation: $equation}

  - name: trilu-of-a-vector
    op: trilu
    inputs: {x: {shape: [3]}}
