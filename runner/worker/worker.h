// The process in which kernels run. It loads one module and serves its lane until that hangs up.
#pragma once

int worker_main(void);
