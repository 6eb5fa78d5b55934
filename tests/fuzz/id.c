// What follows "::" in a result id: parsed, written back, and looked up in a spec.
#include "fuzz.h"

#include "plan/plan.h"
#include "result/id.h"

static const char spec[] = "op: relu\n"
                           "cases:\n"
                           "- inputs: {x: {shape: [2]}}\n"
                           "- name: größe 1\n"
                           "  matrix:\n"
                           "    dtype: [f32, bf16]\n"
                           "    n: {from: 9, to: -9, step: -3}\n"
                           "    size: [{name: 'a,b', in: [2]}, {in: [2, 3]}]\n"
                           "  where: n > 0\n"
                           "  dtype: $dtype\n"
                           "  seed: $n\n"
                           "  inputs: {x: {shape: $size.in}}\n";

// Any text must survive as a case's name, an axis and a value.
static void require_round_trip(const char *text, Arena *arena) {
    Text id = {0};
    IdParts parts;
    id_add_variant(&id, text, &(Param){text, text}, 1);
    require_visible(text_string(&id));
    REQUIRE(!strstr(text_string(&id), "::"));
    REQUIRE(id_parse(text_string(&id), arena, &parts) && parts.param_count == 1);
    REQUIRE(strcmp(parts.name, text) == 0 && strcmp(parts.params->axis, text) == 0 &&
            strcmp(parts.params->label, text) == 0);
    text_free(&id);
}

static void look_up(const char *id, Arena *arena) {
    Diagnostics diagnostics = {0};
    ImplList known_impls = impl_list_builtin(arena);
    PlanRequest request = {.known_impls = &known_impls, .piped_text = spec};
    strings_add(&request.targets, arena, id);
    Plan *plan = plan_load(&request, &diagnostics);
    REQUIRE(plan_size(plan) || diagnostics.raised);
    plan_check(plan, &diagnostics);
    finish_diagnostics(&diagnostics);
    plan_free(plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    const char *text = arena_substring(&arena, (const char *)data, size);
    if (*text)
        require_round_trip(text, &arena);
    look_up(arena_format(&arena, "-::%s", text), &arena);
    arena_free(&arena);
    return 0;
}
