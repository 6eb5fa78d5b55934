# Beside the program, where plug-ins are compiled against it.
configure_file(input: 'cuda.h', output: 'cuda.h', copy: true, install_dir: headers_home)
