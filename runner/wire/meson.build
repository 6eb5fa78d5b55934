worker_wire_sources = files(
  'channel.c',
  'codec.c',
  'messages.c',
  'payload.c',
)
wire_sources = worker_wire_sources + files('results.c')
wire_needs = [tensor_dep, result_dep]
wire_dep = declare_dependency(
  link_with: static_library('wire', wire_sources, dependencies: wire_needs),
  dependencies: wire_needs,
)
