op: spatial_transformer
tags: [quick]
rules:
  # cuDNN keeps the grid in the tensors' type.
  - when: {impl: cudnn, dtype: f16}
    precision: {intermediates: f16}
cases:
  - name: known-answers
    matrix:
      map:
        - {name: identity, theta: [1, 0, 0, 0, 1, 0], y: [1, 2, 3, 4, 5, 6, 7, 8, 9]}
        - {name: mirror, theta: [-1, 0, 0, 0, 1, 0], y: [3, 2, 1, 6, 5, 4, 9, 8, 7]}
        - {name: transpose, theta: [0, 1, 0, 1, 0, 0], y: [1, 4, 7, 2, 5, 8, 3, 6, 9]}
        - {name: zoom-in, theta: [0.5, 0, 0, 0, 0.5, 0], y: [3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7]}
        - {name: zoom-out, theta: [1.5, 0, 0, 0, 1.5, 0], y: [0.25, 1, 0.75, 2, 5, 3, 1.75, 4, 2.25]}
    inputs:
      x: {shape: [1, 1, 3, 3], fill: {ramp: [1, 1]}}
      theta: {shape: [1, 2, 3], values: $map.theta}
    attrs: {size: [3, 3]}
    expect: {outputs: {y: $map.y}}

  # All four outputs sample the middle, where the image rises by 1 across and by 2 down.
  - name: known-gradient
    direction: backward
    inputs:
      x: {shape: [1, 1, 2, 2], values: [1, 2, 3, 4]}
      theta: {shape: [1, 2, 3], fill: {constant: 0}}
      dy: {values: [[[[1, 2], [4, 9]]]]}
    attrs: {size: [2, 2]}
    expect: {outputs: {dx: [4, 4, 4, 4], dtheta: [3, 5, 8, 6, 10, 16]}}

  - name: sizes
    matrix:
      dtype: [f64, f32, f16, bf16]
      direction: [forward, backward]
      x:
        - {name: tiny, batch: 1, shape: [1, 1, 2, 2]}
        - {name: small, batch: 2, shape: [2, 3, 7, 5]}
        - {name: deep, batch: 3, shape: [3, 33, 4, 9]}
        - {name: one-row, batch: 1, shape: [1, 2, 1, 6]}
        - {name: large, batch: 1, shape: [1, 2, 31, 33]}
      size: [[1, 1], [1, 5], [2, 2], [9, 4], [17, 33]]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: $x.shape}, theta: {shape: [$x.batch, 2, 3]}}
    attrs: {size: $size}

  - name: layouts
    matrix:
      direction: [forward, backward]
      x: [contiguous, channels_last, strided, view, unaligned, nChw8c]
      theta: [contiguous, transposed]
      y: [contiguous, channels_last, view]
      write: [overwrite, add]
    direction: $direction
    inputs: {x: {shape: [2, 9, 5, 6], layout: $x}, theta: {shape: [2, 2, 3], layout: $theta}}
    outputs: {y: {layout: $y, write: $write}}
    attrs: {size: [4, 7]}

  # Positions that overflow an int must read nothing.
  - name: far-outside
    matrix:
      shift: [3, -3, 3e9, -1e30]
      direction: [forward, backward]
    direction: $direction
    inputs:
      x: {shape: [2, 2, 4, 4]}
      theta: {shape: [2, 2, 3], values: [1, 0, $shift, 0, 1, 0, 0.7, 0.1, 0.05, -0.2, 0.9, 0.03]}
    attrs: {size: [4, 4]}

  - name: empty
    matrix:
      direction: [forward, backward]
      empty:
        - {name: batch, n: 0, c: 2, h: 3}
        - {name: channels, n: 2, c: 0, h: 3}
        - {name: output, n: 2, c: 2, h: 0}
    direction: $direction
    inputs: {x: {shape: [$empty.n, $empty.c, 4, 4]}, theta: {shape: [$empty.n, 2, 3]}}
    attrs: {size: [$empty.h, 3]}

  - name: f32-theta
    matrix:
      dtype: [f16, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [2, 3, 7, 5]}, theta: {shape: [2, 2, 3], dtype: f32}}
    attrs: {size: [6, 6]}

  - name: fused
    inputs: {x: {shape: [2, 3, 7, 5]}, theta: {shape: [2, 2, 3]}}
    attrs: {size: [6, 6]}
    post: [{op: add, b: {shape: [3, 1, 1]}}, {op: relu}, {op: accumulate, scale: 0.5}]
