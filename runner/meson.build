# A library a folder, lowest first. Each declares NAME_dep, which brings what lies below it.
subdir('base')
subdir('tensor')
subdir('result')
subdir('operator')
subdir('spec')
subdir('plan')
