op: transpose
implementations: []
inputs: {x: {shape: [3, 10, 17]}}
attrs: {perm: [0, 2, 1]}
