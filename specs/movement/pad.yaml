op: pad
matrix: {mode: [constant, reflect, edge, wrap]}
attrs: {mode: $mode}
cases:
  - name: known-answers
    tags: [quick]
    matrix:
      mode:
        - {name: constant, is: constant, y: [9, 9, 1, 2, 3, 9]}
        - {name: reflect, is: reflect, y: [3, 2, 1, 2, 3, 2]}
        - {name: edge, is: edge, y: [1, 1, 1, 2, 3, 3]}
        - {name: wrap, is: wrap, y: [2, 3, 1, 2, 3, 1]}
    inputs: {x: {values: [[1, 2, 3]]}}
    attrs: {mode: $mode.is, pads: [0, 2, 0, 1], constant_value: 9}
    expect: {outputs: {y: $mode.y}}

  - name: margins
    description: Crops, and margins up to more than twice the axis
    tags: [quick]
    matrix:
      before: &margins [-2, -1, 0, 1, 2, 4, 5, 11]
      after: *margins
      axis: [2, 3]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [1, 2, 5, 5]}}
    attrs: {pads: [$before, $after], axes: [$axis], constant_value: -1.5}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", mode: reflect}
        where: before > 4 or after > 4 or before < 0 and after > 4 + before or after < 0 and before > 4 + after
        xfail: &overreaches
          reason: It repeats an axis only once, and then reads other memory or refuses
          as: [mismatch, unexpected_error, crash]
          strict: false
      - when: {impl: onnxruntime, version: "<1.27", mode: wrap}
        where: before > 5 or after < 0 and before > 5 + after
        xfail: *overreaches

  - name: tails
    matrix:
      n: {from: 2, to: 35}
      dtype: [f32, f16, u8]
    dtype: $dtype
    inputs: {x: {shape: [2, 3, $n]}}
    attrs: {pads: [0, 0, 1, 0, 1, 1], constant_value: 7}

  - name: ranks
    matrix:
      size:
        - {name: vector, x: [9], pads: [2, 3]}
        - {name: matrix, x: [4, 9], pads: [1, 2, 3, 0]}
        - {name: channels, x: [2, 3, 4, 5], pads: [0, 2, 0, 0, 1, 1, 0, 0]}
        - {name: image, x: [2, 3, 4, 5], pads: [0, 0, 1, 2, 0, 0, 3, 1]}
        - {name: volume, x: [1, 2, 3, 4, 5], pads: [0, 0, 1, 2, 3, 0, 0, 2, 0, 1]}
        - {name: one-element, x: [2, 1], pads: [0, 2, 0, 1]}
      dtype: [f64, f32, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: $size.x}}
    attrs: {pads: $size.pads}
    rules:
      # PyTorch adds gradients up in the tensor's type.
      - {when: {impl: [torch, torch-cuda], dtype: bf16, direction: backward}, precision: {accumulate: bf16}}
      - {when: {impl: onnxruntime, version: "<1.27", mode: [reflect, wrap], size: one-element}, xfail: *overreaches}

  - name: types
    matrix:
      dtype: [f64, f32, f16, bf16, f8e4m3fn, f8e5m2, f8e8m0, f4e2m1, i64, i32, i16, i8, i4, u64, u32, u16, u8, u4, bool, c64, c128]
    dtype: $dtype
    inputs: {x: {shape: [2, 3, 18], fill: special}}
    attrs: {pads: [2, 4], axes: [-1], constant_value: 1}

  - name: constants
    matrix:
      mode: null
      value: [0.1, -0.0, .nan, -.inf]
      dtype: [f64, f32, f16]
    dtype: $dtype
    inputs: {x: {shape: [3, 9]}}
    attrs: {mode: constant, pads: [1, 2, 0, 1], constant_value: $value}

  - name: layouts
    matrix:
      layout: [channels_last, strided, view, unaligned, nChw8c]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    attrs: {pads: [1, 2, 2, 1], axes: [2, 3]}

  - name: empty
    matrix:
      mode: null
      size:
        - {name: filled, x: [2, 0], pads: [0, 1, 0, 2]}
        - {name: still-empty, x: [0, 3], pads: [0, 1, 0, 2]}
        - {name: cropped-away, x: [2, 3], pads: [0, -1, 0, -2]}
        - {name: replaced, x: [2, 3], pads: [0, -3, 0, 2]}
    inputs: {x: {shape: $size.x}}
    attrs: {mode: constant, pads: $size.pads, constant_value: 4}

  - name: networks
    matrix:
      layer:
        - {name: cyclegan-stem, x: [1, 3, 128, 128], pads: [3, 3, 3, 3]}
        - {name: mobilenet-same, x: [1, 96, 28, 28], pads: [0, 0, 1, 1]}
    inputs: {x: {shape: $layer.x}}
    attrs: {pads: $layer.pads, axes: [2, 3]}
