op: cross_entropy
rules:
  # PyTorch adds up the rows' losses in the tensor's type, and stores each step of the smoothing.
  - when: {impl: [torch, torch-cuda]}
    precision: {accumulate: own, intermediates: own}
cases:
  - name: known-answer
    tags: [quick]
    description: Rows of four and of two equal logits, and one that is ignored
    inputs:
      logits: {values: [[5, 5, 5, 5], [0, -.inf, 0, -.inf], [1, 2, 3, 4]]}
      target: {values: [3, 2, -100]}
    expect: {outputs: {y: 1.03972077}}

  - name: known-gradient
    tags: [quick]
    direction: backward
    inputs:
      logits: {values: [[5, 5, 5, 5], [1, 2, 3, 4]]}
      target: {values: [3, -100]}
      dy: {values: 8}
    attrs: {label_smoothing: 0.5}
    expect: {outputs: {dlogits: [[1, 1, 1, -3], [0, 0, 0, 0]]}}

  - name: tails
    tags: [quick]
    matrix:
      size: [{name: one-row, t: 1, v: 33}, {name: odd, t: 19, v: 131}, {name: long, t: 8, v: 4099}]
      reduction: [mean, sum, none]
      dtype: [f32, f16, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {logits: {shape: [$size.t, $size.v]}, target: {shape: [$size.t]}}
    attrs: {reduction: $reduction}

  - name: attributes
    matrix:
      smoothing: [0, 0.1, 1]
      ignored: [-100, 0]
      reduction: [mean, none]
      columns: [2, 67]
      dtype: [f64, f32, f16, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {logits: {shape: [33, $columns]}, target: {shape: [33]}}
    attrs: {label_smoothing: $smoothing, ignore_index: $ignored, reduction: $reduction}

  - name: layouts
    matrix: {layout: [strided, view, unaligned], index: [i64, i32], direction: [forward, backward]}
    direction: $direction
    inputs: {logits: {shape: [9, 37], layout: $layout}, target: {shape: [9], dtype: $index}}

  - name: empty
    matrix: {reduction: [mean, sum, none]}
    inputs: {logits: {shape: [0, 5]}, target: {shape: [0]}}
    attrs: {reduction: $reduction}

  - name: networks
    matrix:
      layer:
        - {name: llama-3, t: 32, v: 128256, smoothing: 0}
        - {name: gpt-2, t: 64, v: 50257, smoothing: 0}
        - {name: imagenet, t: 256, v: 1000, smoothing: 0.1}
      dtype: [f32, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {logits: {shape: [$layer.t, $layer.v]}, target: {shape: [$layer.t]}}
    attrs: {label_smoothing: $layer.smoothing}
