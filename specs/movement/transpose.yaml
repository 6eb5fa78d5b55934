op: transpose
cases:
  - name: known-answer
    tags: [quick]
    inputs: {x: {values: [[[1, 2, 3], [4, 5, 6]]]}}
    attrs: {perm: [2, 0, 1]}
    expect: {outputs: {y: [[[1, 4]], [[2, 5]], [[3, 6]]]}}

  - name: tiles
    description: Both sides around the sizes of register tiles, for each size of element
    tags: [quick]
    matrix:
      rows: &sides [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33]
      columns: *sides
      dtype: [f32, bf16, u8]
    dtype: $dtype
    inputs: {x: {shape: [$rows, $columns]}}

  - name: permutations
    matrix:
      a: &axis [0, 1, 2, 3]
      b: *axis
      c: *axis
      shape: [[2, 3, 4, 5], [3, 1, 17, 8], [1, 16, 9, 1]]
      dtype: [f32, f16]
      direction: [forward, backward]
    where: a != b and a != c and b != c
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: $shape}}
    attrs: {perm: [$a, $b, $c, $(6 - a - b - c)]}

  - name: types
    matrix:
      dtype: [f64, f32, f16, bf16, f8e4m3fn, f8e5m2, f8e8m0, f4e2m1, i64, i32, i16, i8, i4, u64, u32, u16, u8, u4, bool, c64, c128]
      perm: [[0, 2, 1], [1, 0, 2], [2, 0, 1]]
    dtype: $dtype
    inputs: {x: {shape: [4, 6, 18], fill: special}}
    attrs: {perm: $perm}
    rules:
      - when: {impl: onednn, version: "<3.14", dtype: [f16, bf16, f8e4m3fn, f8e5m2]}
        xfail: {reason: Its simple reorder turns -0 into 0, strict: false}

  - name: layouts
    matrix:
      x: [contiguous, channels_last, strided, view, unaligned, nChw8c, nChw16c]
      y: [contiguous, channels_last, view, nChw8c]
      perm: [[0, 2, 3, 1], [1, 0, 2, 3], [0, 1, 3, 2]]
    inputs: {x: {shape: [2, 19, 3, 5], layout: $x}}
    outputs: {y: {layout: $y}}
    attrs: {perm: $perm}

  - name: odd-shapes
    matrix:
      shape: [[], [7], [0, 3], [2, 0, 3], [2, 1, 3, 2, 1, 2, 3, 2]]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: $shape}}

  - name: networks
    matrix:
      layer:
        - {name: bert-heads, x: [1, 128, 12, 64], perm: [0, 2, 1, 3]}
        - {name: bert-keys, x: [1, 128, 12, 64], perm: [0, 2, 3, 1]}
        - {name: image-to-planes, x: [1, 224, 224, 3], perm: [0, 3, 1, 2]}
        - {name: shufflenet, x: [1, 2, 58, 28, 28], perm: [0, 2, 1, 3, 4]}
        - {name: swin-windows, x: [1, 4, 7, 4, 7, 192], perm: [0, 1, 3, 2, 4, 5]}
        - {name: pixel-shuffle, x: [1, 3, 4, 4, 32, 32], perm: [0, 1, 4, 2, 5, 3]}
    inputs: {x: {shape: $layer.x}}
    attrs: {perm: $layer.perm}
