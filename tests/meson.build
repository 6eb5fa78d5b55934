cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('unit')
endif

executable('spec-schema', 'schema/generate.c', dependencies: [spec_dep, ops_dep, cjson])

if cmocka.found() or get_option('fuzzer')
  subdir('fuzz')
endif
subdir('gpu')
