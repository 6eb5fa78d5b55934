// cuDNN runs its fused attention when it recognises the graph, so each operation here, and its
// place, is the one that the library looks for.
#include <math.h>

#include "ops/backends/cudnn/graph.h"

enum { Q, K, V, MASK, FIRST_CACHE_INPUT };
enum { LSE = 4 };
enum { BATCH, HEADS, TOKENS, SIZE };

// Each as [batch, heads, tokens, size].
typedef struct Attention {
    View q, k, v, mask, y, lse;
    double scale;
    bool is_causal, aligns_last;
} Attention;

// `heads` names the attribute that a tensor of three axes needs.
static View by_head(Task *task, View tensor, const char *heads) {
    if (tensor->rank == 3)
        tensor = view_swap(task, view_split(task, tensor, 2, opspec_int(task->call, heads)), 1, 2);
    bool is_aligned = tensor->strides[SIZE] == 1 && tensor->shape[SIZE] % 8 == 0;
    for (int axis = 0; axis < SIZE; axis++)
        is_aligned &= tensor->strides[axis] % 8 == 0;
    task_require(task, tensor->dtype != OPSPEC_F32 && tensor->dtype == task->call->in[Q]->dtype,
                 "cuDNN's attention is all in f16 or all in bf16");
    task_require(task, is_aligned, "cuDNN needs each head of %s dense, in multiples of 8",
                 tensor->name);
    int most = task->call->backward ? 128 : 256;
    task_require(task, tensor->shape[SIZE] <= most, "a head may have at most %d elements", most);
    return tensor;
}

static View query_like(Task *task, View tensor) {
    return by_head(task, tensor, "q_num_heads");
}

static View key_like(Task *task, View tensor) {
    return by_head(task, tensor, "kv_num_heads");
}

static void require_plain_attention(Task *task) {
    opspec_call *call = task->call;
    const opspec_attr *precision = opspec_find(call->attrs, "softmax_precision");
    task_require_valid(task);
    task_require_no_outputs(task, 1, LSE - 1);
    for (int slot = FIRST_CACHE_INPUT; slot < call->in_count; slot++)
        if (call->in[slot])
            task_require(task, false, "cuDNN's attention takes no %s", call->in[slot]->name);
    task_require(task, !(opspec_real(call, "softcap") > 0), "cuDNN's attention has no softcap");
    task_require(task, !precision || dtype_parse(precision->text) == OPSPEC_F32,
                 "cuDNN's softmax is in f32");
    task_require(task, !(call->backward && call->in[MASK]), "there is no gradient of a mask here");
    task_require(task, !(call->backward && task_is_deterministic(task)),
                 "the gradient of q is added up atomically");
}

// The gradient needs the logarithms of the softmax's sums, whether or not the case names them.
static View lse_of(Task *task, View q) {
    const opspec_call *call = task->call;
    if (call->backward)
        return view_scratch(task, OPSPEC_F32, GRAPH_RANK,
                            (int64_t[]){q->shape[0], q->shape[1], q->shape[2], 1});
    View lse = call->out[LSE];
    if (!lse)
        return NULL;
    task_require(task, lse->dtype == OPSPEC_F32, "cuDNN's lse is f32");
    view_require_contiguous(task, lse);
    return view_widen(task, lse, SIZE, GRAPH_RANK);
}

static Attention read_attention(Task *task) {
    opspec_call *call = task->call;
    Attention a = {query_like(task, call->in[Q]), key_like(task, call->in[K]),
                   key_like(task, call->in[V])};
    a.y = query_like(task, view_forward_output(task));
    a.lse = lse_of(task, a.q);
    int64_t queries = a.q->shape[TOKENS], keys = a.k->shape[TOKENS];
    const opspec_attr *scale = opspec_find(call->attrs, "scale");
    a.scale = scale ? scale->reals[0] : 1 / sqrt((double)a.q->shape[SIZE]);
    a.is_causal = opspec_int(call, "is_causal");
    a.aligns_last = a.is_causal && queries != keys &&
                    strcmp(opspec_text(call, "causal_align"), "bottom_right") == 0;
    task_require(task, !a.aligns_last || (queries < keys && !call->in[MASK]),
                 "cuDNN's bottom_right takes no mask, and no more queries than keys");
    task_require(task, !call->backward || queries > 1 || keys > 1,
                 "cuDNN has no gradient for one query and one key");
    if (call->in[MASK]) {
        a.mask = view_widen(task, call->in[MASK], 0, GRAPH_RANK);
        task_require(task,
                     a.mask->dtype == a.q->dtype && a.mask->shape[2] == queries &&
                         a.mask->shape[3] == keys && view_is_contiguous(a.mask),
                     "cuDNN needs a contiguous mask in q's type, for each query and key");
    }
    return a;
}

static Edge transposed(Graph *graph, View tensor) {
    return graph_tensor(graph, view_swap(graph->task, tensor, TOKENS, SIZE));
}

static Edge apply(Graph *graph, cudnnPointwiseMode_t mode, Edge x, Edge b) {
    return graph_pointwise(graph, mode, x, b, NULL);
}

// In f32: `columns` values for each query.
static Edge by_query(Graph *graph, Edge like, int64_t columns) {
    const int64_t *shape = like->shape;
    return graph_virtual(graph, CUDNN_DATA_FLOAT,
                         (int64_t[]){shape[BATCH], shape[HEADS], shape[TOKENS], columns});
}

static Edge scores_of(Graph *graph, Edge left, Edge right) {
    return graph_matmul(graph, left, right, by_query(graph, left, right->shape[3]));
}

static Edge shifted(Graph *graph, cudnnPointwiseMode_t mode, Edge index, int64_t amount) {
    Edge constant = graph_constant(graph, OPSPEC_I32, (double)amount);
    return graph_pointwise(graph, mode, index, constant,
                           graph_virtual(graph, CUDNN_DATA_INT32, index->shape));
}

static Edge hide_later_keys(Graph *graph, const Attention *a, Edge scores) {
    if (!a->is_causal)
        return scores;
    Edge query = graph_index(graph, scores, 2);
    Edge key = graph_index(graph, scores, 3);
    if (a->aligns_last) {
        query = shifted(graph, CUDNN_POINTWISE_ADD, query, scores->shape[3]);
        query = shifted(graph, CUDNN_POINTWISE_SUB, query, scores->shape[2]);
    }
    Edge is_seen = graph_pointwise(graph, CUDNN_POINTWISE_CMP_GE, query, key,
                                   graph_virtual(graph, CUDNN_DATA_BOOLEAN, scores->shape));
    return graph_select(graph, is_seen, scores, graph_constant(graph, OPSPEC_F32, -INFINITY));
}

static Edge softmax(Graph *graph, const Attention *a, Edge scores, cudnnDataType_t type) {
    Edge peak = graph_reduce(graph, CUDNN_REDUCE_TENSOR_MAX, scores, by_query(graph, scores, 1));
    Edge weights =
        apply(graph, CUDNN_POINTWISE_EXP, apply(graph, CUDNN_POINTWISE_SUB, scores, peak), NULL);
    Edge total = graph_reduce(graph, CUDNN_REDUCE_TENSOR_ADD, weights, by_query(graph, scores, 1));
    // The pattern has this branch even where nothing reads it.
    Edge logarithm = apply(graph, CUDNN_POINTWISE_LOG, total, NULL);
    graph_pointwise(graph, CUDNN_POINTWISE_ADD, peak, logarithm, graph_tensor(graph, a->lse));
    return graph_pointwise(graph, CUDNN_POINTWISE_DIV, weights, total,
                           graph_virtual(graph, type, scores->shape));
}

static void attend(Task *task, const Attention *a) {
    Graph *graph = &(Graph){task};
    Edge q = graph_tensor(graph, a->q);
    Edge scores = scores_of(graph, q, transposed(graph, a->k));
    scores = apply(graph, CUDNN_POINTWISE_MUL, scores, graph_constant(graph, OPSPEC_F32, a->scale));
    if (a->mask)
        scores = apply(graph, CUDNN_POINTWISE_ADD, scores, graph_tensor(graph, a->mask));
    Edge weights = softmax(graph, a, hide_later_keys(graph, a, scores), q->type);
    Edge v = graph_tensor(graph, a->v);
    graph_matmul(graph, weights, v, graph_tensor(graph, a->y));
    graph_finish(graph, "attention_forward");
}

// The gradient of k or v: the transposed scores times `right`, summed over heads that share it.
static void gather_by_key(Graph *graph, Edge scores, Edge right, View gradient) {
    Edge left = graph_transpose(graph, scores, right->type);
    Edge result = graph_tensor(graph, key_like(graph->task, gradient));
    if (result->shape[HEADS] == left->shape[HEADS]) {
        graph_matmul(graph, left, right, result);
        return;
    }
    int64_t shape[] = {left->shape[BATCH], left->shape[HEADS], left->shape[TOKENS],
                       right->shape[SIZE]};
    Edge each_head = graph_matmul(graph, left, right, graph_virtual(graph, right->type, shape));
    graph_reduce(graph, CUDNN_REDUCE_TENSOR_ADD, each_head, result);
}

static Edge scratch_like(Graph *graph, Edge like) {
    return graph_tensor(graph, view_scratch(graph->task, OPSPEC_F32, GRAPH_RANK, like->shape));
}

static void attend_backward(Task *task, const Attention *a) {
    const opspec_call *call = task->call;
    Graph *graph = &(Graph){task};
    Edge q = graph_tensor(graph, a->q);
    Edge keys = transposed(graph, a->k);
    Edge dy = graph_tensor(graph, query_like(task, call->dy[0]));
    Edge scale = graph_constant(graph, OPSPEC_F32, a->scale);

    // The factor of 1 stands where dropout would have its own.
    Edge products = apply(graph, CUDNN_POINTWISE_MUL, dy, graph_tensor(graph, a->y));
    Edge sums = graph_reduce(graph, CUDNN_REDUCE_TENSOR_ADD, products, by_query(graph, dy, 1));
    Edge one = graph_constant(graph, OPSPEC_F32, 1);
    sums = graph_pointwise(graph, CUDNN_POINTWISE_MUL, sums, one, scratch_like(graph, sums));

    Edge scores = apply(graph, CUDNN_POINTWISE_MUL, scores_of(graph, q, keys), scale);
    scores = apply(graph, CUDNN_POINTWISE_SUB, scores, graph_tensor(graph, a->lse));
    Edge weights = apply(graph, CUDNN_POINTWISE_EXP, hide_later_keys(graph, a, scores), NULL);
    gather_by_key(graph, weights, dy, call->out[V]);

    Edge dscores =
        apply(graph, CUDNN_POINTWISE_SUB, scores_of(graph, dy, transposed(graph, a->v)), sums);
    dscores = apply(graph, CUDNN_POINTWISE_MUL, apply(graph, CUDNN_POINTWISE_MUL, dscores, weights),
                    scale);
    gather_by_key(graph, dscores, q, call->out[K]);

    Edge k = graph_transpose(graph, keys, CUDNN_DATA_FLOAT);
    Edge wide_dq = graph_matmul(graph, dscores, k, scratch_like(graph, q));
    graph_pointwise(graph, CUDNN_POINTWISE_IDENTITY, wide_dq, NULL,
                    graph_tensor(graph, query_like(task, call->out[Q])));
    graph_finish(graph, "attention_backward");
}

// The gradient reads the forward pass's outputs, so that runs first, as it does in training.
static void attention(Task *task) {
    require_plain_attention(task);
    task_require(task, cudnnGetVersion() >= 91002, "this attention needs cuDNN 9.10.2 or later");
    if (!task_ok(task))
        return;
    Attention a = read_attention(task);
    attend(task, &a);
    if (task->call->backward)
        attend_backward(task, &a);
}

CUDNN_GRAPH_KERNELS(attention, attention(task))
