op: relu
inputs: {x: {shape: [$n]}}
cases:
  - matrix: {n: [1], unused: [1]}
  - matrix: {m: [1], nn: []}
  - matrix: {n: {from: 1, to: 4, step: 0}}
  - matrix: {n: {from: 4, to: 1}}
  - matrix: {n: 3}
  - matrix: {n: [1, 2, 1]}
  - matrix: {n: [1, $m]}
  - matrix: {n: [1, many]}
  - matrix: {n: [1, -1]}
  - matrix: {n: {from: -9223372036854775808, to: 9223372036854775807}}
  - matrix: {n: [1, 2]}
    where: n > 2
  - matrix: {n: [1]}
    exclude: [{n: 1}]
  - matrix: {n: [1]}
    exclude: [{size: 1}]
    rules: [{when: {imp: cpu}, skip: slow}]
  - matrix: {n: [1], dtype: [f16]}
    rules: [{when: {dtype: f16}, skip: slow}]
  - matrix: {n: [1], s: [{name: a, size: 1}]}
    seed: $s.sise
  - matrix: {n: [1], s: [{name: a, size: 1}, {name: b}]}
    seed: $s.size
