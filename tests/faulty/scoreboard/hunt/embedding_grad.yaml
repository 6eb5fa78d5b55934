op: gather
implementations: []
direction: backward
inputs: {x: {shape: [50, 16]}, indices: {shape: [4, 12]}}
