op: cache_write
cases:
  - name: known-answer
    tags: [quick]
    inputs:
      cache: {shape: [2, 3, 1, 1], values: [1, 2, 3, 4, 5, 6]}
      x: {shape: [3, 1, 1], values: [7, 8, 9]}
      slots: {values: [4, -1, 0]}
    expect: {outputs: {y: [9, 2, 3, 4, 7, 6]}}

  - name: tails
    tags: [quick]
    matrix: {tokens: [1, 6, 33], size: [1, 7, 64], page: [1, 12, 16]}
    dtype: bf16
    inputs:
      cache: {shape: [9, $page, 2, $size]}
      x: {shape: [$tokens, 2, $size]}
      slots: {shape: [$tokens]}

  - name: types
    matrix: {dtype: [f64, f32, f16, bf16, f8e4m3fn, f8e5m2, i8, u8], index: [i64, i32]}
    dtype: $dtype
    inputs:
      cache: {shape: [5, 16, 2, 24], fill: special}
      x: {shape: [19, 2, 24], fill: special}
      slots: {shape: [19], dtype: $index}

  # acbd is a cache of [pages, heads, page size, head size]. x is often a view of a fused projection.
  - name: layouts
    matrix: {cache: [contiguous, acbd], x: [contiguous, view], write: [overwrite, inplace]}
    dtype: f16
    inputs:
      cache: {shape: [5, 16, 2, 24], layout: $cache}
      x: {shape: [19, 2, 24], layout: $x}
      slots: {shape: [19]}
    outputs: {y: {write: $write}}

  - name: networks
    matrix:
      net: [{name: llama-3-8b, page: 16, heads: 8, size: 128}, {name: deepseek-v3-latent, page: 64, heads: 1, size: 576}]
    dtype: bf16
    inputs:
      cache: {shape: [64, $net.page, $net.heads, $net.size]}
      x: {shape: [512, $net.heads, $net.size]}
      slots: {shape: [512]}
