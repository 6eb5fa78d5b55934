# Copies, changes of layout and conversions between types.
op: identity
tags: [quick]
cases:
  - name: known-answers
    matrix:
      conversion:
        - {name: ties-go-to-even, to: i8, x: [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5], y: [-2, -2, 0, 0, 2, 2]}
        - {name: i8-saturates, to: i8, x: [-129, -128, 127, 127.5, 300], y: [-128, -128, 127, 127, 127]}
        - {name: u8-saturates, to: u8, x: [-1, -0.5, 254.5, 255.5, 1000], y: [0, 0, 254, 255, 255]}
        - {name: f16-rounds, to: f16, x: [2049, 2051, 65519, 65520], y: [2048, 2052, 65504, .inf]}
        - {name: bf16-rounds, to: bf16, x: [257, 259, 257.5], y: [256, 260, 258]}
    inputs: {x: {values: $conversion.x}}
    outputs: {y: {dtype: $conversion.to}}
    expect: {outputs: {y: $conversion.y}}

  - name: beyond-f64
    dtype: i64
    inputs: {x: {values: [9007199254740993, -9223372036854775808, 9223372036854775807]}}
    expect: {outputs: {y: [9007199254740993, -9223372036854775808, 9223372036854775807]}}

  - name: between-64-bit-types
    inputs: {x: {dtype: i64, values: [-1, 9223372036854775807]}}
    outputs: {y: {dtype: u64}}
    expect: {outputs: {y: [0, 9223372036854775807]}}

  - name: huge-u64-added-to-u8
    inputs: {x: {dtype: u64, values: [9223372036854775808, 18446744073709550000]}}
    outputs: {y: {dtype: u8, write: add}}
    expect: {outputs: {y: [255, 255]}}

  - name: reorders
    matrix:
      from: &layouts [contiguous, channels_last, transposed, strided, view, unaligned, nChw8c, nChw16c, ABcd8a8b]
      to: *layouts
      channels: [16, 19]
      write: [overwrite, add]
    inputs: {x: {shape: [3, $channels, 2, 5], layout: $from}}
    outputs: {y: {layout: $to, write: $write}}

  - name: blocked-views
    matrix:
      channels: [8, 19]
      layout: [{name: view, from: {view: nChw8c}, to: contiguous}, {name: into, from: nhwc, to: {view: nChw8c}}]
    inputs: {x: {shape: [2, $channels, 3, 4], layout: $layout.from}}
    outputs: {y: {layout: $layout.to}}

  - name: written-strides
    matrix:
      layout:
        - {name: padded-rows, strides: [8, 1], offset: 0}
        - {name: reversed, strides: [-5, -1], offset: 14}
        - {name: repeated-row, strides: [0, 1], offset: 0}
    inputs: {x: {shape: [3, 5], layout: {strides: $layout.strides, offset: $layout.offset}}}

  - name: every-type
    matrix:
      dtype: [f64, f32, f16, bf16, i64, i32, i16, i8, u64, u32, u16, u8, bool, c64, c128]
      layout: [contiguous, channels_last, nChw8c]
    dtype: $dtype
    inputs: {x: {shape: [2, 9, 3, 4]}}
    outputs: {y: {layout: $layout}}

  - name: conversions
    matrix:
      from: &types [f64, f32, f16, bf16, i32, i8, u8]
      to: *types
      layout: [contiguous, nChw16c]
    inputs: {x: {shape: [2, 19, 3, 3], dtype: $from}}
    outputs: {y: {dtype: $to, layout: $layout}}

  - name: special-values
    matrix:
      dtype: [f64, f32, f16, bf16]
      layout: [contiguous, transposed]
    dtype: $dtype
    inputs: {x: {shape: [9, 17], fill: special}}
    outputs: {y: {layout: $layout}}
    rules:
      - when: {impl: onednn, version: "<3.14", dtype: [f16, bf16]}
        xfail: {reason: Its plain reorder turns -0 into 0, strict: false}

  - name: shapes
    matrix:
      shape: [[], [0], [1], [3, 0, 2], [1, 1, 1], [2, 1, 2, 1, 2, 1, 2, 3], [4099]]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: $shape}}

  - name: fused
    matrix:
      post:
        - {name: accumulate, steps: [{op: accumulate, scale: -0.25}]}
        - {name: add-relu, steps: [{op: add, b: {shape: [9, 1]}}, {op: relu}]}
    inputs: {x: {shape: [2, 9, 17]}}
    post: $post.steps
