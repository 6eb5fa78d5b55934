# Attributes that do not fit their tensors. Each must be refused.
expect: {error: {kind: invalid_argument}}
cases:
  - name: softmax-axis
    op: softmax
    matrix:
      axis: [2, -3]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [2, 3]}}
    attrs: {axis: $axis}

  - name: concat-axis
    op: concat
    matrix: {axis: [2, -3]}
    inputs: {x: [{shape: [2, 3]}, {shape: [2, 3]}]}
    attrs: {axis: $axis}
    rules:
      - when: {impl: onednn, version: "<3.14"}
        xfail: {reason: It does not check the axis, as: [crash, missing_error, wrong_error], strict: false}

  - name: resize-sizes
    op: resize
    matrix: {sizes: [[1, 2, -4], [1, 2], [1, 2, 4, 4]]}
    inputs: {x: {shape: [1, 2, 3]}}
    attrs: {sizes: $sizes}

  - name: resize-scales
    op: resize
    matrix: {scale: [0, -1, .nan]}
    inputs: {x: {shape: [1, 2, 3]}}
    attrs: {scales: [1, 1, $scale]}

  - name: resize-sizes-and-scales
    op: resize
    inputs: {x: {shape: [1, 2, 3]}}
    attrs: {sizes: [1, 2, 6], scales: [1, 1, 2]}

  - name: spatial-transformer-size
    op: spatial_transformer
    matrix: {size: [[4], [4, -1]]}
    inputs: {x: {shape: [1, 1, 4, 4]}, theta: {shape: [1, 2, 3]}}
    attrs: {size: $size}
