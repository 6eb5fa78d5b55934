op: batch_norm
matrix:
  direction: [forward, backward]
  training: [false, true]
direction: $direction
attrs: {training_mode: $training}
inputs: {scale: &each {shape: [$channels]}, bias: *each, mean: *each, var: *each}
rules:
  # It rounds the batch's statistics to the parameters' type before it uses them.
  - when: {impl: torch, training: true, dtype: [f16, bf16]}
    precision: {intermediates: own}
cases:
  - name: known-answers
    tags: [quick]
    matrix: {direction: null, training: null}
    direction: forward
    inputs:
      x: {values: [[1, 4], [7, 4]]}
      scale: {values: [5, 10]}
      bias: {values: [0, 1]}
      mean: {values: [0, 8]}
      var: {values: [1, 4]}
    attrs: {training_mode: true, epsilon: 16, momentum: 0.75}
    expect: {outputs: {y: [[-3, 1], [3, 1]], running_mean: [1, 7], running_var: [3, 3]}}

  - name: channel-tails
    tags: [quick]
    matrix:
      channels: {from: 1, to: 35}
      layout: [contiguous, channels_last]
      dtype: [f64, f32, f16, bf16]
    dtype: $dtype
    inputs: {x: {shape: [2, $channels, 3, 3], layout: $layout}}
    outputs: {y: {layout: $layout}}
    attrs: {epsilon: 0x1p-16}

  - name: plane-tails
    matrix:
      channels: [8]
      n: {from: 1, to: 67}
      dtype: [f32, f16, bf16]
    dtype: $dtype
    inputs: {x: {shape: [3, $channels, $n]}}

  - name: batch-sizes
    matrix: {batch: {from: 1, to: 17}, channels: [1, 3, 8, 17], width: [1, 4, 9]}
    inputs: {x: {shape: [$batch, $channels, 2, $width]}}

  - name: running-statistics
    tags: [quick]
    matrix:
      direction: null
      training: [true]
      channels: [1, 8, 19]
      batch: [2, 9]
      momentum: [0, 0.5, 0.875, 1]
      dtype: [f64, f32, f16, bf16]
      var: [{name: too}, null]
    direction: forward
    dtype: $dtype
    inputs: {x: {shape: [$batch, $channels, 5]}}
    outputs: {running_mean: {}, running_var: $var}
    attrs: {momentum: $momentum, epsilon: 0x1p-16}

  - name: ranks
    matrix:
      channels: [9]
      shape: [[5, 9], [3, 9, 7], [2, 9, 3, 5], [2, 9, 2, 3, 5]]
      bias: [{name: with, shape: [9]}, null]
    inputs: {x: {shape: $shape}, bias: $bias}

  - name: one-axis
    matrix: {channels: [1]}
    inputs: {x: {shape: [37]}}

  - name: layouts
    matrix:
      channels: [16, 19]
      layout: [contiguous, channels_last, strided, view, unaligned, nChw8c, nChw16c]
      write: [overwrite, inplace]
    inputs: {x: {shape: [2, $channels, 3, 5], layout: $layout}}
    outputs: {y: {layout: $layout, write: $write}}

  - name: wide-parameters
    matrix: {channels: [5, 32], narrow: [f16, bf16], layout: [contiguous, channels_last]}
    inputs: {x: {shape: [2, $channels, 5, 7], dtype: $narrow, layout: $layout}}
    outputs: {y: {layout: $layout}}

  - name: eight-bit
    matrix: {direction: null, training: [false], channels: [5, 32]}
    direction: forward
    inputs: {x: {shape: [2, $channels, 5, 7], dtype: i8, layout: channels_last}}
    outputs: {y: {layout: channels_last}}

  - name: special-values
    matrix: {direction: null, channels: [8], value: [.nan, .inf, 1e30, 1e-40]}
    direction: forward
    inputs: {x: {shape: [2, $channels, 3, 5], set: [{at: [1, 2, 0, 4], value: $value}]}}

  - name: empty
    matrix: {channels: [6]}
    inputs: {x: {shape: [0, $channels, 5]}}

  - name: fused
    matrix: {direction: null, training: [false], channels: [19], layout: [contiguous, channels_last, nChw8c]}
    direction: forward
    inputs: {x: {shape: [2, $channels, 3, 5], layout: $layout}}
    outputs: {y: {layout: $layout}}
    post: [{op: relu}]

  - name: resnet-50
    matrix: {channels: [64, 512, 2048], side: [56, 14, 7], layout: [contiguous, channels_last]}
    where: channels == 64 and side == 56 or channels == 512 and side == 14 or channels == 2048 and side == 7
    inputs: {x: {shape: [2, $channels, $side, $side], layout: $layout}}
    outputs: {y: {layout: $layout}}
