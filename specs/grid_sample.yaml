op: grid_sample
cases:
  # The positions are -1.5, 0.25 and 2.5.
  - name: known-answer
    tags: [quick]
    matrix:
      padding:
        - {name: zeros, y: [0, 10, 16]}
        - {name: border, y: [8, 10, 32]}
        - {name: reflection, y: [24, 10, 24]}
    inputs: {x: {values: [[[[8, 16, 32]]]]}, grid: {values: [[[[-2.5, 0], [-0.75, 0], [1.5, 0]]]]}}
    attrs: {align_corners: true, padding_mode: $padding.name}
    expect: {outputs: {y: $padding.y}}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", padding: reflection}
        xfail: &reflects
          reason: Reflecting within a length of 0 gives NaN, or reads outside x
          as: [mismatch, memory]
          strict: false

  - name: images
    matrix:
      mode: &modes [linear, nearest, cubic]
      padding: &paddings [zeros, border, reflection]
      corners: [false, true]
      height: [1, 2, 5]
      width: [1, 2, 3, 8, 17]
      dtype: [f64, f32]
      direction: &directions [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [2, 2, $height, $width]}, grid: {shape: [2, 4, 7, 2]}}
    attrs: &method {mode: $mode, padding_mode: $padding, align_corners: $corners}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", padding: reflection, corners: true, height: 1}
        xfail: *reflects
      - when: {impl: onnxruntime, version: "<1.27", padding: reflection, corners: true, width: 1}
        xfail: *reflects

  - name: other-ranks
    tags: [quick]
    matrix:
      mode: *modes
      padding: *paddings
      corners: [false, true]
      size:
        - {name: line, x: [2, 3, 7], grid: [2, 19, 1]}
        - {name: volume, x: [2, 3, 4, 5, 6], grid: [2, 3, 2, 5, 3]}
        - {name: thin-volume, x: [1, 2, 1, 7, 2], grid: [1, 2, 3, 5, 3]}
      direction: *directions
    direction: $direction
    inputs: {x: {shape: $size.x}, grid: {shape: $size.grid}}
    attrs: *method
    rules:
      - when: {impl: onnxruntime, version: "<1.27", padding: reflection, corners: true, size: thin-volume}
        xfail: *reflects

  - name: sample-tails
    matrix: {mode: *modes, padding: *paddings, samples: {from: 0, to: 35}, direction: *directions}
    direction: $direction
    inputs: {x: {shape: [1, 3, 4, 6]}, grid: {shape: [1, 1, $samples, 2]}}
    attrs: {mode: $mode, padding_mode: $padding}

  # Pixel centres, the edges between pixels and the image's own edges.
  - name: on-borders
    tags: [quick]
    matrix: {mode: *modes, padding: *paddings, corners: [false, true], length: [4, 5], direction: *directions}
    direction: $direction
    inputs:
      x: {shape: [1, 2, $length, $length]}
      grid: {shape: [1, 3, 11, 2], fill: {cycle: [-1, -0.75, 1, 0, 0.5, 1.25, -0.5, 0.3, -1.5, 3, 0.25]}}
    attrs: *method

  - name: far-outside
    matrix: {mode: *modes, padding: *paddings, corners: [false, true], reach: [30, 1000], direction: *directions}
    direction: $direction
    inputs: {x: {shape: [1, 2, 4, 5]}, grid: {shape: [1, 5, 9, 2], fill: {normal: [0, $reach]}}}
    attrs: *method

  - name: layouts
    matrix:
      mode: *modes
      x: [contiguous, channels_last, strided, view, unaligned]
      grid: [contiguous, transposed, strided]
      direction: *directions
    direction: $direction
    inputs: {x: {shape: [2, 9, 4, 5], layout: $x}, grid: {shape: [2, 3, 11, 2], layout: $grid}}
    attrs: {mode: $mode}

  - name: narrow-types
    matrix: {mode: *modes, dtype: [f16, bf16], direction: *directions}
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [1, 2, 9, 12]}, grid: {shape: [1, 8, 8, 2]}}
    attrs: {mode: $mode}
    rules:
      - when: {impl: torch}
        skip: It can corrupt the heap, and so later cases; see known/windows.yaml

  - name: special-values
    matrix: {mode: *modes, padding: *paddings, dtype: [f64, f32]}
    dtype: $dtype
    inputs: {x: {shape: [1, 9, 4, 5], fill: special}, grid: {shape: [1, 3, 7, 2]}}
    attrs: {mode: $mode, padding_mode: $padding}

  - name: networks
    matrix:
      layer:
        - {name: flow-warp, x: [1, 8, 96, 128], grid: [1, 96, 128, 2], corners: true}
        - {name: deformable-attention, x: [8, 32, 25, 34], grid: [8, 100, 4, 2], corners: false}
      direction: *directions
    direction: $direction
    inputs: {x: {shape: $layer.x}, grid: {shape: $layer.grid}}
    attrs: {align_corners: $layer.corners}

  - name: known-grid
    tags: [quick]
    op: affine_grid
    inputs: {theta: {values: [[[2, 0, 1], [4, 8, 0]]]}}
    attrs: {size: [1, 1, 2, 2]}
    expect: {outputs: {y: [0, -6, 2, -2, 0, 2, 2, 6]}}

  - name: grids
    op: affine_grid
    matrix:
      corners: [false, true]
      height: [1, 2, 7]
      width: [1, 2, 3, 8, 17, 100]
      dtype: [f64, f32, f16, bf16]
      direction: *directions
    dtype: $dtype
    direction: $direction
    inputs: {theta: {shape: [3, 2, 3]}}
    attrs: {size: [3, 1, $height, $width], align_corners: $corners}
    rules:
      - when: {impl: torch, dtype: [f16, bf16]}
        precision: {intermediates: $dtype}
      - when: {impl: onnxruntime, dtype: f64}
        precision: {intermediates: f32}
      - when: {impl: onnxruntime, version: "<1.27", corners: true, height: 1}
        xfail: It puts a lone row or column at 1
      - when: {impl: onnxruntime, version: "<1.27", corners: true, width: 1}
        xfail: It puts a lone row or column at 1

  - name: volume-grids
    tags: [quick]
    op: affine_grid
    matrix:
      corners: [false, true]
      size: [[2, 1, 2, 3, 4], [2, 5, 7, 2, 9], [2, 1, 3, 0, 2]]
      layout: [contiguous, transposed]
      direction: *directions
    direction: $direction
    inputs: {theta: {shape: [2, 3, 4], layout: $layout}}
    attrs: {size: $size, align_corners: $corners}
