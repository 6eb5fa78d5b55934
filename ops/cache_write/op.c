#include "operator/infer.h"
#include "ops/cache_write/cache_write.h"

static bool infer(Inference *call) {
    const Tensor *cache = call->in[CACHE], *x = call->in[X];
    if (!infer_rank(call, cache, 4) || !infer_rank(call, x, 3))
        return false;
    if (tensor_count(cache) == 0)
        return infer_invalid(call, "cache", "cache is empty");
    if (x->dtype != cache->dtype)
        return infer_invalid(call, "x", "cache is %s, so x cannot be %s", dtype_name(cache->dtype),
                             dtype_name(x->dtype));
    const int64_t *sizes = cache->shape.sizes, tokens = x->shape.sizes[0];
    return infer_shape(call, x, (Shape){3, {tokens, sizes[2], sizes[3]}}) &&
           infer_shape(call, call->in[SLOTS], (Shape){1, {tokens}}) &&
           infer_output(call, &cache->shape);
}

static const PortDecl inputs[] = {
    {"cache", "[pages, page size, heads, head size]", DTYPES_REAL},
    {"x", "[tokens, heads, head size], in the cache's type", DTYPES_REAL},
    {"slots", "[tokens], page * page size + place for each, and none twice; or -1 to skip it",
     OPSPEC_I64 | OPSPEC_I32, OPSPEC_I64},
    {0},
};

static const Operator cache_write = {
    .name = "cache_write",
    .summary = "Puts tokens' keys or values into their slots of a paged cache",
    .inputs = inputs,
    .outputs = (const PortDecl[]){{"y", "cache with the tokens", DTYPES_REAL}, {0}},
    .example = "inputs:\n  cache: {shape: [8, 16, 2, 64]}\n  x: {shape: [21, 2, 64]}\n"
               "  slots: {shape: [21]}\n",
    .moves_data = true,
    .infer = infer,
    .expose = cache_write_expose,
    .row_kinds = cache_write_row_kinds,
    .refuse_data = cache_write_refuse,
    .scratch = cache_write_scratch,
    .forward = cache_write_forward,
};

const Family cache_write_family = {&cache_write, 1};
