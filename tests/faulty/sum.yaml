op: sum
cases:
  - name: order-varies-between-runs
    tags: [nondeterministic]
    inputs:
      x: [{shape: [100]}, {shape: [100]}, {shape: [100]}, {shape: [100]}]
    expect: {repeatable: 3}
