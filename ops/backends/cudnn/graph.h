// cuDNN's graph API, which alone has layer norm and attention. Every tensor has four axes.
//
// The descriptors and the plan are made while preparing. A run goes through the same calls, which
// then only collect the tensors' addresses.
#pragma once

#include "ops/backends/cudnn/library.h"

enum { GRAPH_RANK = 4 };

// The kernels of both directions. A graph cannot add to its outputs.
#define CUDNN_GRAPH_KERNELS(op, body)                                                              \
    NVIDIA_KERNEL(op, OPSPEC_F32 | OPSPEC_F16 | OPSPEC_BF16, OPSPEC_MIXED_TYPES) {                 \
        body;                                                                                      \
    }                                                                                              \
    NVIDIA_KERNEL(op##_backward, OPSPEC_F32 | OPSPEC_F16 | OPSPEC_BF16, OPSPEC_MIXED_TYPES) {      \
        body;                                                                                      \
    }

typedef cudnnBackendDescriptor_t Backend;

typedef struct GraphTensor {
    Backend descriptor;
    cudnnDataType_t type;
    int64_t shape[GRAPH_RANK], strides[GRAPH_RANK];
    const struct GraphTensor *offsets; // if it is ragged
} GraphTensor;

typedef const GraphTensor *Edge;

// Starts as {task}.
typedef struct Graph {
    Task *task;
    Backend *operations;
    int64_t *ids; // of the tensors that have memory
    void **addresses;
    int operation_count, id_count, address_count, tensor_count;
} Graph;

// One attribute of a descriptor; it is left unset if `values` is NULL. A list ends with {0}.
typedef struct Setting {
    int64_t count;
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    const void *values;
} Setting;

#define SETTING(name, type, value)                                                                 \
    { 1, CUDNN_ATTR_##name, CUDNN_TYPE_##type, value }
#define SETTING_EDGE(name, edge) SETTING(name, BACKEND_DESCRIPTOR, graph_descriptor_of(edge))

static inline const Backend *graph_descriptor_of(Edge edge) {
    return edge ? &edge->descriptor : NULL;
}

// --- Descriptors and plans, which the task owns (engine.c) ---

// With no handle, engines are still sought for this card if it is set, but never compiled.
extern Backend cudnn_described_card;

// One that is finalised, unless the task was refused.
Backend backend_make(Task *task, cudnnBackendDescriptorType_t type, const Setting *settings);

// Plans the graph while preparing, and launches it in a run. `name` is for the result's `kernel`.
void graph_finish(Graph *graph, const char *name);

// --- Tensors and operations (graph.c) ---

// NULL for no tensor.
Edge graph_tensor(Graph *graph, View tensor);

// Each sample starts at the element that `offsets`, an i32 of [batch + 1, 1, 1, 1], gives for it.
// Without those it is as graph_tensor().
Edge graph_ragged(Graph *graph, View tensor, View offsets);

// An f32 or i32 that is passed by value.
Edge graph_constant(Graph *graph, Dtype dtype, double value);

// A tensor between two operations, which needs no memory.
Edge graph_virtual(Graph *graph, cudnnDataType_t type, const int64_t *shape);

void graph_add(Graph *graph, cudnnBackendDescriptorType_t type, const Setting *settings);

// Each gives `y`. That may be NULL for a pointwise one, which then makes an f32 shaped as x.
Edge graph_pointwise(Graph *graph, cudnnPointwiseMode_t mode, Edge x, Edge b, Edge y);
Edge graph_reduce(Graph *graph, cudnnReduceTensorOp_t op, Edge x, Edge y);

// How many rows, columns and terms of a product count in each sample; NULL for all.
typedef struct Extents {
    Edge rows, columns, depth;
} Extents;

Edge graph_matmul(Graph *graph, Edge a, Edge b, Extents extents, Edge y);

// A cache of [pages, heads, page size, size], seen as [batch, heads, keys, size] or transposed.
Edge graph_paged(Graph *graph, Edge cache, Edge table, Edge lengths, bool is_transposed);

// Each element's index along an axis of x, as i32.
Edge graph_index(Graph *graph, Edge x, int64_t axis);

// x where `holds`, and else `otherwise`.
Edge graph_select(Graph *graph, Edge holds, Edge x, Edge otherwise);

// With the last two axes swapped, in another type.
Edge graph_transpose(Graph *graph, Edge x, cudnnDataType_t type);
