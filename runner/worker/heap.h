// Poison for the memory that a kernel allocates: bytes of all ones, which are NaN in every float
// type that has one. glibc lays it, but for what realloc.c and hosted.c add.
#pragma once

#include <stdbool.h>

enum { HEAP_POISON = 0xff };

// It is on only while a module's own code runs and is not being timed.
void heap_poison(bool is_on);
bool heap_is_poisoned(void);
