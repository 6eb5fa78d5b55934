op: slice
cases:
  - name: known-answer
    tags: [quick]
    inputs: {x: {values: [[1, 2, 3, 4], [5, 6, 7, 8]]}}
    attrs: {starts: [1, -1], ends: [9, 0], steps: [1, -2]}
    expect: {outputs: {y: [[8, 6]]}}

  - name: bounds
    description: Starts and ends inside, at and past both ends of an axis of 7
    matrix:
      start: &bounds [-9223372036854775808, -8, -7, -2, 0, 1, 6, 7, 9223372036854775807]
      end: *bounds
      step: [1, 2, 8, -1, -3]
      axis: [0, 1]
    inputs: {x: {shape: [7, 7]}}
    attrs: {starts: [$start], ends: [$end], steps: [$step], axes: [$axis]}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", end: 9223372036854775807, step: [-1, -3]}
        xfail: It takes the largest end to mean the front

  - name: tails
    tags: [quick]
    matrix:
      n: {from: 1, to: 35}
      start: [0, 3]
      step: [1, 2]
      dtype: [f32, f16, i8]
    dtype: $dtype
    inputs: {x: {shape: [3, 40]}}
    attrs: {starts: [$start], ends: [$(start + n)], steps: [$step], axes: [-1]}

  - name: windows
    matrix:
      window:
        - {name: leading, starts: [1, 8], ends: [2, 16], axes: null, steps: null}
        - {name: crop, starts: [1, 1], ends: [-1, -1], axes: [2, 3], steps: null}
        - {name: out-of-order, starts: [1, 0], ends: [5, 11], axes: [-1, 1], steps: [2, 3]}
        - {name: flip, starts: [-1, -1], ends: [-99, -99], axes: [1, 3], steps: [-1, -1]}
      layout: [contiguous, channels_last, strided, view, unaligned, nChw8c]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [2, 19, 4, 5], layout: $layout}}
    attrs: {starts: $window.starts, ends: $window.ends, axes: $window.axes, steps: $window.steps}

  - name: types
    matrix:
      dtype: [f64, f32, f16, bf16, f8e4m3fn, f8e5m2, f8e8m0, f4e2m1, i64, i32, i16, i8, i4, u64, u32, u16, u8, u4, bool, c64, c128]
      step: [1, 3]
    dtype: $dtype
    inputs: {x: {shape: [4, 22], fill: special}}
    attrs: {starts: [1, 2], ends: [4, 20], steps: [1, $step]}
    rules:
      - when: {impl: onednn, version: "<3.14", dtype: [f16, bf16, f8e4m3fn, f8e5m2]}
        xfail: {reason: Its simple reorder turns -0 into 0, strict: false}

  - name: empty
    matrix: {axis: [0, 1], step: [1, -1]}
    inputs: {x: {shape: [0, 5]}}
    attrs: {starts: [1], ends: [3], axes: [$axis], steps: [$step]}

  - name: networks
    matrix:
      layer:
        - {name: rotary-half, x: [1, 8, 64, 128], starts: [64], axes: [3], steps: [1]}
        - {name: yolo-focus, x: [1, 3, 160, 160], starts: [1], axes: [3], steps: [2]}
        - {name: vit-patches, x: [1, 197, 768], starts: [1], axes: [1], steps: [1]}
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: $layer.x}}
    attrs: {starts: $layer.starts, ends: [9999], axes: $layer.axes, steps: $layer.steps}
