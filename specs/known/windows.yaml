# The smallest case of each fault found in a library's convolution, pooling or sampling. Every
# expected value is the right one.
options: {isa: avx2}
cases:
  - name: signed-weights-halved
    op: conv
    dtype: i8
    inputs: {x: {values: [[[1], [0], [0], [0]]], layout: any}, w: {values: [[[3], [0], [0], [0]]], layout: any}}
    outputs: {y: {layout: any}}
    expect: {outputs: {y: [3]}}
    rules:
      - when: {impl: onednn}
        xfail: Without VNNI it halves the weights by design

  - name: eight-bit-saturates
    op: conv
    inputs:
      x: {shape: [1, 4, 1], dtype: u8, layout: any, fill: {constant: 200}}
      w: {shape: [1, 4, 1], dtype: i8, layout: any, fill: {constant: 100}}
    outputs: {y: {layout: any}}
    expect: {outputs: {y: [80000]}}
    rules:
      - when: {impl: onednn}
        xfail: Without VNNI it adds pairs of products in i16 by design

  - name: weight-gradient-of-a-view
    op: conv
    direction: backward
    inputs:
      x: {values: [[[1, 2]], [[3, 4]]], layout: {strides: [4, 2, 1]}}
      w: {values: [[[1]]]}
      dy: {values: [[[1, 1]], [[1, 1]]]}
    expect: {outputs: {dw: [10]}}
    rules:
      - when: &onednn {impl: onednn, version: "<3.14"}
        xfail: It reads the gaps as data

  - name: pool-gradient-clears-gaps
    op: average_pool
    direction: backward
    inputs: {x: {shape: [1, 1, 2], layout: strided}, dy: {values: [[[2]]]}}
    attrs: {kernel_shape: [2]}
    expect: {outputs: {dx: [1, 1]}}
    rules: [{when: *onednn, xfail: {reason: It zeroes the gaps of dx too, as: [memory]}}]

  - name: maximum-of-nan
    op: max_pool
    inputs: {x: {values: [[[1, .nan, 2]]]}}
    attrs: {kernel_shape: [3]}
    expect: {outputs: {y: [.nan]}}
    rules:
      - {when: *onednn, xfail: &ignores-nan It passes over NaN}
      - {when: &onnxruntime {impl: onnxruntime, version: "<1.27"}, xfail: *ignores-nan}

  - name: maximum-of-minus-infinity
    op: max_pool
    inputs: {x: {values: [[[-.inf, -.inf]]]}}
    attrs: {kernel_shape: [2]}
    expect: {outputs: {y: [-.inf]}}
    rules:
      - {when: *onednn, xfail: &starts-finite It starts from the lowest finite number}
      - {when: *onnxruntime, xfail: *starts-finite}

  - name: same-with-a-long-stride
    op: conv_transpose
    inputs: {x: {values: [[[1, 2]]]}, w: {values: [[[1]]]}}
    attrs: {strides: [2], auto_pad: SAME_UPPER}
    expect: {outputs: {y: [1, 0, 2, 0]}}
    rules: [{when: *onnxruntime, xfail: The output is shorter than the input times the stride}]

  - name: reflection-in-one-row
    op: grid_sample
    inputs: {x: {values: [[[[7]]]]}, grid: {values: [[[[0, 0]]]]}}
    attrs: {padding_mode: reflection, align_corners: true}
    expect: {outputs: {y: [7]}}
    rules: [{when: *onnxruntime, xfail: It gives NaN}]

  # The position is 5.5 / 256 past pixel 5, but bf16 rounds 1 + 1 / 256 to 1.
  - name: narrow-positions
    op: grid_sample
    dtype: bf16
    inputs: {x: {shape: [1, 1, 1, 11], fill: {cycle: [256, 0]}}, grid: {values: [[[[0.00390625, 0]]]]}}
    expect: {outputs: {y: [5.5]}}
    rules: [{when: {impl: torch, version: "<2.11"}, xfail: It computes positions in the tensors' type}]

  - name: lone-row-of-a-grid
    op: affine_grid
    inputs: {theta: {values: [[[1, 0, 0], [0, 1, 0]]]}}
    attrs: {size: [1, 1, 1, 2], align_corners: true}
    expect: {outputs: {y: [-1, -1, 1, -1]}}
    rules: [{when: *onnxruntime, xfail: It puts the row at 1}]

  - name: mean-with-one-sided-padding
    op: average_pool
    inputs: {x: {values: [[[[8]]]]}}
    attrs: {kernel_shape: [2, 1], pads: [0, 0, 1, 0], count_include_pad: true}
    expect: {outputs: {y: [4]}}
    rules: [{when: *onnxruntime, xfail: {reason: It leaves the padding out, strict: false}}]

  - name: same-with-a-dilation
    op: max_pool
    inputs: {x: {values: [[[1, 2, 3]]]}}
    attrs: {kernel_shape: [2], dilations: [2], auto_pad: SAME_UPPER}
    expect: {outputs: {y: [2, 3, 2]}}
    rules: [{when: *onnxruntime, xfail: It pads as if there were no dilation}]

  - name: index-of-the-lowest-value
    op: max_pool
    inputs: {x: {values: [[[0]]], dtype: u8}}
    attrs: {kernel_shape: [1]}
    expect: {outputs: {y: [0], indices: [0]}}
    rules: [{when: *onnxruntime, xfail: The index is -1}]

  - name: antialias-of-one-column
    op: resize
    inputs: {x: {values: [[[[7], [14], [28], [0]]]]}}
    attrs: &antialias {mode: linear, antialias: true, exclude_outside: true, sizes: [1, 1, 2, 1]}
    expect: {outputs: {y: [13, 14]}}
    rules: [{when: &torch {impl: torch, version: "<2.11"}, xfail: It reads the wrong rows}]

  - name: antialias-with-aligned-corners
    op: resize
    inputs: {x: {values: [[[[0, 8]]]]}}
    attrs: {<<: *antialias, coordinate_transformation_mode: align_corners, sizes: [1, 1, 1, 3]}
    expect: {outputs: {y: [0, 4, 8]}}
    rules: [{when: *torch, xfail: It takes the scale of align_corners but not its offset}]
