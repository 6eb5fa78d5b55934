op: scaled_matmul
cases:
  - name: known-answer
    tags: [quick]
    inputs:
      a: {values: [[1, 2, 3, 4], [0, -1, 0, 1]]}
      b: {values: [[5, 1], [3, 0], [9, 2], [7, 6]], dtype: u8}
      b_scale: {values: [[0.5, 2], [0.25, 4]]}
      b_zero: {values: [[4, 1], [8, 2]], dtype: u8}
      bias: {values: [10, 20]}
    attrs: {b_block: [2, 1]}
    expect: {outputs: {y: [[9.25, 80], [10.25, 38]]}}

  - name: fp8-per-tensor
    tags: [quick]
    matrix: {b: [f8e4m3fn, f8e5m2], y: [f32, bf16], m: [1, 19]}
    inputs:
      a: {shape: [$m, 80], dtype: f8e4m3fn}
      b: {shape: [80, 48], dtype: $b, layout: transposed}
      a_scale: {shape: [1, 1]}
      b_scale: {shape: [1, 1]}
    outputs: {y: {dtype: $y}}

  - name: per-token
    tags: [quick]
    matrix: {y: [f32, f16, bf16]}
    inputs:
      a: {shape: [19, 80], dtype: f8e4m3fn}
      b: {shape: [80, 48], dtype: f8e4m3fn, layout: transposed}
      a_scale: {shape: [19, 1]}
      b_scale: {shape: [1, 48]}
      bias: {shape: [48], dtype: $y}
    attrs: {a_block: [1, -1], b_block: [-1, 1]}
    outputs: {y: {dtype: $y}}

  - name: tails
    matrix: {m: [1, 9], k: [1, 127, 128, 144, 400], n: [1, 128, 136]}
    inputs:
      a: {shape: [$m, $k], dtype: f8e4m3fn}
      b: {shape: [$k, $n], dtype: f8e4m3fn, layout: transposed}
      a_scale: {shape: [$m, $((k + 127) / 128)]}
      b_scale: {shape: [$((k + 127) / 128), $((n + 127) / 128)]}
    attrs: {a_block: [1, 128], b_block: [128, 128]}

  - name: block-fp8
    tags: [quick]
    matrix: {scales: [contiguous, transposed], y: [f32, bf16]}
    inputs:
      a: {shape: [8, 512], dtype: f8e4m3fn}
      b: {shape: [512, 256], dtype: f8e4m3fn, layout: transposed}
      a_scale: {shape: [8, 4], layout: $scales}
      b_scale: {shape: [4, 2], layout: $scales}
    attrs: {a_block: [1, 128], b_block: [128, 128]}
    outputs: {y: {dtype: $y}}

  - name: int8
    tags: [quick]
    matrix:
      a: [i8, u8]
      rows: [{name: per-tensor, block: -1, count: 1}, {name: per-token, block: 1, count: 13}]
      y: [f32, bf16]
    inputs:
      a: {shape: [13, 259], dtype: $a}
      b: {shape: [259, 19], dtype: i8}
      a_scale: {shape: [$rows.count, 1]}
      a_zero: {shape: [$rows.count, 1], dtype: i32}
      b_scale: {shape: [1, 19]}
      bias: {shape: [19]}
    attrs: {a_block: [$rows.block, -1], b_block: [-1, 1]}
    outputs: {y: {dtype: $y}}
    rules:
      - when: {impl: onednn, isa: [sse41, avx, avx2, avx512_core], a: u8}
        xfail: {reason: Without VNNI pairs of products saturate by design, strict: false}

  - name: groups
    tags: [quick]
    matrix: {dtype: [f32, f16, bf16], b: [u4, i4, i8], k: [256, 272]}
    dtype: $dtype
    inputs:
      a: {shape: [9, $k]}
      b: {shape: [$k, 24], dtype: $b}
      b_scale: {shape: [$((k + 63) / 64), 24]}
      b_zero: {shape: [$((k + 63) / 64), 24], dtype: $b}
    attrs: {b_block: [64, 1]}

  - name: checkpoints
    tags: [quick]
    matrix:
      format: [{name: awq, b: awq, zero: awq}, {name: gptq, b: gptq, zero: gptq_zeros}]
      dtype: [f16, bf16]
      m: [1, 9]
    dtype: $dtype
    inputs:
      a: {shape: [$m, 384]}
      b: {shape: [384, 64], dtype: u4, layout: $format.b}
      b_scale: {shape: [3, 64]}
      b_zero: {shape: [3, 64], dtype: u4, layout: $format.zero}
    attrs: {b_block: [128, 1]}

  # ggml's own kernels also need precision: {operands: i8}.
  - name: ggml
    tags: [quick]
    matrix:
      format: [{name: q4_0, b: i4, layout: q4_0}, {name: q8_0, b: i8, layout: q8_0}]
      m: [1, 9]
      k: [32, 288]
    inputs:
      a: {shape: [$m, $k]}
      b: {shape: [$k, 19], dtype: $format.b, layout: $format.layout}
      b_scale: {shape: [$(k / 32), 19], dtype: f16}
    attrs: {b_block: [32, 1]}

  - name: microscaling
    tags: [quick]
    matrix:
      format:
        - {name: mxfp8, codes: f8e4m3fn, scales: f8e8m0, block: 32, alpha: 1}
        - {name: mxfp4, codes: f4e2m1, scales: f8e8m0, block: 32, alpha: 1}
        - {name: nvfp4, codes: f4e2m1, scales: f8e4m3fn, block: 16, alpha: 0.037}
      scales:
        - {name: plain, a: contiguous, b: contiguous}
        - {name: tiled, a: tiles_128x4, b: tiles_4x128}
      y: [f32, bf16]
    inputs:
      a: {shape: [40, 160], dtype: $format.codes}
      b: {shape: [160, 48], dtype: $format.codes, layout: transposed}
      a_scale: {shape: [40, $(160 / format.block)], dtype: $format.scales, layout: $scales.a}
      b_scale: {shape: [$(160 / format.block), 48], dtype: $format.scales, layout: $scales.b}
    attrs: {a_block: [1, $format.block], b_block: [$format.block, 1], alpha: $format.alpha}
    outputs: {y: {dtype: $y}}

  - name: empty
    matrix: {m: [0, 3], k: [0, 16], n: [0, 5]}
    where: m * k * n == 0
    inputs:
      a: {shape: [$m, $k]}
      b: {shape: [$k, $n], dtype: i8}
      b_scale: {shape: [1, $n]}
      bias: {shape: [$n]}
    attrs: {b_block: [-1, 1]}
    rules:
      - when: {impl: onednn, version: "<3.14", k: 0}
        xfail: {reason: An empty sum leaves y unwritten, strict: false}

  - name: fused
    matrix:
      post:
        - {name: relu, steps: [{op: relu}]}
        - {name: residual, steps: [{op: add, b: {shape: [13, 19]}}]}
    inputs:
      a: {shape: [13, 64]}
      b: {shape: [64, 19], dtype: i8}
      b_scale: {shape: [1, 19]}
    attrs: {b_block: [-1, 1]}
    post: $post.steps

  - name: networks-block-fp8
    matrix:
      size:
        - {name: deepseek-v3-decode, m: 4, k: 7168, n: 2112}
        - {name: qwen3-prefill, m: 512, k: 4096, n: 4096}
    inputs:
      a: {shape: [$size.m, $size.k], dtype: f8e4m3fn}
      b: {shape: [$size.k, $size.n], dtype: f8e4m3fn, layout: transposed}
      a_scale: {shape: [$size.m, $(size.k / 128)], layout: transposed}
      b_scale: {shape: [$(size.k / 128), $((size.n + 127) / 128)], layout: transposed}
    attrs: {a_block: [1, 128], b_block: [128, 128]}

  - name: networks-awq
    matrix:
      size:
        - {name: llama3-down, m: 1, k: 14336, n: 4096}
        - {name: llama3-qkv, m: 16, k: 4096, n: 6144}
    dtype: f16
    inputs:
      a: {shape: [$size.m, $size.k]}
      b: {shape: [$size.k, $size.n], dtype: u4, layout: awq}
      b_scale: {shape: [$(size.k / 128), $size.n]}
      b_zero: {shape: [$(size.k / 128), $size.n], dtype: u4, layout: awq}
    attrs: {b_block: [128, 1]}

  - name: networks-q4_0
    inputs:
      a: {shape: [1, 4096]}
      b: {shape: [4096, 4096], dtype: i4, layout: q4_0}
      b_scale: {shape: [128, 4096], dtype: f16}
    attrs: {b_block: [32, 1]}
