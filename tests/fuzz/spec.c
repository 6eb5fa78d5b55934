// A spec, from its bytes to the data of its cases.
#include "fuzz.h"

#include "plan/plan.h"
#include "result/id.h"

enum { MOST_WALKED = 200, MOST_JOBS = 8, MOST_ELEMENTS = 4096 };

static void make_data(const Case *test_case, Arena *arena) {
    for (int i = 0; i < test_case->operand_count; i++) {
        const Operand *operand = &test_case->operands[i];
        Tensor tensor = operand->tensor;
        REQUIRE(shape_is_valid(&tensor.shape));
        if (operand->shares != NOT_SHARED || tensor_count(&tensor) > MOST_ELEMENTS)
            continue;
        Text why = {0};
        if (recipe_make(&test_case->recipes[i], 0, &tensor, arena, &why))
            recipe_override(&test_case->recipes[i], &tensor);
        text_free(&why);
    }
}

static void use_job(const Job *job, Arena *arena) {
    for (int i = 0; i < job->impl_count; i++) {
        const char *id = job_result_id(job, job->impls[i], arena);
        IdParts parts;
        require_visible(id);
        REQUIRE(id_parse(id + strlen("-::"), arena, &parts));
        REQUIRE(strcmp(parts.name, job->test_case.name) == 0);
        REQUIRE(parts.param_count == job->param_count);

        Settings settings =
            case_settings(&job->test_case, &(ImplFacts){job->impls[i], "3.13.4", "avx2"});
        Text why = {0};
        if (settings.expect.error)
            expected_error_matches(settings.expect.error, ERROR_OTHER, "axis 3 is bad", &why);
        text_free(&why);
    }
    make_data(&job->test_case, arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    ImplList known_impls = impl_list_builtin(&arena);
    PlanRequest request = {.known_impls = &known_impls, .most_walked = MOST_WALKED};
    strings_add(&request.targets, &arena, "-");
    offer_as_file(data, size);

    Plan *plan = plan_load(&request, &diagnostics);
    int64_t results = plan_check(plan, &diagnostics);
    if (!diagnostics.raised)
        REQUIRE(plan_count(plan, &diagnostics) == results);
    for (int64_t i = 0; !diagnostics.raised && i < MIN(plan_size(plan), MOST_JOBS); i++) {
        Job job;
        if (plan_job(plan, i, &arena, &job))
            use_job(&job, &arena);
    }
    finish_diagnostics(&diagnostics);
    plan_free(plan);
    arena_free(&arena);
    return 0;
}
