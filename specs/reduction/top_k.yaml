op: top_k
cases:
  - name: known-answers
    tags: [quick]
    matrix:
      end:
        - {name: largest, largest: true, y: [9, 4], indices: [2, 0]}
        - {name: smallest, largest: false, y: [-7, 1], indices: [3, 1]}
    inputs: {x: {values: [4, 1, 9, -7, 2]}}
    attrs: {k: 2, largest: $end.largest}
    expect: {outputs: {y: $end.y, indices: $end.indices}}

  - name: tails
    tags: [quick]
    matrix:
      n: {from: 1, to: 67}
      k: [1, 2, 5, 16, 33]
      largest: [true, false]
      sorted: [true, false]
    where: k <= n
    inputs: {x: {shape: [4, $n]}}
    attrs: {k: $k, largest: $largest, sorted: $sorted}

  - name: ties
    description: Any of equal elements will do, but none twice
    matrix:
      dtype: [f64, f32, f16, bf16, i64, i32, i16, i8, u8]
      k: [1, 3, 9]
      axis: [0, 1, -1]
      largest: [true, false]
      sorted: [true, false]
    dtype: $dtype
    inputs: {x: {shape: [9, 10, 17], fill: {integers: [0, 5]}}}
    attrs: {k: $k, axis: $axis, largest: $largest, sorted: $sorted}

  - name: stated-tolerance
    description: A tolerance says how near the values must be, and nothing of order or ties
    matrix:
      k: [1, 5, 33]
      sorted: [true, false]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [9, 67]}}
    attrs: {k: $k, sorted: $sorted}
    tolerance: {rtol: 1e-6}

  - name: gradients
    matrix:
      dtype: [f64, f32, bf16]
      k: [0, 1, 4, 9]
      axis: [0, 1, -1]
      largest: [true, false]
      sorted: [true, false]
    dtype: $dtype
    direction: backward
    inputs: {x: {shape: [9, 10, 17]}}
    attrs: {k: $k, axis: $axis, largest: $largest, sorted: $sorted}

  - name: layouts
    matrix:
      layout: [channels_last, strided, view, unaligned]
      axis: [0, 1, 2, 3]
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    attrs: {k: 2, axis: $axis}

  - name: one-special-value
    matrix:
      value: [.nan, .inf, -.inf]
      k: [1, 3, 19]
      largest: [true, false]
    inputs: {x: {shape: [2, 19], set: [{at: [0, 0], value: $value}, {at: [1, 9], value: $value}]}}
    attrs: {k: $k, largest: $largest}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", value: .nan}
        xfail: {reason: It gives NaN no place in its order, strict: false}

  - name: empty
    matrix: {size: [{name: no-k, x: [3, 5], k: 0}, {name: no-rows, x: [0, 5], k: 2}]}
    inputs: {x: {shape: $size.x}}
    attrs: {k: $size.k}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", size: no-rows}
        xfail: {reason: It divides by the number of rows, as: [crash], strict: false}

  - name: networks
    matrix:
      layer:
        - {name: imagenet-top5, x: [32, 1000], k: 5}
        - {name: mixtral-router, x: [512, 8], k: 2}
        - {name: deepseek-router, x: [128, 256], k: 8}
        - {name: llama-sampling, x: [2, 128256], k: 50}
        - {name: faster-rcnn-proposals, x: [1, 60000], k: 2000}
      dtype: [f32, bf16]
      sorted: [true, false]
    dtype: $dtype
    inputs: {x: {shape: $layer.x}}
    attrs: {k: $layer.k, sorted: $sorted}
