cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('unit')
endif

if cmocka.found() or get_option('fuzzer')
  subdir('fuzz')
endif
subdir('gpu')
