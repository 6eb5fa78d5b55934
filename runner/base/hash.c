#include "base/hash.h"

#include <xxhash.h>
#ifdef XXHASH_DISPATCHES
#include <xxh_x86dispatch.h>
#endif

uint64_t hash_bulk(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}
