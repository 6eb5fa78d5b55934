op: lrn
matrix: {direction: [forward, backward]}
direction: $direction
attrs: {size: 5}
rules:
  # They slide one sum along the channels, adding a square and taking one off.
  - {when: {impl: [onnxruntime, onednn]}, precision: {algorithm: one_pass}}
cases:
  - name: known-answers
    tags: [quick]
    matrix: {direction: null}
    direction: forward
    inputs: {x: {shape: [1, 3, 1, 1], values: [1, 2, 2]}}
    attrs: {size: 3, alpha: 3, beta: 1, bias: 1}
    expect: {outputs: {y: [0.16666667, 0.2, 0.22222222]}}

  - name: windows
    tags: [quick]
    matrix:
      channels: {from: 1, to: 35}
      size: [1, 2, 3, 5, 9]
      layout: [contiguous, channels_last]
    inputs: {x: {shape: [2, $channels, 3, 3], layout: $layout}}
    outputs: {y: {layout: $layout}}
    attrs: {size: $size}

  - name: constants
    matrix:
      alpha: [0x1p-13, 0.25, 2]
      beta: [0.5, 0.75, 1, 1.25]
      bias: [0.5, 1, 2]
      dtype: [f64, f32, f16, bf16]
    dtype: $dtype
    inputs: {x: {shape: [2, 16, 3, 5]}}
    attrs: {alpha: $alpha, beta: $beta, bias: $bias}

  - name: plane-tails
    matrix: {n: {from: 1, to: 35}, channels: [3, 5, 8, 16, 21]}
    inputs: {x: {shape: [2, $channels, 1, $n]}}

  - name: layouts
    matrix:
      channels: [8, 16, 19, 48]
      layout: [contiguous, channels_last, strided, view, unaligned, nChw8c, nChw16c]
    inputs: {x: {shape: [2, $channels, 3, 5], layout: $layout}}
    outputs: {y: {layout: $layout}}

  - name: ranks
    matrix: {shape: [[3, 7], [2, 7, 5], [2, 7, 2, 3, 2], [0, 7, 3, 3]]}
    inputs: {x: {shape: $shape}}

  - name: special-values
    matrix: {direction: null, value: [.nan, .inf, 1e-40]}
    direction: forward
    inputs: {x: {shape: [1, 16, 3, 5], set: [{at: [0, 4, 1, 1], value: $value}]}}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", value: [.nan, .inf]}
        xfail:
          reason: A running sum carries NaN past the window
          strict: false
      - when: {impl: onednn, version: "<3.14", value: [.nan, .inf]}
        xfail:
          reason: A running sum carries NaN past the window
          strict: false

  - name: networks
    matrix:
      net:
        - {name: alexnet, shape: [1, 96, 55, 55], bias: 2}
        - {name: googlenet, shape: [1, 64, 56, 56], bias: 1}
    inputs: {x: {shape: $net.shape}}
    attrs: {bias: $net.bias}
