op: concat
inputs: {x: [{shape: [2]}, {same_as: x[0]}]}
