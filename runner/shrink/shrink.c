#include "shrink/passes.h"

void shrink(Shrinker *shrinker) {
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = drop_parts(shrinker);
        has_shrunk |= shrink_sizes(shrinker);
    }
    // Plainer values seldom let a shape go further, and zeros can make a smaller one pass.
    simplify_values(shrinker);
}
