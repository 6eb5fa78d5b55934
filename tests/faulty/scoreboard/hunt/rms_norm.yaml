op: rms_norm
implementations: []
inputs: {x: {shape: [8, 96]}, scale: {shape: [96]}}
