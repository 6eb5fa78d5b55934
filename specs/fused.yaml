# The operators that are formulas. PyTorch and ONNX Runtime run them one step at a time.
implementations: [torch, onnxruntime]
tags: [quick]
matrix:
  dtype: [f32, f16, bf16]
  direction: [forward, backward]
  size:
    - {name: one-token, rows: [1, 257], n: 257}
    - {name: odd, rows: [2, 9, 67], n: 67}
    - {name: long, rows: [4, 4099], n: 4099}
dtype: $dtype
direction: $direction
cases:
  - op: swiglu
    inputs: {gate: {shape: $size.rows}, up: {shape: $size.rows}}

  - op: add_rms_norm
    inputs:
      x: {shape: $size.rows}
      residual: {shape: $size.rows}
      scale: {shape: [$size.n]}

  - name: with-dtotal
    op: add_rms_norm
    where: direction == "backward"
    inputs:
      x: {shape: $size.rows}
      residual: {shape: $size.rows}
      scale: {shape: [$size.n]}
      dtotal: {}
