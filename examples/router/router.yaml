# Picks k experts for each token. Any order is right, and so is any choice among equal scores.
op: custom.route
baseline: rules
matrix:
  k: [1, 2, 8]
  scores:
    - {name: distinct, fill: {normal: [0, 1]}}
    - {name: ties, fill: {integers: [0, 3]}}
inputs:
  logits: {shape: [33, 16], fill: $scores.fill}
outputs:
  experts: {shape: [33, $k], dtype: i64}
  weights: {shape: [33, $k]}
attrs: {k: $k}
