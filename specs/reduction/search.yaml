# arg_max and arg_min.
op: $op
matrix: {op: [arg_max, arg_min]}
cases:
  - name: known-answers
    tags: [quick]
    matrix:
      op: null
      tie:
        - {name: first-max, op: arg_max, last: false, y: [1, 0]}
        - {name: last-max, op: arg_max, last: true, y: [3, 2]}
        - {name: first-min, op: arg_min, last: false, y: [0, 1]}
        - {name: last-min, op: arg_min, last: true, y: [2, 3]}
    op: $tie.op
    inputs: {x: {values: [[1, 7, 1, 7], [-2, -9, -2, -9]]}}
    attrs: {axis: 1, keepdims: false, select_last_index: $tie.last}
    expect: {outputs: {y: $tie.y}}

  - name: tails
    tags: [quick]
    matrix:
      n: {from: 1, to: 67}
      dtype: [f32, i32, u8]
      axis: [0, -1]
    dtype: $dtype
    inputs: {x: {shape: [5, $n]}}
    attrs: {axis: $axis}

  - name: ties
    matrix:
      dtype: [f64, f32, f16, bf16, i64, i32, i16, i8, u64, u32, u16, u8]
      axis: [0, 1, 2]
      last: [false, true]
      keepdims: [true, false]
    dtype: $dtype
    inputs: {x: {shape: [3, 9, 33], fill: {integers: [0, 3]}}}
    attrs: {axis: $axis, select_last_index: $last, keepdims: $keepdims}

  - name: layouts
    matrix:
      layout: [channels_last, strided, view, unaligned, nChw8c]
      axis: [0, 1, 2, 3]
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    attrs: {axis: $axis}

  - name: one-special-value
    matrix:
      value: [.nan, .inf, -.inf]
      at: [0, 8, -1]
      axis: [0, 1]
    inputs: {x: {shape: [19, 19], set: [{at: [$at, $at], value: $value}]}}
    attrs: {axis: $axis}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", value: .nan, at: [8, -1]}
        xfail: {reason: It passes over NaN, strict: false}

  - name: wide-integers
    description: Neighbours that f64 cannot tell apart
    dtype: i64
    inputs: {x: {shape: [8, 19], fill: {integers: [4611686018427387904, 4611686018427387999]}}}
    attrs: {axis: 1}

  - name: empty
    inputs: {x: {shape: [0, 5]}}
    attrs: {axis: 1}

  - name: networks
    matrix:
      layer: [{name: gpt2-greedy, x: [4, 50257]}, {name: deeplab-classes, x: [1, 21, 65, 65]}]
      dtype: [f32, f16]
    dtype: $dtype
    inputs: {x: {shape: $layer.x}}
    attrs: {axis: 1}
