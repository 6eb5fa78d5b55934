op: conv_transpose
cases:
  - name: known-answer
    tags: [quick]
    inputs: {x: {values: [[[1, 2]]]}, w: {values: [[[1, 10, 100]]]}, b: {values: [0.5]}}
    attrs: {strides: [2], pads: [1, 0], output_padding: [1]}
    expect: {outputs: {y: [10.5, 102.5, 20.5, 200.5, 0.5]}}

  - name: one-axis
    matrix:
      length: [1, 2, 5, 9]
      kernel: [1, 2, 3, 4]
      stride: [1, 2, 3]
      dilation: [1, 2]
      extra: [0, 1]
      pad: [{before: 0, after: 0}, {before: 1, after: 1}, {before: 0, after: 1}, {before: 2, after: 1}]
      direction: &directions [forward, backward]
    where: extra < stride and (length - 1) * stride + (kernel - 1) * dilation + extra >= pad.before + pad.after
    direction: $direction
    inputs: {x: {shape: [2, 3, $length]}, w: {shape: [3, 4, $kernel]}, b: {shape: [4]}}
    attrs: {strides: [$stride], dilations: [$dilation], pads: [$pad.before, $pad.after], output_padding: [$extra]}

  - name: two-axes
    tags: [quick]
    matrix:
      w: [[5, 9, 1, 1], [5, 9, 3, 3], [5, 9, 4, 2]]
      strides: [[1, 1], [2, 2], [1, 3]]
      dilations: [[1, 1], [2, 1]]
      pads: [[0, 0, 0, 0], [1, 1, 1, 1], [0, 1, 2, 0]]
      layout: [contiguous, any]
      direction: *directions
    direction: $direction
    inputs: {x: {shape: [2, 5, 4, 6], layout: $layout}, w: {shape: $w, layout: $layout}}
    outputs: {y: {layout: $layout}}
    attrs: {strides: $strides, dilations: $dilations, pads: $pads}

  - name: three-axes
    matrix:
      w: [[3, 4, 2, 2, 2], [3, 9, 3, 1, 2]]
      strides: [[1, 1, 1], [2, 2, 2], [2, 1, 3]]
      pads: [[0, 0, 0, 0, 0, 0], [1, 0, 1, 1, 0, 1]]
      layout: [contiguous, channels_last]
      direction: *directions
    direction: $direction
    inputs: {x: {shape: [2, 3, 3, 4, 5], layout: $layout}, w: {shape: $w, layout: any}}
    outputs: {y: {layout: $layout}}
    attrs: {strides: $strides, pads: $pads}

  - name: auto-pad
    tags: [quick]
    matrix: {auto_pad: [SAME_UPPER, SAME_LOWER, VALID], kernel: [2, 3, 4, 5], stride: [1, 2, 3]}
    inputs: {x: {shape: [1, 3, 4, 5]}, w: {shape: [3, 2, $kernel, $kernel]}}
    attrs: {auto_pad: $auto_pad, strides: [$stride, $stride]}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", auto_pad: [SAME_UPPER, SAME_LOWER], kernel: 2, stride: 3}
        xfail: The output is shorter than the input times the stride

  # With no padding the output would be 9 by 15.
  - name: output-shape
    tags: [quick]
    matrix:
      auto_pad: [NOTSET, SAME_UPPER, SAME_LOWER]
      output_shape: [[9, 15], [8, 14], [7, 12], [6, 13], [10, 16]]
      direction: *directions
    direction: $direction
    inputs: {x: {shape: [1, 3, 4, 5]}, w: {shape: [3, 2, 3, 3]}}
    attrs: {auto_pad: $auto_pad, strides: [2, 3], output_shape: $output_shape}

  - name: channels-and-groups
    matrix:
      group: [1, 2, 9]
      channels: [1, 3, 8, 17]
      filters: [1, 7, 16]
      layout: [contiguous, channels_last]
      direction: *directions
    direction: $direction
    inputs:
      x: {shape: [1, $(group * channels), 3, 4], layout: $layout}
      w: {shape: [$(group * channels), $filters, 3, 3], layout: any}
      b: {shape: [$(group * filters)]}
    outputs: {y: {layout: $layout}}
    attrs: {group: $group, strides: [2, 2], pads: [1, 1, 1, 1], output_padding: [1, 1]}

  - name: empty-batch
    matrix: {direction: *directions}
    direction: $direction
    inputs: {x: {shape: [0, 3, 4, 5]}, w: {shape: [3, 2, 3, 3]}, b: {shape: [2]}}

  - name: layouts
    matrix:
      layout: [contiguous, channels_last, strided, view, unaligned, nChw8c, nChw16c, any]
      dtype: [f64, f32, f16, bf16]
      direction: *directions
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [2, 9, 3, 4], layout: $layout}, w: {shape: [9, 19, 3, 2], layout: any}}
    outputs: {y: {layout: $layout}}
    attrs: {strides: [2, 1]}
    rules:
      # On a CPU it rounds partial sums to the tensors' type.
      - when: {impl: torch, dtype: [f16, bf16]}
        precision: {accumulate: $dtype}
      - when: {impl: onednn, version: "<3.14", layout: view, direction: backward}
        xfail: {reason: The gradient of w reads the gaps as data, strict: false}

  # Weights of 7 bits, whose products a processor without VNNI can add in pairs as i16.
  - name: eight-bit
    tags: [quick]
    matrix:
      x: [{name: u8, range: [0, 255]}, {name: i8, range: [-128, 127]}]
      stride: [1, 2]
      group: [1, 2]
      layout: [contiguous, any]
    inputs:
      x: {shape: [2, 16, 3, 5], dtype: $x.name, layout: $layout, fill: {integers: $x.range}}
      w: {shape: [16, 8, 3, 3], dtype: i8, layout: $layout, fill: {integers: [-64, 63]}}
      b: {shape: [$(8 * group)], dtype: i32}
    outputs: {y: {layout: $layout}}
    attrs: {strides: [$stride, $stride], group: $group}
    rules:
      - when: {impl: onednn, isa: [sse41, avx, avx2, avx512_core], x: i8}
        xfail: {reason: Without VNNI it halves the weights by design, strict: false}

  - name: fused
    matrix:
      post:
        - {name: relu, steps: [{op: relu}]}
        - {name: by-channel, steps: [{op: add, b: {shape: [9, 1, 1]}}]}
        - {name: residual, steps: [{op: accumulate, scale: 0.5}]}
      layout: [contiguous, channels_last]
    inputs: {x: {shape: [2, 5, 3, 4], layout: $layout}, w: {shape: [5, 9, 3, 3], layout: any}}
    outputs: {y: {layout: $layout}}
    attrs: {strides: [2, 2]}
    post: $post.steps

  - name: networks
    matrix:
      layer:
        - {name: unet, x: [1, 256, 28, 28], w: [256, 128, 2, 2], strides: [2, 2], pads: [0, 0, 0, 0]}
        - {name: dcgan, x: [2, 256, 8, 8], w: [256, 128, 4, 4], strides: [2, 2], pads: [1, 1, 1, 1]}
        - {name: vocoder, x: [1, 128, 100], w: [128, 64, 16], strides: [8], pads: [4, 4]}
      direction: *directions
    direction: $direction
    inputs: {x: {shape: $layer.x, layout: any}, w: {shape: $layer.w, layout: any}}
    outputs: {y: {layout: any}}
    attrs: {strides: $layer.strides, pads: $layer.pads}
