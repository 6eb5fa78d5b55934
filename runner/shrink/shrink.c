#include "shrink/passes.h"

static void search(Shrinker *shrinker) {
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = drop_parts(shrinker);
        has_shrunk |= shrink_sizes(shrinker);
    }
    // Plainer values seldom let a shape go further, and zeros can make a smaller one pass.
    if (!shrinker->best.is_generated)
        simplify_values(shrinker);
}

// One worker for all tries is far quicker. But some faults show only on a first call, of the
// process or of a shape, and some tries fail only of what earlier ones left behind.
void shrink(Shrinker *shrinker) {
    bool shows_again = !shrinker->should_stop(shrinker) && shrinker_repeat(shrinker);
    if (shows_again && !shrinker->should_stop(shrinker)) {
        search(shrinker);
        shrinker->starts_afresh = true;
        if (shrinker_repeat(shrinker))
            return;
        shrinker_start_over(shrinker);
    }
    shrinker->starts_afresh = true;
    search(shrinker);
}
