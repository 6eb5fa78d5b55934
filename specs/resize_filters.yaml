# The filters of `resize` that have more than two taps: cubic, and any with antialias.
op: resize
cases:
  # Half way between two elements the weights are -3, 19, 19 and -3 in 32.
  - name: known-cubic
    tags: [quick]
    inputs: {x: {values: [[[[0, 32, 0, 64]]]]}}
    attrs: {mode: cubic, sizes: [1, 1, 1, 2]}
    expect: {outputs: {y: [19, 29]}}

  # The weights are 1, 3, 3 and 1, of which one falls outside.
  - name: known-antialias
    tags: [quick]
    inputs: {x: {values: [[[[7, 14, 28, 0]]]]}}
    attrs: {mode: linear, antialias: true, exclude_outside: true, sizes: [1, 1, 1, 2]}
    expect: {outputs: {y: [13, 14]}}

  - name: lengths
    matrix:
      filter: &filters
        - {name: cubic, mode: cubic, a: -0.75, antialias: false, excludes: false}
        - {name: cubic-inside, mode: cubic, a: -0.5, antialias: false, excludes: true}
        - {name: smooth-linear, mode: linear, a: -0.75, antialias: true, excludes: true}
        - {name: smooth-cubic, mode: cubic, a: -0.5, antialias: true, excludes: true}
        - {name: smooth-linear-edge, mode: linear, a: -0.75, antialias: true, excludes: false}
        - {name: smooth-cubic-edge, mode: cubic, a: -0.6, antialias: true, excludes: false}
      in: [1, 2, 3, 7, 16, 41]
      out: [1, 2, 3, 8, 17]
      direction: &directions [forward, backward]
    direction: $direction
    inputs: {x: {shape: [1, 2, 5, $in]}}
    attrs:
      <<: &method {mode: $filter.mode, cubic_coeff_a: $filter.a, antialias: $filter.antialias, exclude_outside: $filter.excludes}
      sizes: [1, 2, 3, $out]
    rules:
      - when: {impl: torch, version: "<2.11", filter: [smooth-linear, smooth-cubic], out: 1, direction: forward}
        xfail: {reason: With one column it reads the wrong rows, strict: false}

  - name: coordinates
    tags: [quick]
    matrix:
      filter: *filters
      mapping: [half_pixel, half_pixel_symmetric, pytorch_half_pixel, align_corners, asymmetric]
      scales: [[2, 1.5], [0.5, 0.25], [0.75, 3]]
      direction: *directions
    direction: $direction
    inputs: {x: {shape: [1, 2, 8, 12]}}
    attrs: {<<: *method, coordinate_transformation_mode: $mapping, axes: [2, 3], scales: $scales}
    rules:
      - when: {impl: torch, version: "<2.11", filter: [smooth-linear, smooth-cubic], mapping: align_corners}
        xfail: It takes the scale of align_corners but not its offset

  - name: crops
    matrix:
      filter: *filters
      roi: [[0.25, 0.125, 0.75, 0.5], [-0.25, 0.5, 0.5, 1.375]]
    inputs: {x: {shape: [1, 2, 8, 12]}}
    attrs: {<<: *method, coordinate_transformation_mode: tf_crop_and_resize, axes: [2, 3], sizes: [5, 7], roi: $roi, extrapolation_value: -7.5}

  - name: layouts
    matrix:
      filter: *filters
      layout: [contiguous, channels_last, strided]
      dtype: [f64, f32, f16, bf16]
      direction: *directions
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [2, 9, 9, 5], layout: $layout}}
    attrs: {<<: *method, sizes: [2, 9, 4, 8]}

  - name: photographs
    matrix: {filter: *filters, sizes: [[1, 3, 224, 224], [1, 3, 24, 32]]}
    inputs: {x: {shape: [1, 3, 240, 320]}}
    attrs: {<<: *method, sizes: $sizes}
