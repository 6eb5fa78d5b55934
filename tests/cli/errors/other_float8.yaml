cases:
  - op: relu
    matrix: {dtype: [f32, f8e5m2, int4, float8_e4m3]}
    dtype: $dtype
