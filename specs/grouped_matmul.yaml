op: grouped_matmul
cases:
  - name: known-answer
    tags: [quick]
    inputs:
      a: {values: [[1, 2], [3, 4], [5, 6]]}
      b: {values: [[[1], [10]], [[7], [7]], [[100], [1]]]}
      offsets: {values: [0, 1, 1, 3]}
    expect: {outputs: {y: [[21], [304], [506]]}}

  - name: tails
    tags: [quick]
    matrix:
      size:
        - {name: one-group, a: [5, 7], b: [1, 7, 3], offsets: [2]}
        - {name: fewer-rows-than-groups, a: [3, 33], b: [8, 33, 17], offsets: [9]}
        - {name: odd, a: [131, 65], b: [6, 65, 33], offsets: [7]}
        - {name: deep, a: [19, 515], b: [3, 515, 9], offsets: [4]}
      dtype: [f32, f16, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {a: {shape: $size.a}, b: {shape: $size.b}, offsets: {shape: $size.offsets}}

  - name: layouts
    matrix:
      layout: [contiguous, strided, view, unaligned]
      index: [i32, i64]
      dtype: [f64, bf16]
    dtype: $dtype
    inputs:
      a: {shape: [300, 24], layout: $layout}
      b: {shape: [2, 24, 260], layout: $layout}
      offsets: {shape: [3], dtype: $index}

  - name: empty
    matrix:
      size:
        - {name: no-rows, a: [0, 4], b: [2, 4, 3]}
        - {name: no-depth, a: [5, 0], b: [2, 0, 3]}
        - {name: no-columns, a: [5, 4], b: [2, 4, 0]}
      direction: [forward, backward]
    direction: $direction
    inputs: {a: {shape: $size.a}, b: {shape: $size.b}, offsets: {shape: [3]}}

  - name: networks
    matrix:
      layer:
        - {name: granite-1b-up, a: [512, 1024], b: [32, 1024, 512], offsets: [33], dtype: bf16}
        - {name: deepseek-v2-lite-down-8-experts, a: [192, 1408], b: [8, 1408, 2048], offsets: [9], dtype: f32}
      direction: [forward, backward]
    dtype: $layer.dtype
    direction: $direction
    inputs: {a: {shape: $layer.a}, b: {shape: $layer.b}, offsets: {shape: $layer.offsets}}
