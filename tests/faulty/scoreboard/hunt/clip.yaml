op: clip
implementations: []
inputs: {x: {shape: [2, 6, 9, 11]}}
attrs: {min: -1, max: 1}
