// From a graph's operations to a plan, and its launch.
#include "ops/backends/cudnn/graph.h"

enum { MOST_CONFIGURATIONS = 32 };

Backend cudnn_described_card;

typedef struct Plan {
    Backend descriptor;
    int64_t workspace;
} Plan;

static void destroy(void *descriptor) {
    cudnnBackendDestroyDescriptor(descriptor);
}

static Backend create(Task *task, cudnnBackendDescriptorType_t type, const Setting *settings) {
    Backend descriptor = NULL;
    (void)CUDNN_TRY(task, cudnnBackendCreateDescriptor, type, &descriptor);
    for (const Setting *each = settings; each && each->count; each++)
        if (each->values)
            (void)CUDNN_TRY(task, cudnnBackendSetAttribute, descriptor, each->name, each->type,
                            each->count, each->values);
    return task_own(task, descriptor, destroy);
}

Backend backend_make(Task *task, cudnnBackendDescriptorType_t type, const Setting *settings) {
    Backend descriptor = create(task, type, settings);
    (void)CUDNN_TRY(task, cudnnBackendFinalize, descriptor);
    return descriptor;
}

// Gives the number of values that were read. Descriptors to read into must have been created.
static int64_t get(Task *task, Backend descriptor, cudnnBackendAttributeName_t name,
                   cudnnBackendAttributeType_t type, int64_t room, void *values) {
    int64_t count = 0;
    (void)CUDNN_TRY(task, cudnnBackendGetAttribute, descriptor, name, type, room, &count, values);
    return task_ok(task) ? MIN(count, room) : 0;
}

// For a setting that is left out where there is nothing to set it to.
static const void *if_made(void **object) {
    return *object ? (const void *)object : NULL;
}

static bool is_permitted(Task *task, Backend engine) {
    cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
    int64_t count = get(task, engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                        LENGTH(notes), notes);
    const opspec_precision *declared = &task->call->precision;
    for (int64_t i = 0; i < count; i++)
        if ((notes[i] == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC && task_is_deterministic(task)) ||
            (notes[i] == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS && declared->operands == 0) ||
            (notes[i] == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION &&
             declared->accumulate == 0))
            return false;
    return task_ok(task);
}

// Whether to try another engine. A failure of the card or the driver would strike that one too.
static bool leaves_hope(cudnnStatus_t status) {
    return status != CUDNN_STATUS_SUCCESS &&
           CUDNN_STATUS_CATEGORY(status) != CUDNN_STATUS_EXECUTION_FAILED;
}

// An engine that the heuristic offers may still refuse here, where it compiles its kernel.
static cudnnStatus_t compile(Task *task, Backend configuration, Plan *plan) {
    plan->descriptor =
        create(task, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
               (Setting[]){SETTING(EXECUTION_PLAN_HANDLE, HANDLE, (void *)&cudnn_handle),
                           SETTING(EXECUTION_PLAN_ENGINE_CONFIG, BACKEND_DESCRIPTOR,
                                   (void *)&configuration),
                           {0}});
    cudnnStatus_t status =
        task_ok(task) ? cudnnBackendFinalize(plan->descriptor) : CUDNN_STATUS_NOT_SUPPORTED;
    if (status == CUDNN_STATUS_SUCCESS)
        get(task, plan->descriptor, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1,
            &plan->workspace);
    return status;
}

static cudnnStatus_t try_configuration(Task *task, Backend configuration, const char *name,
                                       Plan *plan) {
    Backend engine = create(task, CUDNN_BACKEND_ENGINE_DESCRIPTOR, NULL);
    int64_t index = 0;
    get(task, configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
        (void *)&engine);
    get(task, engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1, &index);
    if (!is_permitted(task, engine))
        return CUDNN_STATUS_NOT_SUPPORTED;
    cudnnStatus_t status =
        task_has_card ? compile(task, configuration, plan) : CUDNN_STATUS_SUCCESS;
    if (status == CUDNN_STATUS_SUCCESS)
        task_name(task, arena_format(&task->pass, "%s:engine%lld", name, (long long)index));
    return status;
}

static cudnnStatus_t try_heuristic(Task *task, Backend operations, cudnnBackendHeurMode_t mode,
                                   const char *name, Plan *plan) {
    Backend heuristic = create(
        task, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
        (Setting[]){
            SETTING(ENGINEHEUR_OPERATION_GRAPH, BACKEND_DESCRIPTOR, (void *)&operations),
            SETTING(ENGINEHEUR_DEVICEPROP, BACKEND_DESCRIPTOR, if_made(&cudnn_described_card)),
            SETTING(ENGINEHEUR_MODE, HEUR_MODE, &mode),
            {0}});
    cudnnStatus_t status =
        task_ok(task) ? cudnnBackendFinalize(heuristic) : CUDNN_STATUS_NOT_SUPPORTED;
    if (status != CUDNN_STATUS_SUCCESS)
        return status;
    Backend configurations[MOST_CONFIGURATIONS];
    for (int i = 0; i < MOST_CONFIGURATIONS; i++)
        configurations[i] = create(task, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, NULL);
    int64_t count = get(task, heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                        CUDNN_TYPE_BACKEND_DESCRIPTOR, MOST_CONFIGURATIONS, (void *)configurations);
    status = CUDNN_STATUS_NOT_SUPPORTED;
    for (int64_t i = 0; i < count && leaves_hope(status); i++)
        status = try_configuration(task, configurations[i], name, plan);
    return status;
}

static void make_plan(Graph *graph, const char *name, Plan *plan) {
    Task *task = graph->task;
    if (!task_has_card && !cudnn_described_card) {
        task_name(task, name);
        return;
    }
    Backend operations = backend_make(
        task, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
        (Setting[]){{graph->operation_count, CUDNN_ATTR_OPERATIONGRAPH_OPS,
                     CUDNN_TYPE_BACKEND_DESCRIPTOR, (void *)graph->operations},
                    SETTING(OPERATIONGRAPH_HANDLE, HANDLE, if_made((void *)&cudnn_handle)),
                    {0}});
    cudnnStatus_t status = try_heuristic(task, operations, CUDNN_HEUR_MODE_A, name, plan);
    if (leaves_hope(status))
        status = try_heuristic(task, operations, CUDNN_HEUR_MODE_FALLBACK, name, plan);
    cudnn_check(task, "no permitted engine takes the graph", status);
}

void graph_finish(Graph *graph, const char *name) {
    Task *task = graph->task;
    Plan *plan = task_note(task, sizeof *plan);
    if (!task->is_running)
        make_plan(graph, name, plan);
    void *workspace = task_memory(task, (size_t)plan->workspace);
    if (!task->is_running)
        return;
    Backend pack =
        backend_make(task, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
                     (Setting[]){{graph->id_count, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS,
                                  CUDNN_TYPE_INT64, graph->ids},
                                 {graph->address_count, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS,
                                  CUDNN_TYPE_VOID_PTR, (void *)graph->addresses},
                                 SETTING(VARIANT_PACK_WORKSPACE, VOID_PTR, (void *)&workspace),
                                 {0}});
    CUDNN_RUN(task, cudnnBackendExecute, plan->descriptor, pack);
}
