op: cum_sum
cases:
  - name: known-answers
    tags: [quick]
    matrix:
      way:
        - {name: plain, exclusive: false, reverse: false, y: [1, 3, 7]}
        - {name: exclusive, exclusive: true, reverse: false, y: [0, 1, 3]}
        - {name: reverse, exclusive: false, reverse: true, y: [7, 6, 4]}
        - {name: both, exclusive: true, reverse: true, y: [6, 4, 0]}
    inputs: {x: {values: [1, 2, 4]}}
    attrs: {axis: 0, exclusive: $way.exclusive, reverse: $way.reverse}
    expect: {outputs: {y: $way.y}}

  - name: tails
    tags: [quick]
    matrix:
      n: {from: 1, to: 67}
      axis: [0, 1]
      dtype: [f32, i64]
    dtype: $dtype
    inputs: {x: {shape: [5, $n]}}
    attrs: {axis: $axis}

  - name: ways
    matrix:
      dtype: [f64, f32, f16, bf16, i64, i32, i8, u32, u8]
      axis: [0, 1, -1]
      exclusive: [false, true]
      reverse: [false, true]
    dtype: $dtype
    inputs: {x: {shape: [3, 17, 33]}}
    attrs: {axis: $axis, exclusive: $exclusive, reverse: $reverse}

  - name: gradients
    matrix:
      dtype: [f64, f32, f16, bf16]
      axis: [0, 1, -1]
      exclusive: [false, true]
      reverse: [false, true]
    dtype: $dtype
    direction: backward
    inputs: {x: {shape: [3, 17, 33]}}
    attrs: {axis: $axis, exclusive: $exclusive, reverse: $reverse}

  - name: layouts
    matrix:
      layout: [contiguous, channels_last, strided, view, unaligned]
      axis: [0, 1, 2, 3]
      write: [overwrite, inplace]
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    outputs: {y: {write: $write}}
    attrs: {axis: $axis}

  - name: one-special-value
    description: An exclusive sum made by subtracting goes wrong at the value itself
    matrix:
      value: [.nan, .inf, 1e30]
      exclusive: [false, true]
    inputs: {x: {shape: [2, 19], set: [{at: [1, 9], value: $value}]}}
    attrs: {axis: 1, exclusive: $exclusive}

  - name: empty
    matrix: {axis: [0, 1]}
    inputs: {x: {shape: [3, 0]}}
    attrs: {axis: $axis}

  - name: top-p-sampling
    matrix: {dtype: [f32, bf16]}
    dtype: $dtype
    inputs: {x: {shape: [2, 32000], fill: {uniform: [0, 6e-5]}}}
    attrs: {axis: 1}
