op: attention
matrix:
  direction: [forward, backward]
  dtype: [f32, f16, bf16]
direction: $direction
dtype: $dtype
rules:
  - when: {impl: onnxruntime, dtype: f16}
    precision: {accumulate: f16, intermediates: f16}
  # It adds up dk and dv tile by tile in their own type.
  - when: {impl: torch, direction: backward, dtype: [f16, bf16]}
    precision: {intermediates: own}
cases:
  # Equal scores, so each query takes the mean of the values that it sees.
  - name: known-answers
    tags: [quick]
    matrix:
      direction: null
      align:
        - {name: top_left, is: top_left, y: [2, 3]}
        - {name: bottom_right, is: bottom_right, y: [3, 5]}
    direction: forward
    inputs:
      q: {shape: [1, 1, 2, 1], values: [0, 0]}
      k: {shape: [1, 1, 3, 1], values: [1, 2, 3]}
      v: {shape: [1, 1, 3, 1], values: [2, 4, 9]}
    attrs: {is_causal: true, causal_align: $align.is}
    expect: {outputs: {y: $align.y}}

  - name: key-tails
    tags: [quick]
    matrix: {keys: {from: 1, to: 70}, queries: [1, 7], dtype: [f64, f32, f16, bf16]}
    inputs:
      q: {shape: [1, 2, $queries, 16]}
      k: &keys {shape: [1, 2, $keys, 16]}
      v: *keys

  - name: head-sizes
    matrix: {size: [1, 2, 3, 8, 17, 32, 40, 64, 80, 96, 128, 256], value: [0, 5], causal: [false, true]}
    inputs:
      q: {shape: [1, 2, 9, $size]}
      k: {shape: [1, 2, 11, $size]}
      v: {shape: [1, 2, 11, $(size + value)]}
    attrs: {is_causal: $causal}

  - name: causal
    tags: [quick]
    matrix:
      queries: [1, 2, 15, 16, 33]
      keys: [1, 2, 16, 17, 33, 65]
      align: [top_left, bottom_right]
    inputs: {q: {shape: [1, 2, $queries, 16]}, k: *keys, v: *keys}
    attrs: {is_causal: true, causal_align: $align}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", queries: 1}
        xfail:
          reason: With one query it ignores is_causal
          strict: false

  - name: tiles
    matrix: {queries: [31, 129], keys: [127, 513], causal: [false, true]}
    inputs: {q: {shape: [1, 2, $queries, 16]}, k: *keys, v: *keys}
    attrs: {is_causal: $causal}

  - name: grouped-heads
    tags: [quick]
    matrix: {shared: [1, 2, 3], group: [1, 2, 4], queries: [1, 6], causal: [false, true]}
    inputs:
      q: {shape: [2, $(shared * group), $queries, 8]}
      k: {shape: [2, $shared, 9, 8]}
      v: {shape: [2, $shared, 9, 8]}
    attrs: {is_causal: $causal}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", queries: 1, causal: true}
        xfail:
          reason: With one query it ignores is_causal
          strict: false

  - name: three-axes
    matrix: {shared: [1, 3], group: [1, 2], value: [8, 5], causal: [false, true]}
    inputs:
      q: {shape: [2, 6, $(8 * shared * group)]}
      k: {shape: [2, 9, $(8 * shared)]}
      v: {shape: [2, 9, $(value * shared)]}
    attrs: {q_num_heads: $(shared * group), kv_num_heads: $shared, is_causal: $causal}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", dtype: f16, group: 2}
        xfail:
          reason: In f16 it misplaces the grouped heads of 3 axes, and may read past the end of v
          as: [mismatch, memory]
          strict: false

  - name: masks
    tags: [quick]
    matrix:
      shape: [[19], [1, 19], [6, 19], [4, 6, 19], [2, 1, 1, 19], [2, 1, 6, 19], [1, 4, 6, 19], [2, 4, 6, 19], [6, 12]]
      kind: [{name: added, dtype: null}, {name: boolean, dtype: bool}]
      causal: [false, true]
    inputs: &small
      q: {shape: [2, 4, 6, 8]}
      k: {shape: [2, 2, 19, 8]}
      v: {shape: [2, 2, 19, 8]}
      mask: {shape: $shape, dtype: $kind.dtype}
    attrs: {is_causal: $causal}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", shape: [[19], 1x19, 4x6x19, 2x1x1x19, 1x4x6x19, 2x4x6x19, 6x12]}
        xfail:
          reason: It refuses masks that are short, or broadcast over queries, or differ in a group
          strict: false

  - name: first-tiles-masked
    inputs:
      q: {shape: [1, 1, 4, 16]}
      k: {shape: [1, 1, 1100, 16]}
      v: {shape: [1, 1, 1100, 16]}
      mask: {shape: [4, 1100], dtype: bool}

  - name: large-negative-masks
    matrix: {hidden: [-.inf, -1e4, -6e4]}
    inputs: {<<: *small, mask: {shape: [6, 19], fill: {cycle: [0, 0, $hidden]}}}

  - name: scales-and-caps
    matrix: {scale: [null, 0.0625, 1, 3], softcap: [0, 2, 50], causal: [false, true]}
    inputs: {<<: *small, mask: null}
    attrs: {scale: $scale, softcap: $softcap, is_causal: $causal}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", causal: true, softcap: [2, 50]}
        xfail:
          reason: It caps the scores after the mask
          strict: false

  - name: cache
    tags: [quick]
    matrix: {past: [0, 1, 7, 32], fresh: [1, 5], group: [1, 2], causal: [false, true], direction: null}
    direction: forward
    inputs:
      q: {shape: [2, $(2 * group), $fresh, 8]}
      k: {shape: [2, 2, $fresh, 8]}
      v: {shape: [2, 2, $fresh, 12]}
      past_key: {shape: [2, 2, $past, 8]}
      past_value: {shape: [2, 2, $past, 12]}
    outputs: {present_key: {}, present_value: {}}
    attrs: {is_causal: $causal}

  - name: padded-keys
    matrix: {keys: [1, 5, 16, 33], queries: [1, 3], causal: [false, true]}
    inputs:
      q: {shape: [3, 2, $queries, 8]}
      k: {shape: [3, 2, $keys, 8]}
      v: {shape: [3, 2, $keys, 8]}
      nonpad_kv_seqlen: {shape: [3]}
    attrs: {is_causal: $causal}
    rules:
      - when: {impl: onnxruntime, version: "<1.27"}
        xfail:
          reason: It ignores nonpad_kv_seqlen
          strict: false

  - name: scores
    matrix: {direction: null, mode: [0, 1, 2, 3], softcap: [0, 2], mask: [null, {name: added, shape: [6, 19]}]}
    direction: forward
    inputs: {<<: *small, mask: $mask}
    outputs: {qk_matmul_output: {}}
    attrs: {qk_matmul_output_mode: $mode, softcap: $softcap}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", softcap: 2, mask: added}
        xfail:
          reason: It caps the scores after the mask
          strict: false
      - when: {impl: onnxruntime, version: "<1.27", mode: 1}
        xfail:
          reason: Its mode 1 is masked and not capped, as before onnx 1.22
          strict: false

  - name: log-sum-exp
    tags: [quick]
    matrix: {direction: null, dtype: [f64, f32, f16, bf16], keys: [1, 8, 33, 600], causal: [false, true]}
    direction: forward
    inputs: {q: {shape: [1, 2, 9, 16]}, k: *keys, v: *keys}
    outputs: {lse: {}}
    attrs: {is_causal: $causal}

  - name: layouts
    matrix: {layout: [acbd, transposed, strided, view, unaligned], causal: [false, true]}
    inputs:
      q: {shape: [2, 3, 7, 16], layout: $layout}
      k: {shape: [2, 3, 9, 16], layout: $layout}
      v: {shape: [2, 3, 9, 16], layout: $layout}
    attrs: {is_causal: $causal}

  - name: even-weights
    matrix: {keys: [3, 100, 1000], values: [{name: constant, fill: {constant: 0.7}}, {name: positive, fill: {uniform: [1, 2]}}]}
    inputs:
      q: {shape: [1, 2, 3, 16], fill: {constant: 0}}
      k: *keys
      v: {shape: [1, 2, $keys, 16], fill: $values.fill}

  - name: nan
    matrix:
      direction: null
      in:
        - {name: q, q: &nan [{at: [0, 1, 2, 3], value: .nan}], k: null, v: null}
        - {name: k, q: null, k: *nan, v: null}
        - {name: v, q: null, k: null, v: *nan}
    direction: forward
    inputs:
      q: {shape: [1, 2, 5, 8], set: $in.q}
      k: {shape: [1, 2, 19, 8], set: $in.k}
      v: {shape: [1, 2, 19, 8], set: $in.v}

  - name: empty
    matrix: {dtype: [f32], size: [{batch: 0, queries: 3}, {batch: 2, queries: 0}]}
    inputs:
      q: {shape: [$size.batch, 2, $size.queries, 8]}
      k: {shape: [$size.batch, 2, 5, 8]}
      v: {shape: [$size.batch, 2, 5, 8]}
    rules:
      - when: {impl: onnxruntime, version: "<1.27"}
        xfail:
          reason: It refuses empty tensors
          strict: false

  - name: networks
    matrix:
      dtype: [f32, bf16]
      net:
        - {name: bert-base, q: [1, 12, 128, 64], kv: [1, 12, 128, 64], causal: false}
        - {name: vit-tiny, q: [1, 3, 197, 64], kv: [1, 3, 197, 64], causal: false}
        - {name: llama-3-prefill, q: [1, 8, 96, 128], kv: [1, 2, 96, 128], causal: true}
        - {name: llama-3-decode, q: [1, 8, 1, 128], kv: [1, 2, 1024, 128], causal: false}
        - {name: stable-diffusion-cross, q: [1, 8, 256, 40], kv: [1, 8, 77, 40], causal: false}
    inputs: {q: {shape: $net.q}, k: {shape: $net.kv}, v: {shape: $net.kv}}
    attrs: {is_causal: $net.causal}
