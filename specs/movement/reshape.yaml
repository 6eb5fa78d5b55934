op: reshape
cases:
  - name: known-answer
    tags: [quick]
    inputs: {x: {values: [[1, 2, 3], [4, 5, 6]]}}
    attrs: {shape: [-1, 2]}
    expect: {outputs: {y: [[1, 2], [3, 4], [5, 6]]}}

  - name: shapes
    tags: [quick]
    matrix:
      form:
        - {name: flatten, x: [2, 3, 17], attrs: {shape: [-1]}}
        - {name: heads, x: [2, 7, 48], attrs: {shape: [0, 0, 4, -1]}}
        - {name: merge, x: [2, 7, 4, 12], attrs: {shape: [14, 48]}}
        - {name: from-scalar, x: [], attrs: {shape: [1, 1]}}
        - {name: to-scalar, x: [1, 1], attrs: {shape: []}}
        - {name: empty, x: [0, 6], attrs: {shape: [-1, 2, 3]}}
        - {name: zero-size, x: [0, 6], attrs: {shape: [3, 0], allowzero: true}}
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: $form.x}}
    attrs: $form.attrs

  - name: types
    matrix:
      dtype: [f64, f32, f16, bf16, f8e4m3fn, i64, i32, i16, i8, u8, bool, c64]
    dtype: $dtype
    inputs: {x: {shape: [4, 6, 18], fill: special}}
    attrs: {shape: [9, -1]}

  - name: layouts
    description: The order is that of the indices, not that of the memory
    matrix:
      x: [contiguous, channels_last, transposed, strided, view, unaligned, nChw8c]
      shape: [[-1], [2, 19, 15], [5, 3, 19, 2]]
    inputs: {x: {shape: [2, 19, 3, 5], layout: $x}}
    attrs: {shape: $shape}
