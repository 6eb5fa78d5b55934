cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('unit')
endif

executable('spec-schema', 'schema/generate.c', dependencies: [spec_dep, ops_dep, cjson])

subdir('fuzz')
subdir('gpu')
