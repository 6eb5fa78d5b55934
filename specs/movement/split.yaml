op: split
cases:
  - name: known-answer
    tags: [quick]
    inputs: {x: {values: [[1, 2, 3], [4, 5, 6]]}}
    attrs: {axis: 1, num_outputs: 2}
    expect: {outputs: {y: [[[1, 2], [4, 5]], [[3], [6]]]}}

  - name: known-gradient
    tags: [quick]
    direction: backward
    inputs: {x: {shape: [2, 3]}, dy: [{values: [[1], [4]]}, {values: [[2, 3], [5, 6]]}]}
    attrs: {axis: 1, split: [1, 2]}
    expect: {outputs: {dx: [[1, 2, 3], [4, 5, 6]]}}

  - name: cuts
    tags: [quick]
    matrix:
      at: {from: 0, to: 35}
      axis: [0, -1]
      dtype: [f32, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [35, 35]}}
    attrs: {axis: $axis, split: [$at, $(35 - at)]}

  - name: equal-parts
    description: The last part is smaller where the length does not divide
    matrix:
      n: {from: 1, to: 33}
      parts: [1, 2, 3, 4, 7]
      direction: [forward, backward]
    where: (n + parts - 1) // parts * (parts - 1) < n
    direction: $direction
    inputs: {x: {shape: [2, $n, 3]}}
    attrs: {axis: 1, num_outputs: $parts}

  - name: types
    matrix:
      dtype: [f64, f32, f16, bf16, f8e4m3fn, f8e5m2, f8e8m0, f4e2m1, i64, i32, i16, i8, i4, u64, u32, u16, u8, u4, bool, c64, c128]
      axis: [0, 1]
    dtype: $dtype
    inputs: {x: {shape: [10, 10], fill: special}}
    attrs: {axis: $axis, split: [2, 0, 8]}
    rules:
      - when: {impl: onednn, version: "<3.14", dtype: [f16, bf16, f8e4m3fn, f8e5m2]}
        xfail: {reason: Its simple reorder turns -0 into 0, strict: false}

  - name: layouts
    matrix:
      x: [contiguous, channels_last, strided, view, unaligned, nChw8c]
      y: [contiguous, channels_last, nChw8c]
      split: [[8, 11], [3, 9, 7]]
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: [2, 19, 3, 5], layout: $x}}
    outputs: {y: {layout: $y}}
    attrs: {axis: 1, split: $split}

  - name: parts-that-differ
    inputs: {x: {shape: [2, 19, 3, 5]}}
    outputs: {y: [{layout: channels_last}, {write: add}, {dtype: i8}]}
    attrs: {axis: 1, split: [3, 9, 7]}

  - name: many-parts
    matrix: {direction: [forward, backward]}
    direction: $direction
    inputs: {x: {shape: [3, 200]}}
    attrs: {axis: 1, num_outputs: 100}

  - name: empty
    inputs: {x: {shape: [0, 5]}}
    attrs: {axis: 1, split: [2, 3]}

  - name: networks
    matrix:
      layer:
        - {name: gpt2-qkv, x: [1, 64, 2304], axis: 2, split: [768, 768, 768]}
        - {name: llama-qkv, x: [1, 16, 6144], axis: 2, split: [4096, 1024, 1024]}
        - {name: yolov8-head, x: [1, 144, 20, 20], axis: 1, split: [64, 80]}
      direction: [forward, backward]
    direction: $direction
    inputs: {x: {shape: $layer.x}}
    attrs: {axis: $layer.axis, split: $layer.split}
