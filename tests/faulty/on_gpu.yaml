cases:
  - name: neighbour-never-read
    op: spatial_transformer
    tags: [mismatch]
    inputs: {x: {shape: [2, 5, 10, 10]}, theta: {shape: [2, 2, 3]}}
    attrs: {size: [10, 10]}

  - name: reduction-sees-one-block
    op: allclose
    tags: [mismatch]
    dtype: f64
    inputs:
      a: {shape: [1000], fill: {constant: 3}, set: [{at: [256], value: 4}]}
      b: {shape: [1000], fill: {constant: 3}}
    expect: {outputs: {y: false}}

  - name: missing-barrier
    description: On a card the race needs many blocks to show.
    op: identity
    tags: [mismatch]
    inputs: {x: {shape: [200000]}}

  - {name: overrun, op: relu, tags: [memory], inputs: &short {x: {shape: [1000]}}}
  - {name: block-too-large, op: relu, tags: [unexpected_error], inputs: *short}
  - {name: illegal-address, op: relu, tags: [crash], inputs: *short}
  - {name: trap, op: relu, tags: [crash], inputs: *short}
  - {name: host-reads-device-memory, op: relu, tags: [crash], inputs: *short}
