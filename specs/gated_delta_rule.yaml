op: gated_delta_rule
cases:
  - name: known-answer
    tags: [quick]
    description: The state goes from 8 halfway to 2, and then halfway to 1
    inputs:
      q: {values: [[[[1]], [[10]]]]}
      k: {values: [[[[1]], [[1]]]]}
      v: {values: [[[[2]], [[1]]]]}
      g: {values: [[[0], [0]]]}
      beta: {values: [[[0.5], [0.5]]]}
      initial_state: {values: [[[[8]]]]}
    expect: {outputs: {y: [[[[5]], [[30]]]], final_state: [[[[3]]]]}}

  - name: tails
    tags: [quick]
    matrix: {t: [1, 63, 65], normalise: [false, true], dtype: [f32, f16, bf16]}
    dtype: $dtype
    inputs:
      q: {shape: [2, $t, 1, 16]}
      k: {shape: [2, $t, 1, 16]}
      v: {shape: [2, $t, 2, 9]}
      g: {shape: [2, $t, 2], dtype: f32}
      beta: {shape: [2, $t, 2]}
      initial_state: {shape: [2, 2, 16, 9], dtype: f32}
    attrs: {use_qk_l2norm_in_kernel: $normalise}

  - name: one-key
    tags: [quick]
    description: Nothing corrects the errors that the state gathers at right angles to the key
    inputs:
      q: {shape: [8, 128, 8, 3]}
      k: {shape: [8, 128, 8, 3], layout: {strides: [24, 0, 3, 1]}}
      v: {shape: [8, 128, 8, 16]}
      g: {shape: [8, 128, 8]}
      beta: {shape: [8, 128, 8]}

  - name: sequences
    matrix: {dtype: [f64, f32, bf16]}
    dtype: $dtype
    inputs:
      q: {shape: [1, 200, 2, 20]}
      k: {shape: [1, 200, 2, 20]}
      v: {shape: [1, 200, 2, 33]}
      g: {shape: [1, 200, 2]}
      beta: {shape: [1, 200, 2]}
      cu_seqlens: {shape: [6]}
    attrs: {scale: 0.3}

  - name: networks
    matrix:
      layer: [{name: qwen3-next-prefill, b: 1, t: 256}, {name: qwen3-next-decode, b: 4, t: 1}]
    dtype: bf16
    inputs:
      q: {shape: [$layer.b, $layer.t, 16, 128]}
      k: {shape: [$layer.b, $layer.t, 16, 128]}
      v: {shape: [$layer.b, $layer.t, 32, 128]}
      g: {shape: [$layer.b, $layer.t, 32], dtype: f32}
      beta: {shape: [$layer.b, $layer.t, 32]}
      initial_state: {shape: [$layer.b, 32, 128, 128], dtype: f32}
    attrs: {use_qk_l2norm_in_kernel: true}
