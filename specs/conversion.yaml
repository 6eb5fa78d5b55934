op: cast
cases:
  - name: pairs
    tags: [quick]
    matrix:
      from: &types [f64, f32, f16, bf16, f8e4m3fn, f8e5m2, f8e8m0, f4e2m1, i64, i32, i16, i8, i4, u64, u32, u16, u8, u4, bool]
      to: *types
      n: [7, 1030]
    inputs: {x: {shape: [$n], dtype: $from}}
    attrs: {to: $to, saturate: false, round_mode: nearest}
    rules: &pair-faults
      - when: {impl: onnxruntime, version: "<1.27", to: [f8e4m3fn, f8e5m2]}
        xfail: {reason: Unsaturated values just past the range go wrong, strict: false}
      - when: {impl: onnxruntime, version: "<1.27", from: [f64, f32, f16, bf16, f8e4m3fn, f8e5m2], to: [i4, u4]}
        xfail: {reason: Ties go away from zero, strict: false}
      - when: {impl: onnxruntime, version: "<1.27", from: [f8e4m3fn, f8e5m2], to: bool}
        xfail: {reason: It takes -0 for true, strict: false}
      - when: {impl: onednn, version: "<3.14", from: [f32, f16, bf16, f8e4m3fn, f8e5m2], to: [f32, f16, bf16, f8e4m3fn, f8e5m2]}
        xfail: {reason: It loses the sign of zero and rounds twice to 8 bits, strict: false}
      - when: {impl: onednn, version: "<3.14", to: f8e8m0}
        xfail: {reason: It rounds down or writes nothing, strict: false}
      - when: {impl: onednn, version: "<3.14", from: [i32, i8, u8], to: f4e2m1}
        xfail: {reason: It writes nothing, as: [mismatch, memory], strict: false}
      - when: {impl: onnxruntime, version: "<1.27", from: i4, to: i4}
        skip: It corrupts the heap
      - when: {impl: onnxruntime, version: "<1.27", from: u4, to: u4}
        skip: It corrupts the heap

  - name: special-values
    matrix: {from: *types, to: *types}
    inputs: {x: {shape: [34], dtype: $from, fill: special}}
    attrs: {to: $to, saturate: false, round_mode: nearest}
    rules: *pair-faults

  - name: saturates
    matrix:
      from: [f64, f32, f16, bf16, i32]
      to: [f8e4m3fn, f8e5m2]
      fill: [special, {normal: [0, 300]}, {uniform: [-65000, 65000]}]
    inputs: {x: {shape: [131], dtype: $from, fill: $fill}}
    attrs: {to: $to}

  - name: powers-of-two
    matrix: {from: [f32, f16, bf16], round_mode: [up, down, nearest], saturate: [true, false]}
    inputs: {x: {shape: [131], dtype: $from}}
    attrs: {to: f8e8m0, round_mode: $round_mode, saturate: $saturate}
    rules:
      - when: {impl: onednn, version: "<3.14"}
        xfail: {reason: It rounds down, strict: false}

  - name: tails
    matrix:
      pair:
        - {from: f32, to: f16}
        - {from: f32, to: bf16}
        - {from: f16, to: f32}
        - {from: bf16, to: f32}
        - {from: f32, to: i8}
        - {from: u8, to: f32}
        - {from: i64, to: i32}
        - {from: f32, to: f8e4m3fn}
        - {from: i4, to: f32}
      n: {from: 0, to: 67}
    inputs: {x: {shape: [$n], dtype: $pair.from}}
    attrs: {to: $pair.to, saturate: false}
    rules:
      - when: {impl: onednn, version: "<3.14", pair: [f16-f32, f32-f8e4m3fn]}
        xfail: {reason: It loses the sign of zero and rounds twice to 8 bits, strict: false}
      - when: {impl: onnxruntime, version: "<1.27", pair: f32-f8e4m3fn}
        xfail: {reason: Unsaturated values just past the range go wrong, strict: false}

  - name: layouts
    matrix:
      x: &layouts [contiguous, channels_last, transposed, strided, view, unaligned, nChw8c, nChw16c]
      y: *layouts
      to: [f16, bf16, f8e5m2, f4e2m1]
    inputs: {x: {shape: [2, 19, 3, 6], layout: $x}}
    outputs: {y: {layout: $y}}
    attrs: {to: $to, saturate: false}
    rules:
      - when: {impl: onednn, version: "<3.14", to: f8e5m2}
        xfail: {reason: It rounds twice, strict: false}
      - when: {impl: onednn, version: "<3.14", to: f4e2m1, y: [strided, view]}
        xfail: {reason: It writes whole bytes, as: [memory, mismatch], strict: false}
      - when: {impl: onnxruntime, version: "<1.27", to: f8e5m2}
        xfail: {reason: Unsaturated values just past the range go wrong, strict: false}
---
cases:
  - name: quantize-tails
    op: quantize_linear
    matrix: {to: [i8, u8, i16, i4], n: {from: 0, to: 67}}
    inputs: {x: {shape: [$n]}, scale: {shape: []}}
    attrs: {output_dtype: $to}
    rules:
      - when: {impl: onednn, version: "<3.14", to: i4}
        xfail: {reason: It ignores the scale, strict: false}

  - name: dequantize-tails
    op: dequantize_linear
    matrix: {from: [i8, u8, i16, i4], n: {from: 0, to: 67}}
    inputs: {x: {shape: [$n], dtype: $from}, scale: {shape: []}, zero_point: {shape: [], dtype: $from}}

  - name: quantize
    tags: [quick]
    op: quantize_linear
    matrix:
      to: &quantized [i8, u8, i16, u16, i4, u4, f8e4m3fn, f8e5m2, f4e2m1]
      dtype: [f32, f16, bf16]
      scales: &granularities
        - {name: tensor, shape: [], axis: 1, block: 0}
        - {name: first, shape: [3], axis: 0, block: 0}
        - {name: middle, shape: [20], axis: 1, block: 0}
        - {name: last, shape: [32], axis: -1, block: 0}
        - {name: row-blocks, shape: [3, 20, 2], axis: 2, block: 16}
        - {name: column-blocks, shape: [3, 5, 32], axis: 1, block: 4}
        - {name: ragged-blocks, shape: [3, 20, 5], axis: -1, block: 7}
      saturate: [true, false]
    dtype: $dtype
    inputs: {x: {shape: [3, 20, 32]}, scale: {shape: $scales.shape}}
    attrs: {output_dtype: $to, axis: $scales.axis, block_size: $scales.block, saturate: $saturate}
    rules:
      - when: {impl: onednn, version: "<3.14", to: [i4, u4, f4e2m1]}
        xfail: {reason: It ignores the scale, strict: false}
      - when: {impl: onednn, version: "<3.14", to: [f8e4m3fn, f8e5m2]}
        xfail: {reason: It rounds twice, strict: false}
      - when: {impl: onnxruntime, version: "<1.27", dtype: f16, scales: [tensor, first, middle, last]}
        xfail: {reason: It truncates, strict: false}
      - when: {impl: onnxruntime, version: "<1.27", to: [f8e4m3fn, f8e5m2], saturate: false}
        xfail: {reason: Values just past the range go wrong, strict: false}

  - name: quantize-zero-points
    op: quantize_linear
    matrix: {to: *quantized, dtype: [f32, f16], scales: *granularities}
    dtype: $dtype
    inputs:
      x: {shape: [3, 20, 32]}
      scale: {shape: $scales.shape}
      zero_point: {shape: $scales.shape, dtype: $to}
    attrs: {axis: $scales.axis, block_size: $scales.block}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", dtype: f16, scales: [tensor, first, middle, last]}
        xfail: {reason: It truncates, strict: false}
      - when: {impl: onednn, version: "<3.14", scales: [first, middle, last]}
        xfail: {reason: It uses the first zero point throughout, strict: false}
      - when: {impl: onednn, version: "<3.14", scales: tensor}
        xfail: {reason: An odd zero point moves ties, strict: false}

  # x / scale is rounded before the zero point is added, which matters if that is odd.
  - name: quantize-ties
    op: quantize_linear
    matrix: {to: [i8, u8, u4], zero: [0, 6, 7], n: [5, 64]}
    inputs:
      x: {shape: [$n], fill: {ramp: [-2.25, 0.25]}}
      scale: {values: 0.5}
      zero_point: {shape: [], dtype: $to, fill: {constant: $zero}}
    rules:
      - when: {impl: onednn, version: "<3.14", zero: 7}
        xfail: {reason: An odd zero point moves ties, strict: false}

  - name: quantize-special-values
    op: quantize_linear
    matrix: {to: *quantized, saturate: [true, false]}
    inputs: {x: {shape: [34], fill: special}, scale: {values: 0.25}}
    attrs: {output_dtype: $to, saturate: $saturate}
    rules:
      - when: {impl: onednn, version: "<3.14", to: [i4, u4, f4e2m1]}
        xfail: {reason: It ignores the scale, strict: false}

  - name: dequantize
    tags: [quick]
    op: dequantize_linear
    matrix: {from: [i32, i8, u8, i16, u16, i4, u4, f8e4m3fn, f8e5m2, f4e2m1], dtype: [f32, f16, bf16], scales: *granularities}
    dtype: $dtype
    inputs: {x: {shape: [3, 20, 32], dtype: $from}, scale: {shape: $scales.shape}}
    attrs: {axis: $scales.axis, block_size: $scales.block}
    rules:
      - when: {impl: onednn, version: "<3.14", dtype: [f16, bf16], scales: tensor}
        xfail: {reason: It reads a single scale as f32, strict: false}

  - name: dequantize-zero-points
    op: dequantize_linear
    matrix: {from: *quantized, dtype: [f32, f16], scales: *granularities}
    dtype: $dtype
    inputs:
      x: {shape: [3, 20, 32], dtype: $from}
      scale: {shape: $scales.shape}
      zero_point: {shape: $scales.shape, dtype: $from}
    attrs: {axis: $scales.axis, block_size: $scales.block}
    rules:
      - when: {impl: onednn, version: "<3.14", dtype: f16, scales: tensor}
        xfail: {reason: It reads a single scale as f32, strict: false}
      - when: {impl: onednn, version: "<3.14", scales: [first, middle, last]}
        xfail: {reason: It uses the first zero point throughout, strict: false}

  - name: quantize-layouts
    op: quantize_linear
    matrix:
      x: &layouts [contiguous, channels_last, strided, view, unaligned, nChw16c]
      y: *layouts
      scale: [[], [19]]
    inputs: {x: {shape: [2, 19, 3, 5], layout: $x}, scale: {shape: $scale}}
    outputs: {y: {layout: $y}}
    attrs: {output_dtype: i8}

  - name: dequantize-layouts
    op: dequantize_linear
    matrix: {x: *layouts, y: *layouts, scale: [[], [19]]}
    inputs: {x: {shape: [2, 19, 3, 5], dtype: u8, layout: $x}, scale: {shape: $scale}}
    outputs: {y: {layout: $y}}

  - name: model-weights
    op: dequantize_linear
    matrix:
      format:
        - {name: int8-rows, x: i8, scale: f32, shape: [64], axis: 0, block: 0}
        - {name: int4-groups, x: u4, scale: f16, shape: [64, 32], axis: 1, block: 128}
        - {name: mxfp8, x: f8e4m3fn, scale: f8e8m0, shape: [64, 128], axis: 1, block: 32}
        - {name: mxfp4, x: f4e2m1, scale: f8e8m0, shape: [64, 128], axis: 1, block: 32}
        - {name: nvfp4, x: f4e2m1, scale: f8e4m3fn, shape: [64, 256], axis: 1, block: 16}
      to: [f32, f16]
    inputs: {x: {shape: [64, 4096], dtype: $format.x}, scale: {shape: $format.shape, dtype: $format.scale}}
    attrs: {axis: $format.axis, block_size: $format.block, output_dtype: $to}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", format: int8-rows, to: f16}
        xfail: {reason: It fails unless y has the type of scale, strict: false}
      - when: {impl: onnxruntime, version: "<1.27", format: int4-groups, to: f32}
        xfail: {reason: It fails unless y has the type of scale, strict: false}
