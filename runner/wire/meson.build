wire_sources = files(
  'cargo.c',
  'channel.c',
  'codec.c',
  'messages.c',
  'results.c',
)
wire_needs = [tensor_dep, result_dep]
wire_dep = declare_dependency(
  link_with: static_library('wire', wire_sources, dependencies: wire_needs),
  dependencies: wire_needs,
)
