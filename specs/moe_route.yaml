op: moe_route
cases:
  - name: known-answer
    tags: [quick]
    description: The logarithms of 1, 4, 2 and 1
    inputs: {logits: {values: [[0, 1.38629436, 0.69314718, 0]]}}
    attrs: {k: 2}
    expect: {outputs: {weights: [[0.5, 0.25]], experts: [[1, 2]]}}

  - name: tails
    tags: [quick]
    matrix:
      size:
        - {name: one-token, logits: [1, 8], k: 2}
        - {name: one-choice, logits: [9, 33], k: 1}
        - {name: all-experts, logits: [9, 5], k: 5}
        - {name: odd, logits: [67, 60], k: 4}
      normalize: [false, true]
      dtype: [f32, f16, bf16]
    dtype: $dtype
    inputs: {logits: {shape: $size.logits}}
    attrs: {k: $size.k, normalize: $normalize}

  - name: types
    matrix: {dtype: [f64, bf16], weights: [f32, f16], experts: [i32, i64]}
    dtype: $dtype
    inputs: {logits: {shape: [17, 16]}}
    attrs: {k: 3}
    outputs: {weights: {dtype: $weights}, experts: {dtype: $experts}}

  - name: empty
    inputs: {logits: {shape: [0, 8]}}
    attrs: {k: 2}

  - name: networks
    matrix:
      layer:
        - {name: mixtral, logits: [2048, 8], k: 2, normalize: true}
        - {name: olmoe, logits: [2048, 64], k: 8, normalize: false}
        - {name: qwen3-next, logits: [1024, 512], k: 10, normalize: true}
    dtype: bf16
    inputs: {logits: {shape: $layer.logits}}
    attrs: {k: $layer.k, normalize: $layer.normalize}
    outputs: {weights: {dtype: f32}}
