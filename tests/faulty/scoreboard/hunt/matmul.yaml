op: matmul
implementations: []
inputs: {a: {shape: [20, 96]}, b: {shape: [96, 64]}}
