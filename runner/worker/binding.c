#include "worker/binding.h"

#include "tensor/packing.h"

static void describe(const Operand *operand, opspec_tensor *view) {
    *view = (opspec_tensor){.name = operand->tensor.name,
                            .dtype = operand->tensor.dtype,
                            .write_add = operand->write_add,
                            .dtype_name = dtype_name(operand->tensor.dtype),
                            .packing = packing_name(operand->layout.packing)};
    layout_export(&operand->layout, &operand->tensor.shape, view);
}

static Buffer *add_buffer(Binding *binding, const Operand *operand, Arena *arena) {
    Buffer *buffer = ARENA_NEW(arena, Buffer, 1);
    *buffer = (Buffer){.operand = *operand,
                       .is_written = operand->role == ROLE_OUTPUT || operand->is_scratch,
                       .ends_at_guard = binding->request->ends_at_guard,
                       .poison = binding->request->poison};
    describe(operand, &buffer->view);
    *ARENA_PUSH(arena, binding->buffers, binding->buffer_count) = buffer;
    return buffer;
}

// `data` is NULL for a vector that is still to come over the channel.
static const opspec_tensor *add_vector(Binding *binding, const char *name, Dtype dtype,
                                       int64_t count, void *data, Arena *arena) {
    Operand vector = {.tensor = {name, dtype, {1, {count}}, data}, .shares = NOT_SHARED};
    vector.layout = layout_contiguous(&vector.tensor.shape);
    return &add_buffer(binding, &vector, arena)->view;
}

static int32_t *row_offsets(const Sparse *sparse, int64_t rows, Arena *arena) {
    int32_t *offsets = ARENA_NEW(arena, int32_t, rows + 1);
    for (int64_t entry = 0; entry < sparse->count; entry++)
        offsets[sparse->rows[entry] + 1]++;
    for (int64_t row = 0; row < rows; row++)
        offsets[row + 1] += offsets[row];
    return offsets;
}

static bool is_sorted(const Sparse *sparse) {
    for (int64_t i = 1; i < sparse->count; i++)
        if (sparse->rows[i] < sparse->rows[i - 1] ||
            (sparse->rows[i] == sparse->rows[i - 1] && sparse->columns[i] < sparse->columns[i - 1]))
            return false;
    return true;
}

static opspec_tensor *add_sparse(Binding *binding, const Operand *operand, Arena *arena) {
    const Tensor *tensor = &operand->tensor;
    const Sparse *sparse = tensor->sparse;
    int64_t rows = tensor->shape.sizes[0];
    bool is_csr = sparse->format == OPSPEC_CSR;

    opspec_sparse *parts = ARENA_NEW(arena, opspec_sparse, 1);
    parts->format = sparse->format;
    parts->sorted = is_sorted(sparse);
    parts->rows = add_vector(binding, arena_format(arena, "%s.rows", tensor->name), OPSPEC_I32,
                             is_csr ? rows + 1 : sparse->count,
                             is_csr ? row_offsets(sparse, rows, arena) : sparse->rows, arena);
    parts->columns = add_vector(binding, arena_format(arena, "%s.columns", tensor->name),
                                OPSPEC_I32, sparse->count, sparse->columns, arena);
    parts->values = add_vector(binding, arena_format(arena, "%s.values", tensor->name),
                               tensor->dtype, sparse->count, NULL, arena);

    opspec_tensor *view = ARENA_NEW(arena, opspec_tensor, 1);
    describe(operand, view);
    view->sparse = parts;
    return view;
}

// Shared memory has one layout, which a kernel then cannot choose for either tensor.
static void share(Buffer *buffer, Buffer *owner) {
    buffer->owner = owner->owner ? owner->owner : owner;
    buffer->owner->is_written |= buffer->is_written;
    buffer->operand.layout.any = buffer->owner->operand.layout.any = false;
    buffer->view.any_layout = buffer->owner->view.any_layout = false;
}

static opspec_step *link_steps(const Request *request, Arena *arena) {
    opspec_step *steps = ARENA_NEW(arena, opspec_step, request->step_count);
    for (int i = 0; i < request->step_count; i++)
        steps[i] = (opspec_step){.next = i + 1 < request->step_count ? &steps[i + 1] : NULL,
                                 .op = request->steps[i].op,
                                 .attrs = request->steps[i].attrs};
    return steps;
}

void bind_request(const Request *request, Arena *arena, Binding *binding) {
    opspec_tensor **slots[] = {
        [ROLE_INPUT] = ARENA_NEW(arena, opspec_tensor *, request->in_count),
        [ROLE_DY] = ARENA_NEW(arena, opspec_tensor *, request->dy_count),
        [ROLE_OUTPUT] = ARENA_NEW(arena, opspec_tensor *, request->out_count),
    };
    opspec_step *steps = link_steps(request, arena);
    *binding = (Binding){.call = {.op = request->op,
                                  .backward = request->backward,
                                  .in_count = request->in_count,
                                  .dy_count = request->dy_count,
                                  .out_count = request->out_count,
                                  .in = slots[ROLE_INPUT],
                                  .dy = slots[ROLE_DY],
                                  .out = slots[ROLE_OUTPUT],
                                  .attrs = request->attrs,
                                  .options = request->options,
                                  .post = request->step_count ? steps : NULL,
                                  .invalid = request->invalid,
                                  .precision = request->precision},
                         .request = request};

    Buffer **dense = ARENA_NEW(arena, Buffer *, request->operand_count);
    for (int i = 0; i < request->operand_count; i++) {
        const Operand *operand = &request->operands[i];
        opspec_tensor **slot = operand->role == ROLE_STEP ? &steps[operand->slot].b
                                                          : &slots[operand->role][operand->slot];
        if (operand->tensor.sparse) {
            *slot = add_sparse(binding, operand, arena);
            continue;
        }
        dense[i] = add_buffer(binding, operand, arena);
        *slot = &dense[i]->view;
        if (operand->shares != NOT_SHARED)
            share(dense[i], dense[operand->shares]);
    }
}

const char *binding_adopt_layouts(Binding *binding) {
    for (int i = 0; i < binding->buffer_count; i++) {
        Operand *operand = &binding->buffers[i]->operand;
        if (operand->layout.any &&
            !layout_import(&binding->buffers[i]->view, &operand->tensor.shape, &operand->layout))
            return operand->tensor.name;
    }
    return NULL;
}
