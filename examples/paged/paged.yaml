op: paged_attention
implementations: []
matrix: {dtype: [f32, f16, bf16]}
dtype: $dtype
inputs:
  q: {shape: [5, 8, 64]}             # sequences, heads, head size
  k_cache: {shape: [40, 16, 2, 64]}  # pages, page size, heads, head size
  v_cache: {shape: [40, 16, 2, 64]}
  page_table: {shape: [5, 9]}
  kv_lengths: {shape: [5]}
