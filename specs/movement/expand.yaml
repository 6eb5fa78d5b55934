op: expand
cases:
  - name: known-answer
    tags: [quick]
    inputs: {x: {values: [[1], [2]]}}
    attrs: {shape: [2, 1, 3]}
    expect: {outputs: {y: [[[1, 1, 1], [2, 2, 2]], [[1, 1, 1], [2, 2, 2]]]}}

  - name: shapes
    tags: [quick]
    matrix:
      form:
        - {name: rows, x: [33], shape: [17, 33]}
        - {name: columns, x: [17, 1], shape: [17, 33]}
        - {name: both-ways, x: [3, 1, 5], shape: [2, 1, 7, 1]}
        - {name: shorter, x: [2, 3, 1], shape: [9]}
        - {name: scalar, x: [], shape: [4, 5]}
        - {name: nothing, x: [4, 5], shape: []}
        - {name: empty, x: [3, 1], shape: [3, 0]}
        - {name: shared-heads, x: [1, 2, 1, 16, 8], shape: [1, 2, 4, 16, 8]}
      dtype: [f32, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: $form.x}}
    attrs: {shape: $form.shape}

  - name: types
    matrix:
      dtype: [f64, f32, f16, bf16, f8e4m3fn, i64, i32, i16, i8, u8, bool, c64]
    dtype: $dtype
    inputs: {x: {shape: [4, 1, 18], fill: special}}
    attrs: {shape: [2, 4, 3, 18]}

  - name: layouts
    matrix:
      x: [contiguous, channels_last, transposed, strided, view, unaligned, nChw8c]
    inputs: {x: {shape: [2, 19, 1, 5], layout: $x}}
    attrs: {shape: [3, 5]}
