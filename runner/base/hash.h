#pragma once

#include <stddef.h>
#include <stdint.h>

// XXH3, for large data: with the widest vectors that the library and the processor have.
uint64_t hash_bulk(const void *data, size_t size, uint64_t seed);
