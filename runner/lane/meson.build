lane_sources = files(
  'admit.c',
  'bench.c',
  'bout.c',
  'budget.c',
  'crew.c',
  'dump.c',
  'entry.c',
  'explain.c',
  'hashes.c',
  'inputs.c',
  'lane.c',
  'local.c',
  'memory.c',
  'probe.c',
  'referee.c',
  'remote.c',
  'shortage.c',
  'signature.c',
  'trial.c',
  'turns.c',
  'verdict.c',
  'widen.c',
)
lane_needs = [judge_dep, plan_dep, wire_dep]
lane_dep = declare_dependency(
  link_with: static_library('lane', lane_sources, dependencies: lane_needs),
  dependencies: lane_needs,
)
