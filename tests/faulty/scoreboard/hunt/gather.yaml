op: gather
implementations: []
inputs: {x: {shape: [30, 24]}, indices: {shape: [4, 10]}}
