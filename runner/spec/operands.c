#include "spec/operands.h"

#include "formula/formula.h"
#include "spec/custom.h"
#include "spec/formulas.h"
#include "spec/names.h"
#include "tensor/packing.h"

ParsedOperand *operands_add(Operands *operands, Role role, int slot, const PortDecl *port,
                            const Node *node, const char *name) {
    Arena *arena = operands->reader->arena;
    ParsedOperand *parsed = ARENA_NEW(arena, ParsedOperand, 1);
    parsed->operand.tensor.name = name;
    parsed->operand.role = role;
    parsed->operand.slot = slot;
    parsed->operand.shares = NOT_SHARED;
    parsed->operand.fixed_type = port && port->fixed;
    parsed->port = port;
    parsed->node = node;
    *ARENA_PUSH(arena, operands->items, operands->count) = parsed;
    return parsed;
}

const char *operands_name(Operands *operands, const char *prefix, const PortDecl *port, int item) {
    Arena *arena = operands->reader->arena;
    if (port->variadic)
        return arena_format(arena, "%s%s[%d]", prefix, port->name, item);
    return prefix[0] ? arena_format(arena, "%s%s", prefix, port->name) : port->name;
}

int operands_find_input(Operands *operands, const Node *name) {
    Reader *reader = operands->reader;
    for (int i = (int)operands->by_name.count; i < operands->input_count; i++) {
        int *number = arena_copy(reader->arena, &i, sizeof i);
        *table_place_text(&operands->by_name, reader->arena,
                          operands->items[i]->operand.tensor.name) = number;
    }
    const int *found = table_find_text(&operands->by_name, name->text);
    if (found)
        return *found;
    Suggestion suggestion = {.given = name->text};
    for (int i = 0; i < operands->input_count; i++)
        suggest(&suggestion, operands->items[i]->operand.tensor.name);
    diagnostic_suggest(
        REJECT(reader->store, name, "the case has no input %s", node_quote(name).text),
        &suggestion);
    return NOT_SHARED;
}

void operands_share(Operands *operands, ParsedOperand *parsed, int owner) {
    const Operand *source = &operands->items[owner]->operand;
    parsed->operand.shares = source->shares == NOT_SHARED ? owner : source->shares;
    parsed->operand.tensor.dtype = source->tensor.dtype;
    parsed->operand.tensor.shape = source->tensor.shape;
    parsed->operand.layout = source->layout;
}

// No reference turns complex inputs into real results, or the reverse.
static void check_field(Operands *operands, const ParsedOperand *parsed) {
    Reader *reader = operands->reader;
    const Tensor *tensor = &parsed->operand.tensor, *first = &operands->items[0]->operand.tensor;
    const Node *dtype = node_get(parsed->node, "dtype");
    if (dtype && parsed->operand.role != ROLE_INPUT && !reader->test_case->invalid &&
        parsed->port->dtypes & DTYPES_COMPLEX &&
        dtype_info(tensor->dtype)->parts != dtype_info(first->dtype)->parts)
        REJECT(reader->store, dtype, "%s is %s and %s is %s, but complex and real types do not mix",
               first->name, dtype_name(first->dtype), tensor->name, dtype_name(tensor->dtype));
}

void operands_check_dtype(Operands *operands, const ParsedOperand *parsed) {
    Reader *reader = operands->reader;
    const Tensor *tensor = &parsed->operand.tensor;
    if (!operator_has_every_dy(reader->test_case->problem.op))
        check_field(operands, parsed);
    if (reader->test_case->invalid || parsed->port->dtypes & tensor->dtype)
        return;
    Text why = {0};
    text_format(&why, "%s: %s cannot be %s; it takes", reader->test_case->problem.op->name,
                tensor->name, dtype_name(tensor->dtype));
    for (int i = 0; i < dtype_count; i++)
        if (parsed->port->dtypes & dtype_table[i].dtype)
            text_format(&why, " %s", dtype_table[i].name);
    reader->test_case->invalid = text_finish(&why, reader->arena);
    const Node *dtype = node_get(parsed->node, "dtype");
    reader->culprit = dtype ? dtype : reader->keys[KEY_DTYPE];
}

void operands_check_names(Reader *reader, CaseKey key) {
    const Problem *problem = &reader->test_case->problem;
    const Node *map = reader->keys[key];
    for (int i = 0; i < node_entries(map); i++) {
        const Node *name = node_key(map, i), *value = node_given(name + 1);
        if (!value)
            continue;
        PortName found =
            port_named(reader->store, problem->op, case_keys[key].form->names, name, NULL);
        if (found.is_backward && !problem->backward && !serves_both_directions(reader, key))
            diagnostic_hint(REJECT(reader->store, name, "a forward case has no %s", name->text),
                            "add direction: backward");
        if (found.port && !found.port->variadic && value->kind == NODE_LIST)
            REJECT(reader->store, value, "%s is one tensor, not a list", name->text);
    }
}

// Points `*list` to the tensors of one role, by slot.
static void list_tensors(Reader *reader, Role role, Tensor ***list, int count) {
    Case *test_case = reader->test_case;
    *list = ARENA_NEW(reader->arena, Tensor *, count);
    for (int i = 0; i < test_case->operand_count; i++)
        if (test_case->operands[i].role == role)
            (*list)[test_case->operands[i].slot] = &test_case->operands[i].tensor;
}

// Slightly longer blocks have as many scales, so the shape of those does not tell.
static bool blocks_agree(const Problem *problem, const Operand *operand, Arena *arena, Text *why) {
    const Tensor *tensor = &operand->tensor;
    const Attr *block = opspec_find(problem->attrs, arena_format(arena, "%s_block", tensor->name));
    int64_t rows = packing_block_rows(operand->layout.packing);
    if (!rows || operator_is_custom(problem->op) || !block || !block->count ||
        block->ints[0] == rows || tensor->shape.sizes[0] <= rows)
        return true;
    text_format(why, "its blocks have %d rows, so %s must be [%d, 1]", (int)rows, block->name,
                (int)rows);
    return false;
}

static void check_packing(Operands *operands, int index) {
    Reader *reader = operands->reader;
    const Case *test_case = reader->test_case;
    const Operand *operand = &test_case->operands[index];
    const Node *node = operands->items[index]->node, *layout = node_get(node, "layout");
    const Tensor *scales =
        packing_find_scales(test_case->operands, test_case->operand_count, index);
    Text why = {0};
    if (operand->role != ROLE_INPUT || operand->shares != NOT_SHARED)
        text_add(&why, "a packed layout is for an input with memory of its own");
    else if (packing_fits(operand->layout.packing, &operand->tensor, scales, &why) &&
             blocks_agree(&test_case->problem, operand, reader->arena, &why))
        return;
    diagnostic_hint(REJECT(reader->store,
                           layout ? layout
                           : node ? node
                                  : reader->keys[KEY_OP],
                           "%s cannot be packed as %s", operand->tensor.name,
                           packing_name(operand->layout.packing)),
                    "%s", text_string(&why));
    text_free(&why);
}

static void finish(Operands *operands) {
    Reader *reader = operands->reader;
    Case *test_case = reader->test_case;
    Problem *problem = &test_case->problem;
    bool *write_add = ARENA_NEW(reader->arena, bool, problem->out_count);
    test_case->operand_count = operands->count;
    test_case->operands = ARENA_NEW(reader->arena, Operand, operands->count);
    test_case->recipes = ARENA_NEW(reader->arena, Recipe, operands->count);
    for (int i = 0; i < operands->count; i++) {
        Operand *operand = &test_case->operands[i];
        *operand = operands->items[i]->operand;
        test_case->recipes[i] = operands->items[i]->recipe;
        if (operand->role == ROLE_OUTPUT)
            write_add[operand->slot] = operand->write_add;
        if (operand->role == ROLE_STEP)
            ((Step *)problem->steps)[operand->slot].b = &operand->tensor;
    }
    for (int i = 0; i < operands->count; i++)
        if (test_case->operands[i].layout.packing)
            check_packing(operands, i);
    problem->write_add = write_add;
    list_tensors(reader, ROLE_INPUT, &problem->in, problem->in_count);
    list_tensors(reader, ROLE_DY, &problem->dy, problem->dy_count);
    list_tensors(reader, ROLE_OUTPUT, &problem->out, problem->out_count);
    for (int i = 0; i < operands->count; i++) {
        if (!test_case->operands[i].is_unwanted)
            continue;
        if (!problem->all_out)
            list_tensors(reader, ROLE_OUTPUT, &problem->all_out, problem->out_count);
        problem->out[test_case->operands[i].slot] = NULL;
    }
}

static const Node *find_culprit(const Operands *operands, const char *name) {
    const Reader *reader = operands->reader;
    for (int i = 0; i < operands->input_count; i++)
        if (strcmp(operands->items[i]->operand.tensor.name, name) == 0)
            return operands->items[i]->node;
    const Node *attr = node_get(reader->keys[KEY_ATTRS], name);
    const Node *port = node_get(reader->keys[KEY_INPUTS], name);
    return attr ? attr : port ? port : node_find(reader->keys[KEY_OUTPUTS], name);
}

static void take_refusal(Operands *operands, const Inference *call) {
    Reader *reader = operands->reader;
    bool is_own = operator_is_custom(call->op);
    reader->test_case->invalid = arena_format(reader->arena, "%s%s%s", is_own ? "" : call->op->name,
                                              is_own ? "" : ": ", text_string(&call->why));
    reader->culprit = call->culprit ? find_culprit(operands, call->culprit)
                                    : formula_node_at(reader, call->place);
    reader->is_unbuilt = call->is_unbuilt;
}

static void check_formula_gradients(Operands *operands) {
    const Problem *problem = &operands->reader->test_case->problem;
    Inference call = {problem->attrs, problem->in, problem->in_count,
                      .arena = operands->reader->arena, .op = problem->op};
    if (!formula_check_gradients(problem, &call))
        take_refusal(operands, &call);
    text_free(&call.why);
}

static void infer_results(Operands *operands) {
    Reader *reader = operands->reader;
    Case *test_case = reader->test_case;
    const Operator *op = test_case->problem.op;
    Tensor **in = ARENA_NEW(reader->arena, Tensor *, test_case->problem.in_count);
    Dtype dtype = reader->dtype;
    for (int i = operands->input_count - 1; i >= 0; i--) {
        Operand *input = &operands->items[i]->operand;
        in[input->slot] = &input->tensor;
        dtype = input->fixed_type ? dtype : input->tensor.dtype;
    }
    Inference call = {test_case->problem.attrs, in, test_case->problem.in_count,
                      .arena = reader->arena, .op = op};
    for (const PortDecl *port = op->outputs; port->name; port++)
        *ARENA_PUSH(reader->arena, call.out, call.out_count) =
            (Tensor){.name = port->name, .dtype = port->fixed ? port->fixed : dtype};

    bool is_valid = !test_case->invalid && op->infer(&call);
    for (int i = 0; is_valid && i < call.out_count; i++)
        is_valid = shape_is_valid(&call.out[i].shape) ||
                   infer_unbuilt(&call, NULL, "an output has more than the limit of 2^48 elements");
    if (!is_valid && !test_case->invalid)
        take_refusal(operands, &call);
    text_free(&call.why);
    operands->results = call.out;
    operands->result_count = call.out_count;
}

static void read_after_inputs(Operands *operands) {
    Store *store = operands->reader->store;
    long errors = store_errors(store);
    operands->count = operands->input_count;
    if (operands->reader->test_case->problem.backward)
        read_dy(operands);
    read_steps(operands);
    if (store_errors(store) == errors)
        read_outputs(operands);
}

void read_operands(Reader *reader, bool can_infer) {
    Operands operands = {.reader = reader};
    long errors = store_errors(reader->store);
    operands_check_names(reader, KEY_INPUTS);
    operands_check_names(reader, KEY_OUTPUTS);
    if (store_errors(reader->store) == errors)
        read_inputs(&operands);
    if (store_errors(reader->store) > errors || !can_infer)
        return;
    Problem *problem = &reader->test_case->problem;
    if (problem->op->infer) {
        infer_results(&operands);
    } else if (!custom_read_results(&operands)) {
        finish(&operands);
        problem->out = NULL;
        reader->test_case->unfinished = arena_copy(reader->arena, reader, sizeof *reader);
        return;
    }
    if (store_errors(reader->store) > errors)
        return;
    bool was_valid = !reader->test_case->invalid;
    read_after_inputs(&operands);
    // An output's type can still make the case invalid, which empties the outputs.
    if (was_valid && reader->test_case->invalid)
        read_after_inputs(&operands);
    if (store_errors(reader->store) > errors)
        return;
    finish(&operands);
    if (problem->op->formula && problem->backward && !reader->test_case->invalid)
        check_formula_gradients(&operands);
}
