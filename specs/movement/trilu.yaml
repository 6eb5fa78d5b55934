op: trilu
cases:
  - name: known-answer
    tags: [quick]
    inputs: {x: {values: [[1, 2, 3], [4, 5, 6]]}}
    attrs: {k: 1}
    expect: {outputs: {y: [[0, 2, 3], [0, 0, 6]]}}

  - name: tails
    tags: [quick]
    matrix:
      shape: [[1, 1], [2, 9, 33], [2, 33, 9]]
      k: [-40, -2, 0, 1, 40]
      upper: [true, false]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: $shape}}
    attrs: {k: $k, upper: $upper}

  - name: types
    matrix:
      dtype: [f64, f32, f16, bf16, f8e4m3fn, i64, i32, i8, u8, bool, c64]
      layout: [contiguous, strided]
    dtype: $dtype
    inputs: {x: {shape: [3, 6, 7], fill: special, layout: $layout}}

  - name: empty
    matrix: {shape: [[0, 3], [3, 0], [0, 2, 2]]}
    inputs: {x: {shape: $shape}}

  - name: networks
    description: A causal mask over 2,048 tokens
    inputs: {x: {shape: [2048, 2048]}}
    attrs: {upper: false}
