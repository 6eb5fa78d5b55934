#include "cli/cli.h"

static void print_ids(Plan *plan) {
    Arena arena = {0};
    for (int64_t number = 0, size = plan_size(plan); number < size; number++) {
        Job job;
        bool is_selected = plan_job(plan, number, &arena, &job);
        for (int i = 0; is_selected && i < job.impl_count; i++)
            puts(job_result_id(&job, job.impls[i], &arena));
        arena_reset(&arena);
    }
    arena_free(&arena);
}

int command_list(Session *session) {
    if (!session_load_plan(session))
        return EXIT_BAD_INPUT;
    bool count_only = session->flags.count_only;
    long long count = (count_only ? plan_count : plan_check)(session->plan, &session->diagnostics);
    if (session->diagnostics.raised)
        return EXIT_BAD_INPUT;
    if (count_only)
        printf("%lld\n", count);
    else
        print_ids(session->plan);
    return EXIT_PASSED;
}
