# group_norm, and instance_norm, which has a group for each channel.
op: group_norm
matrix: {direction: [forward, backward]}
direction: $direction
rules:
  # It expands ONNX's definition, which takes the variance in one pass.
  - when: {impl: onnxruntime, op: group_norm}
    precision: {algorithm: one_pass}
  # It rounds the statistics, and each sample's gradients, to the parameters' type.
  - when: {impl: torch, op: instance_norm, dtype: [f16, bf16]}
    precision: {intermediates: own}
  - when: {impl: torch, layout: channels_last}
    precision: {algorithm: one_pass}
cases:
  - name: known-answers
    tags: [quick]
    matrix: {direction: null}
    direction: forward
    inputs:
      x: {values: [[[1], [7], [4], [4]]]}
      scale: {values: [5, 10, 1, 1]}
      bias: {values: [0, 1, 2, 3]}
    attrs: {num_groups: 2, epsilon: 16}
    expect: {outputs: {y: [-3, 7, 2, 3]}}

  - name: groups
    tags: [quick]
    matrix:
      groups: [1, 2, 3, 8]
      each: [1, 2, 5, 8, 17]
      width: [2, 3, 8, 17]
      layout: [contiguous, channels_last]
      dtype: [f64, f32, f16, bf16]
    dtype: $dtype
    inputs:
      x: {shape: [2, $(groups * each), 3, $width], layout: $layout}
      scale: &channels {shape: [$(groups * each)]}
      bias: *channels
    outputs: {y: {layout: $layout}}
    attrs: {num_groups: $groups, epsilon: 0x1p-16}

  - name: tails
    matrix:
      n: {from: 1, to: 67}
      dtype: [f32, f16, bf16]
    dtype: $dtype
    inputs: {x: {shape: [2, 12, $n]}, scale: {shape: [12]}, bias: {shape: [12]}}
    attrs: {num_groups: 4}

  - name: instance-tails
    tags: [quick]
    op: instance_norm
    matrix:
      n: {from: 2, to: 67}
      channels: [3, 17]
      dtype: [f64, f32, f16, bf16]
    dtype: $dtype
    inputs: {x: {shape: [2, $channels, $n]}, scale: {shape: [$channels]}, bias: {shape: [$channels]}}

  - name: instance-channels
    op: instance_norm
    matrix: {batch: [1, 3], channels: {from: 1, to: 35}, width: [1, 4, 8, 11]}
    inputs:
      x: {shape: [$batch, $channels, 2, $width]}
      scale: {shape: [$channels]}
      bias: {shape: [$channels]}

  - name: group-sizes
    matrix: {groups: [1, 2, 5], each: {from: 1, to: 19}, width: [1, 4, 8, 11]}
    inputs: {x: {shape: [2, $(groups * each), 2, $width]}, scale: *channels, bias: *channels}
    attrs: {num_groups: $groups}

  - name: ranks
    matrix:
      shape: [[5, 6], [3, 6, 7], [2, 6, 3, 5], [2, 6, 2, 3, 5]]
      bias: [{name: with, shape: [6]}, null]
    inputs: {x: {shape: $shape}, scale: {shape: [6]}, bias: $bias}
    attrs: {num_groups: 2}
    rules:
      - when: {impl: onednn, version: "<3.14", shape: 5x6}
        xfail:
          reason: With 2 axes it goes out of bounds
          as: [mismatch, memory, crash]
          strict: false

  - name: layouts
    matrix: &layouts
      layout: [contiguous, channels_last, strided, view, unaligned, nChw8c, nChw16c]
      write: [overwrite, inplace]
    inputs: &laid-out
      x: {shape: [2, 18, 3, 5], layout: $layout}
      scale: {shape: [18]}
      bias: {shape: [18]}
    outputs: {y: {layout: $layout, write: $write}}
    attrs: {num_groups: 3}

  - name: instance-layouts
    op: instance_norm
    matrix: *layouts
    inputs: *laid-out
    outputs: {y: {layout: $layout, write: $write}}

  - name: wide-parameters
    matrix: {dtype: [f16, bf16], layout: [contiguous, channels_last], channels: [6, 32]}
    dtype: $dtype
    inputs:
      x: {shape: [2, $channels, 5, 7], layout: $layout}
      scale: {shape: [$channels], dtype: f32}
      bias: {shape: [$channels], dtype: f32}
    outputs: {y: {layout: $layout}}
    attrs: {num_groups: 2}

  - name: special-values
    matrix: {direction: null, value: [.nan, .inf, 1e30, 1e-40], layout: [contiguous, channels_last]}
    direction: forward
    inputs:
      x: {shape: [2, 16, 3, 5], layout: $layout, set: [{at: [1, 2, 0, 4], value: $value}]}
      scale: {shape: [16]}
      bias: {shape: [16]}
    outputs: {y: {layout: $layout}}
    attrs: {num_groups: 2}

  - name: empty
    inputs: {x: {shape: [0, 6, 5]}, scale: {shape: [6]}, bias: {shape: [6]}}
    attrs: {num_groups: 2}
    rules:
      - when: {impl: onnxruntime, version: "<1.27"}
        xfail:
          reason: It refuses an empty batch
          strict: false

  - name: fused
    matrix: {direction: null, b: [[], [16, 1, 1], [2, 16, 3, 5]], layout: [contiguous, channels_last]}
    direction: forward
    inputs: {x: {shape: [2, 16, 3, 5], layout: $layout}, scale: {shape: [16]}, bias: {shape: [16]}}
    outputs: {y: {layout: $layout}}
    attrs: {num_groups: 2}
    post: [{op: add, b: {shape: $b}}, {op: relu}]

  - name: stable-diffusion
    matrix: {dtype: [f32, f16], size: [{channels: 320, side: 32}, {channels: 1280, side: 8}]}
    dtype: $dtype
    inputs:
      x: {shape: [1, $size.channels, $size.side, $size.side]}
      scale: {shape: [$size.channels]}
      bias: {shape: [$size.channels]}
    attrs: {num_groups: 32}

  - name: style-transfer
    op: instance_norm
    inputs: {x: {shape: [1, 32, 128, 128]}, scale: {shape: [32]}, bias: {shape: [32]}}
