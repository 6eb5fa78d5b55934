op: scatter_elements
matrix: {reduction: [none, add, mul, max, min]}
attrs: {reduction: $reduction}
cases:
  - name: known-answers
    tags: [quick]
    matrix:
      reduction:
        - {name: none, is: none, indices: [2, 1, -4], y: [6, 5, -2, 4]}
        - {name: add, is: add, indices: [2, 2, -4], y: [7, 2, 6, 4]}
        - {name: mul, is: mul, indices: [2, 2, -4], y: [6, 2, -30, 4]}
        - {name: max, is: max, indices: [2, 2, -4], y: [6, 2, 5, 4]}
        - {name: min, is: min, indices: [2, 2, -4], y: [1, 2, -2, 4]}
    inputs:
      x: {values: [1, 2, 3, 4]}
      indices: {values: $reduction.indices}
      updates: {values: [-2, 5, 6]}
    attrs: {reduction: $reduction.is}
    expect: {outputs: {y: $reduction.y}}

  - name: tails
    tags: [quick]
    matrix:
      n: {from: 1, to: 35}
      axis: [0, 1]
      dtype: [f32, i32]
    dtype: $dtype
    inputs: {x: {shape: [5, $n]}, indices: {shape: [3, $n]}, updates: {shape: [3, $n]}}
    attrs: {axis: $axis}

  - name: shapes
    description: Indices may be smaller than x along any axis
    matrix:
      shape: [[4, 9, 5], [1, 1, 1], [2, 9, 3], [4, 3, 5], [3, 0, 2]]
      axis: [0, 1, -1]
      index: [i64, i32]
      dtype: [f64, f32]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [4, 9, 5]}, indices: {shape: $shape, dtype: $index}, updates: {shape: $shape}}
    attrs: {axis: $axis}

  - name: collisions
    matrix:
      reduction: [add, mul, max, min]
      n: [4, 17, 40]
      dtype: [f64, f32, f16, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [3, 9]}, indices: {shape: [$n, 9]}, updates: {shape: [$n, 9]}}

  - name: integers
    matrix: {dtype: [i64, i32, i16, i8, u64, u32, u16, u8, bool]}
    dtype: $dtype
    inputs: {x: {shape: [6, 18]}, indices: {shape: [5, 18]}, updates: {shape: [5, 18]}}

  - name: types
    matrix:
      reduction: [none]
      dtype: [f64, f32, f16, bf16, f8e4m3fn, f8e5m2, f8e8m0, f4e2m1, i64, i32, i16, i8, i4, u64, u32, u16, u8, u4, bool, c64, c128]
    dtype: $dtype
    inputs:
      x: {shape: [6, 18], fill: special}
      indices: {shape: [3, 18]}
      updates: {shape: [3, 18], fill: special}

  - name: special-values
    matrix: {axis: [0, 1]}
    inputs:
      x: {shape: [16, 18], fill: special}
      indices: {shape: [9, 18]}
      updates: {shape: [9, 18], fill: special}
    attrs: {axis: $axis}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", reduction: [max, min]}
        xfail: {reason: It passes over NaN, strict: false}

  - name: layouts
    matrix:
      layout: [contiguous, transposed, strided, view, unaligned]
      axis: [0, 1]
      write: [overwrite, inplace]
    inputs:
      x: {shape: [7, 19], layout: $layout}
      indices: {shape: [5, 17], layout: $layout}
      updates: {shape: [5, 17], layout: $layout}
    outputs: {y: {write: $write}}
    attrs: {axis: $axis}

  - name: networks
    matrix:
      reduction: null
      layer:
        - {name: one-hot-labels, x: [64, 1000], updates: [64, 1], axis: 1, reduction: none}
        - {name: mixtral-gates, x: [512, 8], updates: [512, 2], axis: 1, reduction: none}
        - {name: cora-messages, x: [2708, 16], updates: [10556, 16], axis: 0, reduction: add}
        - {name: pillar-maxima, x: [300, 64], updates: [2000, 64], axis: 0, reduction: max}
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: $layer.x}, indices: {shape: $layer.updates}, updates: {shape: $layer.updates}}
    attrs: {axis: $layer.axis, reduction: $layer.reduction}
