hunt_sources = files(
  'episode.c',
  'finding.c',
  'hunt.c',
  'ledger.c',
  'origin.c',
  'vary.c',
)
hunt_needs = [shrink_dep]
hunt_dep = declare_dependency(
  link_with: static_library('hunt', hunt_sources, dependencies: hunt_needs),
  dependencies: hunt_needs,
)
