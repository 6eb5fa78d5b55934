op: varlen_attention
matrix:
  direction: [forward, backward]
  dtype: [f32, f16, bf16]
direction: $direction
dtype: $dtype
cases:
  # Equal scores, so a query takes the mean of the values that it sees. The first sequence has more
  # queries than keys.
  - name: known-answers
    tags: [quick]
    matrix:
      direction: null
      with:
        - {name: all-keys, causal: false, window: null, y: [8, 8, 5, 5]}
        - {name: causal, causal: true, window: null, y: [0, 8, 3, 5]}
        - {name: window, causal: true, window: 2, y: [0, 8, 3, 6.5]}
    direction: forward
    inputs:
      q: {shape: [4, 1, 1], values: [0, 0, 0, 0]}
      k: {shape: [4, 1, 1], values: [1, 2, 3, 4]}
      v: {shape: [4, 1, 1], values: [8, 2, 4, 9]}
      q_offsets: {values: [0, 2, 4]}
      kv_offsets: {values: [0, 1, 4]}
    attrs: {is_causal: $with.causal, window: $with.window}
    expect: {outputs: {y: $with.y}}

  - name: self-attention
    tags: [quick]
    matrix: {causal: [false, true], dtype: [f64, f32, f16, bf16]}
    inputs:
      q: {shape: [70, 4, 16]}
      k: &keys {shape: [70, 2, 16]}
      v: *keys
      q_offsets: {shape: [6]}
      kv_offsets: {same_as: q_offsets}
    attrs: {is_causal: $causal}

  - name: other-keys
    tags: [quick]
    matrix: {queries: [9, 90], causal: [false, true]}
    inputs: &ragged
      q: {shape: [$queries, 4, 16]}
      k: *keys
      v: *keys
      q_offsets: {shape: [6]}
      kv_offsets: {shape: [6]}
    attrs: {is_causal: $causal}

  - name: tails
    matrix: {tokens: [1, 2, 15, 16, 17, 31, 33, 63, 64, 65, 129], dtype: [f32, bf16]}
    inputs:
      q: &tokens {shape: [$(tokens + 3), 2, 16]}
      k: *tokens
      v: *tokens
      q_offsets: {values: [0, 3, $(tokens + 3)]}
      kv_offsets: {shape: [3]}
    attrs: {is_causal: true}

  - name: heads
    matrix: {size: [1, 8, 40, 64, 128], value: [0, 8], group: [1, 3], dtype: [f32, bf16]}
    inputs:
      q: {shape: [20, $(2 * group), $size]}
      k: {shape: [33, 2, $size]}
      v: {shape: [33, 2, $(size + value)]}
      q_offsets: {shape: [4]}
      kv_offsets: {shape: [4]}
    attrs: {is_causal: true}

  - name: windows-scales-and-caps
    matrix: {queries: [40], window: [null, 1, 17], scale: [null, 1], softcap: [0, 5]}
    inputs: *ragged
    attrs: {is_causal: true, window: $window, scale: $scale, softcap: $softcap}

  - name: log-sum-exp
    matrix: {direction: null, queries: [9, 90], causal: [false, true], dtype: [f64, f32, f16, bf16]}
    direction: forward
    inputs: *ragged
    outputs: {lse: {}}
    attrs: {is_causal: $causal}

  - name: networks
    matrix:
      dtype: [bf16]
      net:
        - {name: llama-3-packed, q: [384, 8, 128], kv: [384, 2, 128], causal: true, window: null}
        - {name: mistral-chunk, q: [128, 8, 128], kv: [1024, 2, 128], causal: true, window: 256}
        - {name: qwen-2-vl-vision, q: [256, 16, 80], kv: [256, 16, 80], causal: false, window: null}
    inputs:
      q: {shape: $net.q}
      k: {shape: $net.kv}
      v: {shape: $net.kv}
      q_offsets: {shape: [6]}
      kv_offsets: {shape: [6]}
    attrs: {is_causal: $net.causal, window: $net.window}
