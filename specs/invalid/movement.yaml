# Attributes and indices that do not fit their tensors. Each must be refused.
expect: {error: {kind: invalid_argument}}
inputs: {x: {shape: [2, 3]}}
cases:
  - name: transpose
    op: transpose
    matrix: {perm: [[0], [0, 0], [0, 2], [0, 1, 2]]}
    attrs: {perm: $perm}

  - name: reshape
    op: reshape
    matrix: {shape: [[5], [4, -1], [-1, -1], [-2, 3], [2, 3, 0]]}
    attrs: {shape: $shape}

  - name: expand
    op: expand
    matrix: {shape: [[2], [3, 3], [-2, 2, 3]]}
    attrs: {shape: $shape}

  - name: slice
    op: slice
    matrix:
      attrs:
        - {name: zero-step, starts: [0], ends: [2], steps: [0]}
        - {name: lengths, starts: [0, 0], ends: [2]}
        - {name: axis, starts: [0], ends: [2], axes: [2]}
        - {name: axis-twice, starts: [0, 0], ends: [2, 2], axes: [1, -1]}
    attrs: $attrs

  - name: pad
    op: pad
    matrix:
      attrs:
        - {name: length, pads: [1, 1]}
        - {name: axis, pads: [1, 1], axes: [2]}
        - {name: crop, pads: [0, -2, 0, -2]}
    attrs: $attrs

  - name: split
    op: split
    matrix:
      attrs:
        - {name: too-little, axis: 1, split: [1, 1]}
        - {name: too-much, axis: 1, split: [2, 2]}
        - {name: negative, axis: 1, split: [4, -1]}
        - {name: axis, axis: 2, split: [1, 1]}
        - {name: no-parts, num_outputs: 0}
    attrs: $attrs
    rules:
      - when: {impl: onnxruntime, version: "<1.27", attrs: no-parts}
        xfail: {reason: It takes no parts to mean one, as: [missing_error, crash], strict: false}

  - name: gather-axis
    op: gather
    inputs: {indices: {values: [0]}}
    attrs: {axis: 2}

  - name: gather-index
    op: gather
    matrix: {index: [3, -4, 4294967296]}
    inputs: {indices: {values: [0, $index]}}
    attrs: {axis: 1}

  - name: scatter-index
    op: scatter_elements
    matrix:
      index: [3, -4, 4294967296]
      reduction: [none, add]
    inputs: {indices: {values: [[0, $index]]}, updates: {shape: [1, 2]}}
    attrs: {axis: 1, reduction: $reduction}

  - name: scatter-shapes
    op: scatter_elements
    matrix:
      size:
        - {name: rank, indices: [2], updates: [2]}
        - {name: updates, indices: [2, 2], updates: [2, 1]}
        - {name: other-axis, indices: [3, 2], updates: [3, 2]}
    inputs: {indices: {shape: $size.indices, fill: {cycle: [0, 1]}}, updates: {shape: $size.updates}}
    attrs: {axis: 1}
