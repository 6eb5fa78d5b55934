op: selective_scan
cases:
  - name: known-answer
    tags: [quick]
    description: With A = 0 the state is a running sum
    inputs:
      u: {values: [[[1, 2]]]}
      delta: {values: [[[3, 0.5]]]}
      A: {values: [[0]]}
      B: {values: [[[2, 4]]]}
      C: {values: [[[1, 10]]]}
      D: {values: [100]}
      initial_state: {values: [[[1]]]}
    expect: {outputs: {y: [[[107, 310]]], final_state: [[[11]]]}}

  - name: tails
    tags: [quick]
    matrix: {l: [1, 31, 131], softplus: [false, true], dtype: [f32, f16, bf16]}
    dtype: $dtype
    inputs:
      u: {shape: [2, 5, $l]}
      delta: {shape: [2, 5, $l]}
      A: {shape: [5, 7], dtype: f32}
      B: {shape: [2, 7, $l]}
      C: {shape: [2, 7, $l]}
      D: {shape: [5], dtype: f32}
      z: {shape: [2, 5, $l]}
      delta_bias: {shape: [5], dtype: f32}
      initial_state: {shape: [2, 5, 7], dtype: f32}
    attrs: {delta_softplus: $softplus}

  - name: shapes
    matrix:
      b: [[6, 4], [2, 4, 33], [2, 3, 4, 33]]
      c: [[6, 4], [2, 2, 4, 33]]
      dtype: [f64, f32]
    dtype: $dtype
    inputs:
      u: {shape: [2, 6, 33]}
      delta: {shape: [2, 6, 33]}
      A: {shape: [6, 4]}
      B: {shape: $b}
      C: {shape: $c}

  - name: networks
    matrix:
      layer:
        - {name: mamba-130m-prefill, b: 1, dim: 1536, l: 512}
        - {name: mamba-2.8b-decode, b: 4, dim: 5120, l: 1}
    dtype: bf16
    inputs:
      u: {shape: [$layer.b, $layer.dim, $layer.l]}
      delta: {shape: [$layer.b, $layer.dim, $layer.l]}
      A: {shape: [$layer.dim, 16], dtype: f32}
      B: {shape: [$layer.b, 16, $layer.l]}
      C: {shape: [$layer.b, 16, $layer.l]}
      D: {shape: [$layer.dim], dtype: f32}
      z: {shape: [$layer.b, $layer.dim, $layer.l]}
      delta_bias: {shape: [$layer.dim], dtype: f32}
      initial_state: {shape: [$layer.b, $layer.dim, 16], dtype: f32}
    attrs: {delta_softplus: true}
