op: conv
cases:
  - name: known-answer
    tags: [quick]
    inputs: {x: {values: [[[1, 2, 3, 4]]]}, w: {values: [[[1, 10]]]}, b: {values: [0.5]}}
    attrs: {pads: [1, 1], dilations: [2]}
    expect: {outputs: {y: [20.5, 31.5, 42.5, 3.5]}}

  - name: one-axis
    matrix:
      length: [1, 2, 3, 5, 8, 17, 33]
      kernel: [1, 2, 3, 5]
      stride: [1, 2, 3]
      dilation: [1, 2]
      pad: [{before: 0, after: 0}, {before: 1, after: 1}, {before: 2, after: 2}, {before: 0, after: 1}, {before: 3, after: 0}]
      direction: &directions [forward, backward]
    where: length + pad.before + pad.after > (kernel - 1) * dilation
    direction: $direction
    inputs: {x: {shape: [2, 3, $length]}, w: {shape: [4, 3, $kernel]}, b: {shape: [4]}}
    attrs: {strides: [$stride], dilations: [$dilation], pads: [$pad.before, $pad.after]}

  - name: two-axes
    tags: [quick]
    matrix:
      kernel: [{h: 1, w: 1}, {h: 3, w: 3}, {h: 1, w: 4}, {h: 5, w: 2}]
      strides: [[1, 1], [2, 2], [1, 3]]
      dilations: [[1, 1], [2, 1]]
      pads: [[0, 0, 0, 0], [1, 1, 1, 1], [2, 0, 2, 0], [0, 1, 2, 3]]
      layout: [contiguous, any]
      direction: *directions
    direction: $direction
    inputs:
      x: {shape: [2, 5, 9, 11], layout: $layout}
      w: {shape: [9, 5, $kernel.h, $kernel.w], layout: $layout}
    outputs: {y: {layout: $layout}}
    attrs: {strides: $strides, dilations: $dilations, pads: $pads}

  - name: three-axes
    matrix:
      w: [[4, 3, 1, 1, 1], [4, 3, 3, 3, 3], [17, 3, 2, 1, 3]]
      strides: [[1, 1, 1], [2, 1, 3]]
      dilations: [[1, 1, 1], [2, 1, 2]]
      pads: [[0, 0, 0, 0, 0, 0], [1, 2, 1, 1, 2, 1], [1, 0, 2, 0, 1, 0]]
      layout: [contiguous, channels_last]
      direction: *directions
    direction: $direction
    inputs: {x: {shape: [2, 3, 5, 4, 7], layout: $layout}, w: {shape: $w, layout: any}}
    outputs: {y: {layout: $layout}}
    attrs: {strides: $strides, dilations: $dilations, pads: $pads}

  - name: auto-pad
    tags: [quick]
    matrix:
      auto_pad: [SAME_UPPER, SAME_LOWER, VALID]
      kernel: [1, 2, 3, 4]
      stride: [1, 2, 3]
      dilation: [1, 2]
    inputs: {x: {shape: [1, 3, 7, 10]}, w: {shape: [4, 3, $kernel, $kernel]}}
    attrs: {auto_pad: $auto_pad, strides: [$stride, $stride], dilations: [$dilation, $dilation]}

  - name: channel-tails
    matrix:
      channels: [1, 3, 7, 8, 9, 16, 17, 33]
      filters: [1, 7, 8, 9, 16, 17, 25, 65]
      kernel: [1, 3]
      layout: [contiguous, channels_last]
      direction: *directions
    direction: $direction
    inputs:
      x: {shape: [1, $channels, 4, 5], layout: $layout}
      w: {shape: [$filters, $channels, $kernel, $kernel], layout: any}
      b: {shape: [$filters]}
    outputs: {y: {layout: $layout}}

  - name: width-tails
    matrix:
      width: {from: 1, to: 35}
      stride: [1, 2]
      direction: *directions
    direction: $direction
    inputs: {x: {shape: [1, 8, 2, $width], layout: any}, w: {shape: [8, 8, 3, 3], layout: any}}
    outputs: {y: {layout: any}}
    attrs: {pads: [1, 1, 1, 1], strides: [1, $stride]}

  - name: groups
    tags: [quick]
    matrix:
      group: [2, 3, 8, 17]
      channels: [1, 2, 8]
      filters: [1, 3, 8]
      layout: [contiguous, any]
      direction: *directions
    direction: $direction
    inputs:
      x: {shape: [2, $(group * channels), 5, 6], layout: $layout}
      w: {shape: [$(group * filters), $channels, 3, 3], layout: $layout}
      b: {shape: [$(group * filters)]}
    outputs: {y: {layout: $layout}}
    attrs: {group: $group, pads: [1, 1, 1, 1]}

  - name: empty
    matrix:
      size:
        - {name: batch, x: [0, 3, 5, 5], w: [4, 3, 3, 3]}
        - {name: channels, x: [2, 0, 5, 5], w: [4, 0, 3, 3]}
        - {name: filters, x: [2, 3, 5, 5], w: [0, 3, 3, 3]}
      direction: *directions
    direction: $direction
    inputs: {x: {shape: $size.x}, w: {shape: $size.w}}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", size: channels}
        xfail: {reason: An empty sum leaves y unwritten, strict: false}

  - name: layouts
    matrix:
      x: [contiguous, channels_last, strided, view, unaligned, nChw8c, nChw16c, any]
      w: [contiguous, channels_last, strided, any]
      dtype: [f64, f32, f16, bf16]
      direction: *directions
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [2, 9, 4, 5], layout: $x}, w: {shape: [19, 9, 3, 2], layout: $w}, b: {shape: [19]}}
    outputs: {y: {layout: $x}}
    attrs: {pads: [1, 0, 1, 0]}
    rules:
      # On a CPU it rounds partial sums to the tensors' type.
      - when: {impl: torch, dtype: [f16, bf16], direction: backward}
        precision: {accumulate: $dtype}
      - when: {impl: onednn, version: "<3.14", x: view, direction: backward}
        xfail: {reason: The gradient of w reads the gaps as data, strict: false}

  # Weights of 7 bits, whose products a processor without VNNI can add in pairs as i16.
  - name: eight-bit
    tags: [quick]
    matrix:
      x: [{name: u8, range: [0, 255]}, {name: i8, range: [-128, 127]}]
      size:
        - {name: dense, group: 1, c: 19, w: [17, 19, 3, 3]}
        - {name: pointwise, group: 1, c: 32, w: [16, 32, 1, 1]}
        - {name: grouped, group: 2, c: 8, w: [16, 4, 3, 3]}
        - {name: depthwise, group: 19, c: 19, w: [19, 1, 3, 3]}
      layout: [contiguous, any]
      pad: [0, 1]
      y: [i32, f32, u8]
    inputs:
      x: {shape: [2, $size.c, 5, 6], dtype: $x.name, layout: $layout, fill: {integers: $x.range}}
      w: {shape: $size.w, dtype: i8, layout: $layout, fill: {integers: [-64, 63]}}
    outputs: {y: {dtype: $y, layout: $layout}}
    attrs: {group: $size.group, pads: [$pad, $pad, $pad, $pad]}
    rules:
      - when: {impl: onednn, isa: [sse41, avx, avx2, avx512_core], x: i8}
        xfail: {reason: Without VNNI it halves the weights by design, strict: false}

  - name: fused
    tags: [quick]
    matrix:
      post:
        - {name: relu, steps: [{op: relu}]}
        - {name: by-channel, steps: [{op: add, b: {shape: [19, 1, 1]}}, {op: relu}]}
        - {name: residual, steps: [{op: accumulate, scale: 0.5}, {op: relu}]}
      kernel: [1, 3]
      layout: [contiguous, channels_last, nChw8c]
    inputs:
      x: {shape: [2, 9, 5, 6], layout: $layout}
      w: {shape: [19, 9, $kernel, $kernel], layout: any}
      b: {shape: [19]}
    outputs: {y: {layout: $layout}}
    post: $post.steps

  - name: special-values
    matrix: {dtype: [f64, f32], pad: [0, 1], special: [{name: x, x: special, w: null}, {name: w, x: null, w: special}]}
    dtype: $dtype
    inputs: {x: {shape: [2, 1, 6, 9], fill: $special.x}, w: {shape: [9, 1, 1, 2], fill: $special.w}}
    attrs: {pads: [$pad, $pad, $pad, $pad]}

  - name: instruction-sets
    matrix: {isa: [sse41, avx, avx2, avx512_core], direction: *directions}
    options: {isa: $isa}
    direction: $direction
    inputs: {x: {shape: [2, 16, 7, 9], layout: any}, w: {shape: [24, 16, 3, 3], layout: any}}
    outputs: {y: {layout: any}}

  - name: networks
    matrix:
      layer:
        - {name: resnet-stem, x: [1, 3, 224, 224], w: [64, 3, 7, 7], stride: 2, pad: 3, dilation: 1, group: 1}
        - {name: resnet-block, x: [1, 256, 14, 14], w: [256, 256, 3, 3], stride: 1, pad: 1, dilation: 1, group: 1}
        - {name: resnet-shortcut, x: [1, 256, 28, 28], w: [512, 256, 1, 1], stride: 2, pad: 0, dilation: 1, group: 1}
        - {name: resnext, x: [1, 256, 28, 28], w: [256, 8, 3, 3], stride: 1, pad: 1, dilation: 1, group: 32}
        - {name: mobilenet, x: [1, 144, 56, 56], w: [144, 1, 3, 3], stride: 2, pad: 1, dilation: 1, group: 144}
        - {name: convnext, x: [1, 384, 14, 14], w: [384, 1, 7, 7], stride: 1, pad: 3, dilation: 1, group: 384}
        - {name: deeplab, x: [1, 64, 33, 33], w: [64, 64, 3, 3], stride: 1, pad: 12, dilation: 12, group: 1}
        - {name: vit-patches, x: [1, 3, 224, 224], w: [192, 3, 16, 16], stride: 16, pad: 0, dilation: 1, group: 1}
      direction: *directions
    direction: $direction
    inputs: {x: {shape: $layer.x, layout: any}, w: {shape: $layer.w, layout: any}}
    outputs: {y: {layout: any}}
    attrs:
      strides: [$layer.stride, $layer.stride]
      pads: [$layer.pad, $layer.pad, $layer.pad, $layer.pad]
      dilations: [$layer.dilation, $layer.dilation]
      group: $layer.group
