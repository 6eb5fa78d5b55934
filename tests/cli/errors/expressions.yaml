op: relu
matrix: {n: [0, 1]}
inputs: {x: {shape: [$n]}}
cases:
  - seed: $n + 1
  - seed: $(n +
  - seed: $(4 / n)
  - seed: $(9223372036854775807 + n)
  - seed: ${n}
  - dtype: $(n)
  - name: $n
  - where: n = 1
  - where: 0 < n < 2
  - where: n != nearest
  - where: n < "one"
