op: dynamic_quantize
cases:
  - name: known-answer
    tags: [quick]
    inputs: {x: {values: [[63.5, 0.25, 0.75, -1.25, 1], [1, 2, -254, 7, 100]]}}
    attrs: {to: i8}
    expect: {outputs: {y: [[127, 0, 2, -2, 2], [0, 1, -127, 4, 50]], scale: [[0.5], [2]]}}

  - name: types
    tags: [quick]
    matrix:
      dtype: [f32, f16, bf16]
      to: [i8, f8e4m3fn, f8e5m2, i4, f4e2m1]
    dtype: $dtype
    inputs: {x: {shape: [9, 200]}}
    attrs: {to: $to}

  - name: blocks
    tags: [quick]
    matrix: {block: [[-1, -1], [1, 128], [128, 128], [-1, 1]], to: [i8, f8e4m3fn]}
    dtype: bf16
    inputs: {x: {shape: [130, 140]}}
    attrs: {to: $to, block: $block}

  - name: tails
    matrix: {m: [0, 1, 9], k: [0, 1, 7, 127, 128, 129, 400]}
    inputs: {x: {shape: [$m, $k]}}
    attrs: {to: f8e4m3fn, block: [1, 128]}

  - name: layouts
    matrix: {x: [transposed, strided, view, unaligned]}
    inputs: {x: {shape: [9, 67], layout: $x}}
    attrs: {to: i8}

  - name: least-scale
    inputs: {x: {shape: [9, 67]}}
    attrs: {to: f8e4m3fn, min_scale: 4.36e-6}

  - name: networks
    matrix:
      size:
        - {name: llama3-per-token, shape: [512, 14336], block: [1, -1], to: i8}
        - {name: deepseek-v3-groups, shape: [512, 7168], block: [1, 128], to: f8e4m3fn}
    dtype: bf16
    inputs: {x: {shape: $size.shape}}
    attrs: {to: $size.to, block: $size.block}
