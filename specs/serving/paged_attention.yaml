op: paged_attention
matrix: {dtype: [f32, f16, bf16]}
dtype: $dtype
cases:
  # Equal scores, so a query takes the mean of the values that it sees. A sink of 0 is one more of
  # them, with the value 0. The second sequence is empty.
  - name: known-answers
    tags: [quick]
    matrix:
      with:
        - {name: all-keys, window: null, sinks: null, y: [3, 5, 0]}
        - {name: window, window: 2, sinks: null, y: [3, 6.5, 0]}
        - {name: sink, window: null, sinks: {values: [0]}, y: [2, 3.75, 0]}
    inputs:
      q: {shape: [3, 1, 1], values: [0, 0, 0]}
      k_cache: {shape: [3, 2, 1, 1], values: [1, .nan, .nan, .nan, 2, 3]}
      v_cache: {shape: [3, 2, 1, 1], values: [9, .nan, .nan, .nan, 2, 4]}
      page_table: {values: [[2, 0], [-1, -1]]}
      kv_lengths: {values: [3, 0]}
      q_offsets: {values: [0, 2, 3]}
      sinks: $with.sinks
    attrs: {window: $with.window}
    expect: {outputs: {y: $with.y}}

  - name: decode
    tags: [quick]
    matrix: {page: [1, 16], group: [1, 4]}
    inputs: &decode
      q: {shape: [5, $(2 * group), 16]}
      k_cache: &cache {shape: [30, $page, 2, 16]}
      v_cache: *cache
      page_table: {shape: [5, 7]}
      kv_lengths: {shape: [5]}

  - name: pages-and-groups
    matrix: {page: [2, 3, 8, 32, 48, 256], group: [1, 2, 3, 7, 16]}
    inputs: *decode
    outputs: {lse: {}}

  - name: key-tails
    matrix: {keys: {from: 1, to: 67}, dtype: [f32, bf16]}
    inputs:
      q: {shape: [1, 8, 16]}
      k_cache: &small {shape: [24, 16, 2, 16]}
      v_cache: *small
      page_table: {shape: [1, 5]}
      kv_lengths: {values: [$keys]}

  - name: head-sizes
    matrix: {size: [1, 3, 8, 40, 64, 80, 96, 128, 256], value: [0, 8]}
    inputs:
      q: {shape: [5, 8, $size]}
      k_cache: {shape: [12, 16, 2, $size]}
      v_cache: {shape: [12, 16, 2, $(size + value)]}
      page_table: {shape: [5, 3]}
      kv_lengths: {shape: [5]}

  - name: prefill-beside-decode
    tags: [quick]
    matrix: {queries: [7, 70], dtype: [f64, f32, bf16]}
    inputs: &mixed
      q: {shape: [$queries, 4, 16]}
      k_cache: *small
      v_cache: *small
      page_table: {shape: [5, 6]}
      kv_lengths: {shape: [5]}
      q_offsets: {shape: [6]}
    outputs: {lse: {}}

  - name: windows
    matrix: {queries: [5, 70], window: [1, 2, 15, 16, 17, 33, 1000]}
    inputs: *mixed
    attrs: {window: $window}

  - name: sinks-scales-and-caps
    matrix: {queries: [33], sinks: [null, {name: sinks, shape: [4]}], scale: [null, 1], softcap: [0, 2, 50]}
    inputs: {<<: *mixed, sinks: $sinks}
    outputs: {lse: {}}
    attrs: {scale: $scale, softcap: $softcap}

  - name: eight-bit-caches
    tags: [quick]
    matrix: {cache: [f8e4m3fn, f8e5m2], scale: [null, {name: scaled, shape: []}]}
    inputs:
      q: {shape: [9, 4, 64]}
      k_cache: &bytes {shape: [16, 16, 1, 64], dtype: $cache}
      v_cache: *bytes
      page_table: {shape: [5, 4]}
      kv_lengths: {shape: [5]}
      q_offsets: {shape: [6]}
      k_scale: $scale
      v_scale: $scale

  - name: shared-prefix
    description: The sequences start with the same pages, and the table is padded with -1
    inputs:
      q: {shape: [3, 8, 16]}
      k_cache: *small
      v_cache: *small
      page_table: {values: [[7, 2, 20, 11], [7, 2, 0, -1], [7, 23, -1, -1]]}
      kv_lengths: {shape: [3]}

  # acbd is a cache of [pages, heads, page size, head size].
  - name: layouts-and-index-types
    matrix: {layout: [acbd, strided, view], index: [i32, i64]}
    inputs:
      q: {shape: [5, 8, 16], layout: view}
      k_cache: &laid {shape: [24, 16, 2, 16], layout: $layout}
      v_cache: *laid
      page_table: {shape: [5, 6], dtype: $index, layout: view}
      kv_lengths: {shape: [5], dtype: $index}

  - name: networks
    matrix:
      dtype: [bf16]
      net:
        - {name: llama-3-8b, heads: 32, shared: 8, size: 128, value: 128, window: null, cap: 0, sinks: null}
        - {name: qwen-2-7b, heads: 28, shared: 4, size: 128, value: 128, window: null, cap: 0, sinks: null}
        - {name: gemma-2-9b, heads: 16, shared: 8, size: 256, value: 256, window: 4096, cap: 50, sinks: null}
        - {name: gpt-oss, heads: 64, shared: 8, size: 64, value: 64, window: 128, cap: 0, sinks: {shape: [64]}}
        - {name: deepseek-v3-latent, heads: 128, shared: 1, size: 576, value: 512, window: null, cap: 0, sinks: null}
    inputs:
      q: {shape: [5, $net.heads, $net.size]}
      k_cache: {shape: [320, 16, $net.shared, $net.size]}
      v_cache: {shape: [320, 16, $net.shared, $net.value]}
      page_table: {shape: [5, 272]}
      kv_lengths: {shape: [5]}
      sinks: $net.sinks
    attrs: {window: $net.window, softcap: $net.cap}

  - name: networks-long-context
    description: Llama 3 8B decodes with 32,768 keys in one of its sequences
    matrix: {dtype: [bf16]}
    inputs:
      q: {shape: [5, 32, 128]}
      k_cache: &long {shape: [2100, 16, 8, 128]}
      v_cache: *long
      page_table: {shape: [5, 2048]}
      kv_lengths: {shape: [5]}
