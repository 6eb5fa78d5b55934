# What actionlint must know of the runners that examples/ci names.
self-hosted-runner:
  labels: [gpu]
