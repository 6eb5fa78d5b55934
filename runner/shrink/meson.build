shrink_sources = files(
  'attempt.c',
  'crop.c',
  'drop.c',
  'edit.c',
  'repro.c',
  'shrink.c',
  'sizes.c',
  'spell.c',
  'values.c',
  'write.c',
)
shrink_needs = [lane_dep]
shrink_dep = declare_dependency(
  link_with: static_library('shrink', shrink_sources, dependencies: shrink_needs),
  dependencies: shrink_needs,
)
