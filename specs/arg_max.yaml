# No built-in kernel has this operator: the suite is for plug-ins.
op: arg_max
cases:
  - name: known-answers
    matrix: {tie: [{name: first, last: false, y: [1, 0]}, {name: last, last: true, y: [3, 2]}]}
    inputs: {x: {values: [[1, 7, 3, 7], [-2, -5, -2, -9]]}}
    attrs: {axis: 1, keepdims: false, select_last_index: $tie.last}
    expect: {outputs: {y: $tie.y}}

  - name: lengths
    matrix:
      n: [1, 7, 8, 9, 31, 32, 33, 1025]
      dtype: [f32, f16, i32, u8]
      axis: [0, -1]
    dtype: $dtype
    inputs: {x: {shape: [5, $n]}}
    attrs: {axis: $axis}

  - name: layouts
    matrix:
      layout: [channels_last, strided, view, nChw8c]
      axis: [0, 1, 2, 3]
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    attrs: {axis: $axis}
