op: relu
expect: {error: {regex: "axis \d+"}}
