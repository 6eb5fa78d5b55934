// The tensors that a kernel only reads: inputs, and the operands of fused steps.
#include "spec/operands.h"

#include "spec/attributes.h"
#include "spec/number.h"
#include "spec/tensors.h"

// The input that a tensor is the same as, or NOT_SHARED and an error.
static int find_twin(Operands *operands, const ParsedOperand *parsed) {
    Reader *reader = operands->reader;
    const Node *name = node_get(parsed->node, "same_as");
    if (!tensor_refuse_keys(reader, parsed->node,
                            "shape dtype values file key fill set vary scratch layout sparse",
                            "cannot go with \"same_as\""))
        return NOT_SHARED;
    int number = operands_find_input(operands, name);
    if (number == NOT_SHARED)
        return NOT_SHARED;
    const ParsedOperand *twin = operands->items[number];
    if (node_get(twin->node, "same_as"))
        REJECT(reader->store, name, "\"same_as\" must name an input that has data of its own");
    else if (twin->port->sparse || (parsed->port && parsed->port->sparse))
        REJECT(reader->store, name, "a sparse tensor cannot share a buffer");
    else
        return number;
    return NOT_SHARED;
}

static void read_vary(Reader *reader, const Node *node, ParsedOperand *parsed) {
    const Node *vary = node_get(node, "vary");
    if (!vary || node_is_word(vary, "false"))
        return;
    if (!operator_has_every_dy(reader->test_case->problem.op) || node_get(node, "sparse") ||
        parsed->operand.role != ROLE_INPUT)
        REJECT(reader->store, vary,
               "\"vary\" is for dense inputs of a formula or a custom operator");
    parsed->recipe.is_example = true;
    parsed->recipe.is_positive = node_is_word(vary, "positive");
}

// What is kept in f32 beside narrower types is in f64 beside that.
static Dtype usual_dtype(const Reader *reader, const ParsedOperand *parsed) {
    const PortDecl *port = parsed->port;
    if (!parsed->operand.fixed_type)
        return reader->dtype;
    bool widens = port->fixed == OPSPEC_F32 && reader->dtype & port->dtypes & OPSPEC_F64;
    return widens ? OPSPEC_F64 : port->fixed;
}

static bool read_own_data(Reader *reader, const Node *node, bool has_shape, ParsedOperand *parsed) {
    Operand *operand = &parsed->operand;
    Tensor *tensor = &operand->tensor;
    const Node *shape = node_get(node, "shape"), *sparse = node_find(node, "sparse");
    bool is_sparse = sparse && node_given(sparse + 1);
    if (!has_shape) {
        tensor->dtype = tensor_dtype(node, usual_dtype(reader, parsed));
        if (shape && !tensor_read_shape(reader, shape, &tensor->shape))
            return false;
    }
    if (is_sparse != (parsed->port && parsed->port->sparse)) {
        if (is_sparse)
            REJECT(reader->store, sparse, "%s cannot be sparse", tensor->name);
        else
            diagnostic_hint(REJECT(reader->store, node, "%s must be sparse", tensor->name),
                            "add sparse: {format: coo, density: 0.1}");
        return false;
    }
    bool has_data =
        is_sparse ? tensor_read_sparse(reader, node, tensor, &parsed->recipe)
                  : tensor_read_data(reader, node, has_shape || shape, tensor, &parsed->recipe);
    read_vary(reader, node, parsed);
    if (node_get(node, "scratch"))
        node_to_flag(node_get(node, "scratch"), &operand->is_scratch);
    return has_data &&
           tensor_read_layout(reader, node_get(node, "layout"), &tensor->shape, &operand->layout);
}

static bool refuse_write(Reader *reader, const ParsedOperand *parsed) {
    return tensor_refuse_keys(reader, parsed->node, "write", "is for outputs");
}

bool read_operand(Operands *operands, ParsedOperand *parsed, bool has_shape) {
    if (!refuse_write(operands->reader, parsed))
        return false;
    if (!node_get(parsed->node, "same_as"))
        return read_own_data(operands->reader, parsed->node, has_shape, parsed);
    int twin = find_twin(operands, parsed);
    if (twin != NOT_SHARED)
        operands_share(operands, parsed, twin);
    return twin != NOT_SHARED;
}

// A buffer belongs to the first input that uses it, even if a later one describes it.
static void read_input(Operands *operands, int number) {
    ParsedOperand *parsed = operands->items[number];
    if (!refuse_write(operands->reader, parsed) || parsed->operand.shares != NOT_SHARED)
        return;
    if (!node_get(parsed->node, "same_as")) {
        read_own_data(operands->reader, parsed->node, false, parsed);
        return;
    }
    int found = find_twin(operands, parsed);
    if (found == NOT_SHARED)
        return;
    ParsedOperand *twin = operands->items[found];
    if (found < number || twin->operand.shares != NOT_SHARED)
        operands_share(operands, parsed, found);
    else if (read_own_data(operands->reader, twin->node, false, parsed))
        operands_share(operands, twin, number);
}

static void add_port(Operands *operands, const PortDecl *port) {
    Reader *reader = operands->reader;
    Problem *problem = &reader->test_case->problem;
    const Node *inputs = reader->keys[KEY_INPUTS], *node = node_get(inputs, port->name);
    int count = 0;
    for (int i = 0; i < node_length(node); i++)
        if (node_given(node_item(node, i)))
            operands_add(operands, ROLE_INPUT, problem->in_count++, port, node_item(node, i),
                         operands_name(operands, "", port, count++));
    if (count)
        return;
    problem->in_count += !port->variadic;
    if (!port->optional) {
        const Node *place = node ? node : inputs ? inputs : reader->keys[KEY_OP];
        diagnostic_hint(REJECT(reader->store, place, "%s needs the input \"%s\"", problem->op->name,
                               port->name),
                        "%s", port->help);
    }
}

void read_inputs(Operands *operands) {
    Reader *reader = operands->reader;
    long errors = store_errors(reader->store);
    for (const PortDecl *port = reader->test_case->problem.op->inputs; port->name; port++)
        add_port(operands, port);
    operands->input_count = operands->count;
    for (int i = 0; i < operands->count; i++)
        read_input(operands, i);
    for (int i = 0; i < operands->count && store_errors(reader->store) == errors; i++)
        operands_check_dtype(operands, operands->items[i]);
}

static void read_step_operand(Operands *operands, const Node *node, const PortDecl *port,
                              int slot) {
    Reader *reader = operands->reader;
    ParsedOperand *parsed = operands_add(operands, ROLE_STEP, slot, NULL, node,
                                         arena_format(reader->arena, "post[%d].b", slot));
    const Tensor *b = &parsed->operand.tensor;
    const Shape *target = &operands->results[0].shape;
    Shape both;
    if (!read_operand(operands, parsed, false))
        return;
    if (!(port->dtypes & b->dtype & ~DTYPES_COMPLEX))
        REJECT(reader->store, node, "%s cannot be %s", b->name, dtype_name(b->dtype));
    if (!reader->test_case->invalid &&
        !(shape_broadcast(&b->shape, target, &both) && shape_equal(&both, target)))
        REJECT(reader->store, node, "the shape %s of %s does not broadcast to the output's %s",
               shape_text(&b->shape).text, b->name, shape_text(target).text);
}

// `scale` may stand beside `op`, as well as in `attrs`.
static const Attr *read_step_attrs(Reader *reader, const Node *node, const Operator *op) {
    const Node *attrs = node_get(node, "attrs"), *scale = node_find(node, "scale");
    if (!node_get(node, "scale"))
        return attrs_read(reader->store, op, attrs, node->position, reader->arena);
    if (node_get(attrs, "scale"))
        REJECT(reader->store, scale, "\"scale\" is given in \"attrs\" too");
    Node beside = {.position = node->position, .kind = NODE_MAP, .items = scale, .count = 1};
    Node merged = node_merge(attrs, &beside, reader->arena);
    return attrs_read(reader->store, op, &merged, node->position, reader->arena);
}

static void read_step(Operands *operands, const Node *node, int slot, Step *step) {
    Reader *reader = operands->reader;
    const Operator *op = step_find(node_get(node, "op")->text);
    const Node *b = node_get(node, "b");
    bool accumulates = op == &accumulate_step, is_binary = !accumulates && op->inputs[1].name;
    *step = (Step){.op = accumulates ? NULL : op, .attrs = read_step_attrs(reader, node, op)};
    operands->accumulates |= accumulates;
    if (is_binary && b)
        read_step_operand(operands, b, &op->inputs[1], slot);
    else if (is_binary)
        REJECT(reader->store, node, "the step %s needs a second operand, \"b\"", op->name);
    else if (b)
        REJECT(reader->store, node_find(node, "b"), "the step %s takes no \"b\"", op->name);
}

void read_steps(Operands *operands) {
    Reader *reader = operands->reader;
    Problem *problem = &reader->test_case->problem;
    const Node *post = reader->keys[KEY_POST];
    if (!post)
        return;
    Step *steps = ARENA_NEW(reader->arena, Step, post->count);
    int count = 0;
    for (int i = 0; i < post->count; i++) {
        if (node_given(&post->items[i])) {
            read_step(operands, &post->items[i], count, &steps[count]);
            count++;
        }
    }
    problem->steps = steps;
    problem->step_count = count;
    if (count && problem->backward)
        REJECT(reader->store, post, "a backward case cannot have \"post\" steps");
    else if (count && (problem->op->formula || problem->op->is_measured))
        diagnostic_hint(REJECT(reader->store, post, "%s cannot have \"post\" steps",
                               problem->op->formula ? "a formula" : problem->op->name),
                        "write them as further lines of a formula");
}
