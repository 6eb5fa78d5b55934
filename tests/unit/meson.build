# A cmocka program for each <layer>/test_<name>.c, linked with that layer.
unit_tests = {
  'base': [base_dep, ['memfile', 'parallel', 'text']],
  'tensor': [tensor_dep, ['dtype', 'fill', 'layout', 'philox']],
  'judge': [[judge_dep, ops_dep], ['check']],

  'operator': [ops_dep, ['bounds', 'drivers', 'gradients', 'tuned']],

  'spec': [[spec_dep, ops_dep], ['scalars']],
  'plan': [[plan_dep, ops_dep], ['ids', 'operands', 'settings']],

  'reports': [reports_dep, ['console', 'files', 'groups']],
}

foreach layer, entry : unit_tests
  foreach name : entry[1]
    program = executable(layer + '_' + name, layer / 'test_' + name + '.c', dependencies: [entry[0], cmocka])
    test(layer + '/' + name, program, protocol: 'tap', env: ['CMOCKA_MESSAGE_OUTPUT=TAP'], timeout: 300)
  endforeach
endforeach
