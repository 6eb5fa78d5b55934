#include "judge/judge.h"

typedef struct Panel {
    Sink sink;
    Check *checks;
    int check_count;
} Panel;

static void take_tile(Sink *sink, const Tile *tile) {
    const Panel *panel = (Panel *)sink;
    for (Check *check = panel->checks; check < panel->checks + panel->check_count; check++)
        if (check->output == tile->output && check_needs_reference(check))
            check_tile(check, tile);
}

static void check_alone(Check *check) {
    int64_t scalars = tensor_scalars(check->actual);
    for (int64_t first = 0; first < scalars; first += TILE_SIZE)
        check_tile(check, &(Tile){.first = first, .count = MIN(TILE_SIZE, scalars - first)});
}

Judgement judge(const Problem *problem, const Precision *precision, Check *checks, int check_count,
                double deadline, Arena *arena) {
    bool needs_reference = false;
    for (int i = 0; i < check_count; i++) {
        if (check_needs_reference(&checks[i]))
            needs_reference = true;
        else
            check_alone(&checks[i]);
    }
    Panel panel = {{take_tile}, checks, check_count};
    if (needs_reference && !reference_run(problem, precision, deadline, arena, &panel.sink))
        return (Judgement){JUDGEMENT_TIMED_OUT};
    for (int i = 0; i < check_count; i++)
        if (checks[i].seen != tensor_scalars(checks[i].actual))
            return (Judgement){JUDGEMENT_INCOMPLETE};
    return (Judgement){JUDGEMENT_DONE, panel.sink.longest_sum};
}
