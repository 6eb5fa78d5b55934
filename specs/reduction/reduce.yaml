# The eight reduce_* operators. Each case runs on all of them unless it lists its own.
op: $op
matrix:
  op: [reduce_sum, reduce_mean, reduce_max, reduce_min, reduce_prod, reduce_l1, reduce_l2, reduce_log_sum_exp]
rules:
  # PyTorch keeps partial products, and each stage of logsumexp, in the tensor's type.
  - {when: {impl: &torch [torch, torch-cuda], op: reduce_prod, dtype: [f16, bf16]}, precision: {accumulate: own}}
  - {when: {impl: *torch, op: reduce_log_sum_exp, dtype: [f16, bf16]}, precision: {intermediates: own}}
  - when: {impl: onnxruntime, version: "<1.27", op: reduce_log_sum_exp, dtype: [i64, i32]}
    xfail: {reason: It truncates each exponential to an integer, strict: false}
  - when: {impl: onnxruntime, version: "<1.27", op: &extremes [reduce_max, reduce_min], case: special-values}
    xfail: &drops-nan {reason: It passes over NaN, strict: false}
  - when: {impl: onednn, version: "<3.14", op: *extremes, case: special-values}
    xfail: *drops-nan
cases:
  - name: known-answers
    tags: [quick]
    matrix:
      op: null
      row:
        - {name: sum, op: reduce_sum, y: [-1, 17]}
        - {name: mean, op: reduce_mean, y: [-0.5, 8.5]}
        - {name: max, op: reduce_max, y: [3, 12]}
        - {name: min, op: reduce_min, y: [-4, 5]}
        - {name: prod, op: reduce_prod, y: [-12, 60]}
        - {name: l1, op: reduce_l1, y: [7, 17]}
        - {name: l2, op: reduce_l2, y: [5, 13]}
        - {name: log_sum_exp, op: reduce_log_sum_exp, y: [3.00091147, 12.00091147]}
    op: $row.op
    inputs: {x: {values: [[3, -4], [12, 5]]}}
    attrs: {axes: [1], keepdims: false}
    expect: {outputs: {y: $row.y}}

  - name: tails
    description: Every length around the vector widths, along the contiguous axis and across it
    tags: [quick]
    matrix:
      n: {from: 1, to: 67}
      axis: [0, 1]
      dtype: [f32, bf16, i32]
    dtype: $dtype
    inputs: {x: {shape: [$(5 + (n - 5) * (1 - axis)), $(5 + (n - 5) * axis)]}}
    attrs: {axes: [$axis]}

  - name: kept-tails
    description: The axis that stays is the one that ends within a vector
    matrix:
      n: {from: 1, to: 35}
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [2, 7, $n]}}
    attrs: {axes: [1], keepdims: false}

  - name: axes
    tags: [quick]
    matrix:
      axes: &subsets [[], [0], [1], [2], [-1], [0, 1], [0, 2], [0, 3], [1, 2], [3, 1], [-2, -1],
                      [0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3], [3, 2, 1, 0]]
      keepdims: [true, false]
      dtype: [f32, f64, f16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [2, 5, 3, 9]}}
    attrs: {axes: $axes, keepdims: $keepdims}

  - name: unit-axes
    description: Axes of size 1 tempt a kernel to join neighbours that it should not
    matrix:
      shape: [[1, 6, 1, 17], [6, 1, 17, 1], [1, 1, 9, 5], [4, 9, 1, 1]]
      axes: *subsets
    inputs: {x: {shape: $shape}}
    attrs: {axes: $axes}

  - name: many-axes
    matrix: {axes: [[0, 2, 4], [1, 3, 5], [5], [1, 2, 4, 5]]}
    inputs: {x: {shape: [2, 3, 2, 4, 3, 5]}}
    attrs: {axes: $axes}

  - name: types
    matrix:
      dtype: [f64, f32, f16, bf16, i64, i32, i16, i8, u64, u32, u16, u8]
      axes: [[0], [1], [2]]
    dtype: $dtype
    inputs: {x: {shape: [3, 4, 4]}}
    attrs: {axes: $axes}

  - name: flags
    matrix:
      op: [reduce_max, reduce_min]
      n: [1, 2, 15, 16, 17, 65]
      axis: [0, 1]
    dtype: bool
    inputs: {x: {shape: [9, $n]}}
    attrs: {axes: [$axis]}

  - name: mixed-types
    matrix:
      from: [f32, bf16, f16, i8, u8]
      to: [f32, bf16, f16, i32, i8, u8]
      axes: [[1], [2]]
    where: from != to
    inputs: {x: {shape: [3, 19, 21], dtype: $from}}
    outputs: {y: {dtype: $to}}
    attrs: {axes: $axes}

  - name: layouts
    matrix:
      layout: [channels_last, transposed, strided, view, unaligned, nChw8c, nChw16c]
      axes: [[0], [1], [3], [2, 3], [0, 2, 3], [1, 2, 3], []]
      y: [contiguous, any]
    inputs: {x: {shape: [2, 19, 3, 5], layout: $layout}}
    outputs: {y: {layout: $y}}
    attrs: {axes: $axes}

  - name: scalars
    tags: [quick]
    matrix:
      keepdims: [true, false]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: []}}
    attrs: {keepdims: $keepdims}

  - name: no-axes
    description: Nothing is reduced, but abs and the square still apply
    matrix:
      shape: [[], [37], [3, 5, 7]]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: $shape}}
    attrs: {noop_with_empty_axes: true}

  - name: empty
    tags: [quick]
    matrix:
      axes: [[0], [1], [1, 2], []]
      keepdims: [true, false]
      dtype: [f32, i32]
    dtype: $dtype
    inputs: {x: {shape: [2, 0, 3]}}
    attrs: {axes: $axes, keepdims: $keepdims}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", op: *extremes, dtype: i32, axes: [[1], [1, 2], []]}
        xfail: {reason: It gives 0 for an empty set of integers, strict: false}

  - name: one-special-value
    matrix:
      value: [.nan, .inf, -.inf, 0]
      at: [0, 8, -1]
      axis: [0, 1]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [19, 19], set: [{at: [$at, $at], value: $value}]}}
    attrs: {axes: [$axis]}
    rules:
      - {when: {impl: onednn, version: "<3.14", op: *extremes, value: .nan}, xfail: *drops-nan}
      - {when: {impl: onnxruntime, version: "<1.27", op: *extremes, value: .nan}, xfail: *drops-nan}
      - when: {impl: onnxruntime, version: "<1.27", op: reduce_log_sum_exp, value: -.inf, at: 0}
        xfail: {reason: A leading minus infinity spoils its maximum, strict: false}

  - name: special-values
    matrix:
      shape: [[64, 2], [21, 3]]
      dtype: [f64, f32, f16]
    dtype: $dtype
    inputs: {x: {shape: $shape, fill: special}}
    attrs: {axes: [1]}

  - name: all-infinite
    matrix:
      value: [.inf, -.inf]
      axis: [0, 1]
    inputs: {x: {shape: [3, 19], fill: {constant: $value}}}
    attrs: {axes: [$axis]}
    rules:
      - when: {impl: onednn, version: "<3.14", op: reduce_max, value: -.inf}
        xfail: &starts-finite It starts from the furthest finite number
      - {when: {impl: onednn, version: "<3.14", op: reduce_min, value: .inf}, xfail: *starts-finite}

  - name: ties-and-zeros
    description: Equal extremes share a gradient; zeros are kinks of the norms and hide a product
    matrix:
      n: [2, 3, 9]
      dtype: [f64, f32, bf16]
    dtype: $dtype
    direction: backward
    inputs: {x: {shape: [24, $n], fill: {integers: [-1, 2]}}}
    attrs: {axes: [1]}

  - name: long
    matrix:
      size: [{name: row, x: [4, 4099], axes: [1]}, {name: column, x: [4099, 4], axes: [0]},
             {name: all, x: [257, 255], axes: []}]
      dtype: [f64, f32, bf16]
    dtype: $dtype
    inputs: {x: {shape: $size.x}}
    attrs: {axes: $size.axes}

  - name: fused
    matrix:
      axes: [[1], [2]]
      post:
        - {name: relu, steps: [{op: relu}]}
        - {name: scalar, steps: [{op: add, b: {shape: []}}, {op: relu}]}
        - {name: batch, steps: [{op: add, b: {shape: [3, 1, 1]}}]}
        - {name: accumulate, steps: [{op: accumulate, scale: 0.5}]}
      dtype: [f32, bf16]
    dtype: $dtype
    inputs: {x: {shape: [3, 19, 21]}}
    attrs: {axes: $axes}
    post: $post.steps

  - name: added
    matrix: {direction: [forward, backward]}
    direction: $direction
    inputs: {x: {shape: [5, 37]}}
    outputs: {y: {write: add}}
    attrs: {axes: [1]}

  - name: instruction-sets
    matrix:
      isa: [sse41, avx, avx2, avx512_core]
      n: [3, 19, 67]
    options: {isa: $isa}
    inputs: {x: {shape: [5, $n]}}
    attrs: {axes: [1]}

  - name: networks
    matrix:
      op: null
      layer:
        - {name: resnet50-pool, op: reduce_mean, x: [2, 2048, 7, 7], axes: [2, 3]}
        - {name: efficientnet-squeeze, op: reduce_mean, x: [1, 96, 56, 56], axes: [2, 3]}
        - {name: cbam-channels, op: reduce_max, x: [1, 256, 28, 28], axes: [1]}
        - {name: pointnet-points, op: reduce_max, x: [1, 256, 1024], axes: [2]}
        - {name: bert-bias-gradient, op: reduce_sum, x: [2, 128, 768], axes: [0, 1]}
        - {name: clip-embedding, op: reduce_l2, x: [64, 512], axes: [1]}
        - {name: gpt2-loss, op: reduce_log_sum_exp, x: [4, 50257], axes: [1]}
      direction: [forward, backward]
    op: $layer.op
    direction: $direction
    inputs: {x: {shape: $layer.x}}
    attrs: {axes: $layer.axes}
