# 10^12 combinations, which must be counted and sampled without walking them.
op: relu
implementations: [cpu]
matrix:
  a: &thousand {from: 1, to: 1000}
  b: *thousand
  c: *thousand
  d: *thousand
inputs: {x: {shape: [$(a % 7 + 1), $(b % 7 + 1), $(c % 7 + 1), $(d % 7 + 1)]}}
cases:
  - name: whole
  - {name: sampled, sample: 1000}
