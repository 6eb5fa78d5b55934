#include "operator/implementation.h"

const OptionDecl common_options[] = {
    {{"threads", ATTR_INT, "threads for a kernel on the CPU; by default its share of the cores"},
     .process_wide = true},
    {{"deterministic", ATTR_FLAG, "the same bits on every run, or a refusal"}},
    {{0}},
};

const OptionDecl gpu_options[] = {
    {{"gpu", ATTR_INT, "which card to use, counted from 0"}, .process_wide = true},
    {{0}},
};

static const Implementation *const *builtins;

void implementations_register(const Implementation *const *list) {
    builtins = list;
}

ImplList impl_list_builtin(Arena *arena) {
    ImplList list = {0};
    for (const Implementation *const *builtin = builtins; *builtin; builtin++)
        *ARENA_PUSH(arena, list.items, list.count) = *builtin;
    return list;
}

const Implementation *impl_list_find(const ImplList *list, const char *name) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i]->name, name) == 0)
            return list->items[i];
    return NULL;
}

static bool has_kernel(const Implementation *plugin, const Operator *op, const char *suffix) {
    char name[256];
    snprintf(name, sizeof name, "%s%s", operator_kernel_name(op), suffix);
    return strings_have(&plugin->kernels, name);
}

bool implementation_has(const Implementation *implementation, const Operator *op) {
    if (implementation->plugin)
        return implementation->is_opaque || has_kernel(implementation, op, "") ||
               has_kernel(implementation, op, "_backward");
    if (implementation_is_reference(implementation))
        return op->formula || !operator_is_custom(op);
    // A framework runs a formula step by step, as its users would.
    if (op->formula)
        return implementation->is_script;
    return words_have(implementation->operators, op->name);
}

bool implementation_checks(const Implementation *implementation, const Operator *op,
                           bool backward) {
    return implementation->is_script &&
           has_kernel(implementation, op, backward ? "_backward_check" : "_check");
}

bool implementation_makes_inputs(const Implementation *implementation, const Operator *op) {
    return implementation->is_script && has_kernel(implementation, op, "_inputs");
}

static bool uses_any(const Problem *problem, const char *operators) {
    for (int i = 0; i < problem->step_count; i++)
        if (problem->steps[i].op && words_have(operators, problem->steps[i].op->name))
            return true;
    return words_have(operators, problem->op->name);
}

const char *implementation_known_fault(const Implementation *implementation, const Problem *problem,
                                       const FurtherRun *run) {
    for (const KnownFault *known = implementation->known_faults; known && known->run; known++)
        if (run->name && strcmp(known->run, run->name) == 0 && uses_any(problem, known->operators))
            return known->fault;
    return NULL;
}

static const OptionDecl *find_option(const OptionDecl *options, const char *name) {
    for (; options && options->attr.name; options++)
        if (strcmp(options->attr.name, name) == 0)
            return options;
    return NULL;
}

const OptionDecl *implementation_option(const Implementation *implementation, const char *name) {
    const OptionDecl *own = find_option(implementation->options, name);
    if (!own && implementation->device == DEVICE_GPU)
        own = find_option(gpu_options, name);
    return own ? own : find_option(common_options, name);
}

bool implementation_knows_option(const Implementation *implementation, const char *name) {
    return implementation->is_opaque || implementation_option(implementation, name) ||
           strings_have(&implementation->plugin_options, name);
}

const char *device_name(Device device) {
    return device == DEVICE_GPU ? "gpu" : "cpu";
}
