// xxHash for large data. On x86-64 this has its calls pick the widest vectors as they run.
#pragma once

#include <xxhash.h>

#ifdef __x86_64__
#include <xxh_x86dispatch.h>
#endif
