op: resize
dtype: [f32, f16]
direction: bakward
inputs:
  x: {shape: 2x3, dtype: flaot32, layout: channel_last, fill: {uniform: [1]}}
attrs: {mode: lineal, sizes: [1, 2.5], antialias: yes}
expect: {error: {regex: "(a"}}
xfail: {as: [crash]}
rules:
  - {when: {version: newest, device: tpu}, skip: old}
  - {when: {dtype: f61}, dtype: f32}
  - {skip: always}
