op: merge_attention
matrix: {dtype: [f64, f32, f16, bf16]}
dtype: $dtype
cases:
  - name: known-answers
    tags: [quick]
    inputs:
      y_a: {shape: [4, 1, 1], values: [2, .nan, 5, 1]}
      lse_a: {shape: [4, 1], values: [0, -.inf, 900, -.inf]}
      y_b: {shape: [4, 1, 1], values: [4, 7, 6, 1]}
      lse_b: {shape: [4, 1], values: [0, 3, 0, -.inf]}
    expect: {outputs: {y: [3, 7, 5, 0], lse: [0.6931471805599453, 3, 900, -.inf]}}

  - name: tails
    tags: [quick]
    matrix: {size: [1, 7, 8, 33], queries: [1, 9]}
    inputs: &sides
      y_a: &y {shape: [$queries, 3, $size]}
      lse_a: &lse {shape: [$queries, 3]}
      y_b: *y
      lse_b: *lse

  - name: head-sizes
    matrix: {size: [40, 64, 80, 96, 128, 256, 512], queries: [17]}
    inputs: *sides

  # transposed is an lse of [heads, queries].
  - name: layouts
    matrix: {y: [contiguous, view], lse: [transposed, strided]}
    inputs:
      y_a: &laid {shape: [9, 4, 16], layout: $y}
      lse_a: &laid-lse {shape: [9, 4], layout: $lse}
      y_b: *laid
      lse_b: *laid-lse

  - name: networks
    matrix:
      dtype: [bf16]
      net: [{name: llama-3-8b, heads: 32, size: 128}, {name: deepseek-v3, heads: 128, size: 128}]
    inputs:
      y_a: &real {shape: [64, $net.heads, $net.size]}
      lse_a: &real-lse {shape: [64, $net.heads]}
      y_b: *real
      lse_b: *real-lse
