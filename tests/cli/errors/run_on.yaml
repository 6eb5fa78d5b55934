op: relu
dtype: f16
