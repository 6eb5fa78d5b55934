// The cases of a spec that is given as text. They last until the next spec.
#pragma once

#include "../unit.h"

#include <stdlib.h>
#include <unistd.h>

#include "plan/plan.h"

static struct {
    Arena arena;
    ImplList known_impls;
    Plan *plan;
} planned;

static inline int forget_plan(__attribute__((unused)) void **state) {
    plan_free(planned.plan);
    planned.plan = NULL;
    arena_free(&planned.arena);
    return 0;
}

// `option` is an argument of --set, or NULL.
static inline void plan_text(const char *spec, const char *option) {
    forget_plan(NULL);
    FILE *file = tmpfile();
    assert_true(file && fputs(spec, file) >= 0 && fseek(file, 0, SEEK_SET) == 0);
    assert_true(dup2(fileno(file), STDIN_FILENO) >= 0);
    fclose(file);

    planned.known_impls = impl_list_builtin(&planned.arena);
    PlanRequest request = {.known_impls = &planned.known_impls};
    strings_add(&request.targets, &planned.arena, "-");
    strings_add(&request.impls, &planned.arena, "cpu");
    if (option)
        strings_add(&request.options, &planned.arena, option);
    Diagnostics diagnostics = {0};
    planned.plan = plan_load(&request, &diagnostics);
    plan_check(planned.plan, &diagnostics);
    if (diagnostics.raised)
        diagnostics_print(&diagnostics, stderr);
    assert_int_equal(diagnostics.raised, 0);
}

static inline const Case *case_at(int64_t number) {
    Job *job = ARENA_NEW(&planned.arena, Job, 1);
    assert_true(plan_job(planned.plan, number, &planned.arena, job));
    return &job->test_case;
}

static inline const Case *only_case(const char *spec) {
    plan_text(spec, NULL);
    assert_int_equal(plan_size(planned.plan), 1);
    return case_at(0);
}
