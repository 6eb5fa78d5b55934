op: moe
inputs:
  x: {shape: [$size.t, $size.d]}
  w_gate: {shape: [$size.e, $size.d, $size.f]}
  w_up: {shape: [$size.e, $size.d, $size.f]}
  w_down: {shape: [$size.e, $size.f, $size.d]}
  weights: {shape: [$size.t, $size.k], dtype: $weights}
  experts: {shape: [$size.t, $size.k]}
dtype: $dtype
cases:
  - name: tails
    tags: [quick]
    matrix:
      size:
        - {name: one-token, t: 1, d: 33, f: 17, e: 8, k: 2}
        - {name: all-experts, t: 5, d: 16, f: 24, e: 3, k: 3}
        - {name: odd, t: 37, d: 40, f: 67, e: 6, k: 2}
      dtype: [f32, f16, bf16]
      weights: [f32]

  - name: types
    matrix:
      size: [{name: small, t: 19, d: 24, f: 40, e: 5, k: 3}]
      dtype: [f64, f16, bf16]
      weights: [f64, f32, f16, bf16]
      direction: [forward, backward]
    where: weights == dtype or (weights == "f32" and dtype != "f64")
    direction: $direction

  - name: empty
    matrix:
      size: [{name: no-tokens, t: 0, d: 8, f: 8, e: 4, k: 2}]
      dtype: [f32]
      weights: [f32]

  - name: networks
    matrix:
      size:
        - {name: granite-1b, t: 64, d: 1024, f: 512, e: 32, k: 8}
        - {name: qwen3-30b-16-experts, t: 4, d: 2048, f: 768, e: 16, k: 8}
      dtype: [bf16]
      weights: [f32]
