hunt_sources = files(
  'hunt.c',
  'origin.c',
  'sequence.c',
  'shared.c',
  'ties.c',
  'triage.c',
  'vary.c',
)
hunt_needs = [shrink_dep]
hunt_dep = declare_dependency(
  link_with: static_library('hunt', hunt_sources, dependencies: hunt_needs),
  dependencies: hunt_needs,
)
