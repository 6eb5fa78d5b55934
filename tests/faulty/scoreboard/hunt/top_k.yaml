op: top_k
implementations: []
inputs: {x: {shape: [4, 200]}}
attrs: {k: 5}
