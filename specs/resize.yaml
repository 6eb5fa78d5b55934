op: resize
tags: [quick]
attrs: {nearest_mode: round_prefer_ceil}
rules:
  # cuDNN's sampler takes positions from -1 to 1 in the tensors' type. On an axis of length I each
  # is off by up to I roundoffs, even on a pixel, and neighbouring pixels differ by up to about 8.
  - when: {impl: cudnn, case: [scales, shapes]}
    tolerance: {atol: 1e-5, rtol: 1e-5}
  - when: {impl: cudnn, case: shapes, size: long}
    tolerance: {atol: 5e-4}
  - when: {impl: cudnn, dtype: f16}
    tolerance: {atol: 2e-2, rtol: 2e-2}
cases:
  - name: known-linear
    matrix:
      mapping:
        - {name: half_pixel, y: [0, 3, 9, 12]}
        - {name: align_corners, y: [0, 4, 8, 12]}
        - {name: asymmetric, y: [0, 6, 12, 12]}
    inputs: {x: {values: [[[0, 12]]]}}
    attrs: {mode: linear, sizes: [1, 1, 4], coordinate_transformation_mode: $mapping.name}
    expect: {outputs: {y: $mapping.y}}

  # The positions are 0.5, 2.5 and 4.5.
  - name: known-ties
    matrix:
      rounding:
        - {name: round_prefer_floor, y: [10, 12, 14]}
        - {name: round_prefer_ceil, y: [11, 13, 15]}
        - {name: floor, y: [10, 12, 14]}
        - {name: ceil, y: [11, 13, 15]}
    inputs: {x: {values: [[[10, 11, 12, 13, 14, 15]]]}}
    attrs: {mode: nearest, sizes: [1, 1, 3], nearest_mode: $rounding.name}
    expect: {outputs: {y: $rounding.y}}

  - name: known-gradient
    direction: backward
    inputs: {x: {shape: [1, 1, 2]}, dy: {values: [[[4, 8, 16, 32]]]}}
    attrs: {mode: linear, sizes: [1, 1, 4]}
    expect: {outputs: {dx: [14, 46]}}

  - name: lengths
    matrix:
      mode: [nearest, linear]
      direction: [forward, backward]
      in: [1, 2, 3, 4, 6, 7, 12, 17]
      out: [1, 2, 3, 5, 8, 9, 16, 33]
    direction: $direction
    inputs: {x: {shape: [1, 2, $in]}}
    attrs: {mode: $mode, sizes: [1, 2, $out]}
    rules:
      - when: {impl: onednn, version: "<3.14", direction: forward, in: 1, out: 1}
        xfail: {reason: One pixel to one pixel writes past y, as: [memory, mismatch], strict: false}

  - name: coordinates
    matrix:
      mapping: [half_pixel, half_pixel_symmetric, pytorch_half_pixel, align_corners, asymmetric]
      method:
        - {name: linear, mode: linear, rounding: floor}
        - {name: prefer-floor, mode: nearest, rounding: round_prefer_floor}
        - {name: prefer-ceil, mode: nearest, rounding: round_prefer_ceil}
        - {name: floor, mode: nearest, rounding: floor}
        - {name: ceil, mode: nearest, rounding: ceil}
      out: [[1, 9], [3, 4], [12, 21], [11, 1]]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [1, 2, 6, 7]}}
    attrs:
      mode: $method.mode
      nearest_mode: $method.rounding
      coordinate_transformation_mode: $mapping
      axes: [2, 3]
      sizes: $out
    rules:
      - when: {<<: &onnxruntime {impl: onnxruntime, version: "<1.27"}, mapping: [half_pixel, half_pixel_symmetric], method: floor, out: [[11, 1]]}
        xfail: &rounded-scale It divides by a scale that was rounded to f32
      - when: {<<: *onnxruntime, mapping: asymmetric, method: prefer-ceil, out: [[3, 4]]}
        xfail: *rounded-scale

  # A length that is cut down to a whole number must not change the scale.
  - name: scales
    matrix:
      mapping: [half_pixel, half_pixel_symmetric, pytorch_half_pixel, align_corners, asymmetric]
      mode: [nearest, linear]
      scales: [[2, 3], [0.5, 0.75], [0.6, 1.7], [1.1, 0.29], [0.2, 1]]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [1, 2, 6, 8]}}
    attrs: {mode: $mode, coordinate_transformation_mode: $mapping, axes: [2, 3], scales: $scales}
    rules:
      - when: {<<: *onnxruntime, mapping: align_corners, scales: [[0.6, 1.7], [1.1, 0.29]]}
        xfail: It aligns the corners with the whole length
      - when: {<<: &torch {impl: torch, version: "<2.11"}, mode: linear, scales: [[1.1, 0.29]]}
        xfail: It copies an axis whose size stays the same

  - name: negative-axes
    matrix: {mode: [nearest, linear], direction: [forward, backward]}
    direction: $direction
    inputs: {x: {shape: [1, 2, 6, 8]}}
    attrs: {mode: $mode, axes: [-1, -2], scales: [2, 1.5]}
    rules:
      - when: *onnxruntime
        xfail:
          reason: It stores the scales at negative indices
          as: [mismatch, unexpected_error, crash]
          strict: false

  - name: crops
    matrix:
      mode: [nearest, linear]
      roi: [[0, 0, 1, 1], [0.25, 0.125, 0.75, 0.5], [-0.25, 0.5, 0.5, 1.375], [1, 1, 0, 0]]
      out: [[5, 9], [1, 4]]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [1, 2, 6, 8]}}
    attrs:
      mode: $mode
      coordinate_transformation_mode: tf_crop_and_resize
      axes: [2, 3]
      sizes: $out
      roi: $roi
      extrapolation_value: -7.5

  # One output samples the middle of the region, although 6 x 0.2 is not quite 1.
  - name: crop-to-one
    inputs: {x: {values: [0, 10, 20, 30, 40, 50]}}
    attrs: {mode: linear, coordinate_transformation_mode: tf_crop_and_resize, scales: [0.2], roi: [0.5, 1]}
    expect: {outputs: {y: [37.5]}}

  - name: aspect-ratio
    matrix:
      policy: [not_larger, not_smaller]
      mode: [nearest, linear]
      sizes: [[12, 12], [5, 3]]
    inputs: {x: {shape: [1, 2, 6, 8]}}
    attrs: {mode: $mode, keep_aspect_ratio_policy: $policy, axes: [2, 3], sizes: $sizes}

  - name: shapes
    matrix:
      size:
        - {name: vector, in: [5], out: [11]}
        - {name: every-axis, in: [2, 3, 4, 5], out: [3, 2, 7, 4]}
        - {name: volume, in: [2, 3, 3, 4, 5], out: [2, 3, 7, 2, 9]}
        - {name: unchanged, in: [2, 3, 4, 5], out: [2, 3, 4, 5]}
        - {name: empty-batch, in: [0, 3, 4, 5], out: [0, 3, 8, 10]}
        - {name: long, in: [1, 1, 1000], out: [1, 1, 2049]}
      mode: [nearest, linear]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: $size.in}}
    attrs: {mode: $mode, sizes: $size.out}

  - name: layouts
    matrix:
      mode: [nearest, linear]
      direction: [forward, backward]
      dtype: [f64, f32, f16, bf16]
      layout: [contiguous, channels_last, strided, view, unaligned, nChw8c, nChw16c, any]
      channels: [16, 19]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [2, $channels, 3, 5], layout: $layout}}
    outputs: {y: {layout: $layout}}
    attrs: {mode: $mode, sizes: [2, $channels, 7, 4]}

  - name: channel-tails
    matrix:
      mode: [nearest, linear]
      channels: {from: 1, to: 35}
    inputs: {x: {shape: [1, $channels, 3, 3], layout: channels_last}}
    outputs: {y: {layout: channels_last}}
    attrs: {mode: $mode, sizes: [1, $channels, 5, 2]}

  - name: mixed-types
    matrix:
      mode: [nearest, linear]
      from: [f32, bf16, i32, i8, u8]
      to: [f32, f16, i32, i8, u8]
      layout: [contiguous, channels_last]
    inputs: {x: {shape: [1, 19, 4, 4], dtype: $from, layout: $layout, fill: {integers: [0, 127]}}}
    outputs: {y: {dtype: $to, layout: $layout}}
    attrs: {mode: $mode, sizes: [1, 19, 8, 3]}
    rules:
      - when: {<<: *onnxruntime, mode: linear, from: [i32, i8, u8]}
        xfail: It rounds toward zero
      - when: {<<: *torch, mode: linear, from: u8}
        xfail: It rounds after each axis

  - name: special-values
    matrix: {dtype: [f64, f32]}
    dtype: $dtype
    inputs: {x: {shape: [1, 9, 4, 4], fill: special}}
    attrs: {mode: nearest, sizes: [1, 9, 8, 3]}

  - name: added-to-the-output
    matrix:
      mode: [nearest, linear]
      direction: [forward, backward]
      layout: [contiguous, channels_last, nChw8c]
    direction: $direction
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    outputs: {y: {layout: $layout, write: add}}
    attrs: {mode: $mode, sizes: [2, 19, 7, 4]}

  - name: fused
    matrix:
      mode: [nearest, linear]
      layout: [contiguous, channels_last, nChw8c]
      post:
        - {name: relu, steps: [{op: relu}]}
        - {name: scalar, steps: [{op: add, b: {shape: []}}]}
        - {name: bias, steps: [{op: add, b: {shape: [19, 1, 1]}}, {op: relu}]}
        - {name: skip, steps: [{op: add, b: {shape: [2, 19, 7, 4]}}]}
        - {name: residual, steps: [{op: relu}, {op: accumulate, scale: -1.5}]}
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    outputs: {y: {layout: $layout}}
    attrs: {mode: $mode, sizes: [2, 19, 7, 4]}
    post: $post.steps

  - name: instruction-sets
    matrix:
      isa: [sse41, avx, avx2, avx512_core]
      mode: [nearest, linear]
      layout: [contiguous, channels_last, nChw8c]
    options: {isa: $isa}
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    outputs: {y: {layout: $layout}}
    attrs: {mode: $mode, sizes: [2, 19, 7, 4]}
