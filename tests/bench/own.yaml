# The cost of measuring allowances. With written fills, a plug-in gets three data sets.
# `twice` computes the same formula in f64 two times, and judges nothing.
matrix:
  dtype: [f32, bf16]
  judge:
    - {name: measured, baseline: reference, expect: null}
    - {name: twice, baseline: none, expect: {repeatable: 2}}
dtype: $dtype
finite: true
baseline: $judge.baseline
expect: $judge.expect
cases:
  - name: add-norm
    op: add_rms_norm
    inputs:
      x: {shape: [1024, 4096], fill: &normal {normal: [0, 1]}}
      residual: {shape: [1024, 4096], fill: *normal}
      scale: {shape: [4096], fill: *normal}

  - name: capped-softmax
    op: custom.capped_softmax
    inputs:
      x: {shape: [1024, 4096], fill: *normal}
    formula:
      y: softmax(30 * tanh(x / 30))
