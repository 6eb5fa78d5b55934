#include "spec/custom.h"

#include <ctype.h>

#include "operator/own_runs.h"
#include "spec/attributes.h"
#include "spec/scalars.h"
#include "spec/slips.h"
#include "spec/tensors.h"

enum { LONGEST_NAME = 100, MOST_NAMES = 256 };

static bool is_identifier(const char *name) {
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    return isalpha((unsigned char)name[0]) && !name[length] && length <= LONGEST_NAME;
}

static void reject_name(Store *store, const Node *node, const char *noun) {
    diagnostic_hint(REJECT(store, node, "%s cannot name %s", node_quote(node).text, noun),
                    "a name is a letter, then letters, digits and _, at most %d in all",
                    LONGEST_NAME);
}

const char *custom_check_name(Store *store, const Node *node) {
    const char *name = node->text + strlen(CUSTOM_PREFIX);
    if (is_identifier(name))
        return arena_format(&store->arena, CUSTOM_PREFIX "%s", name);
    reject_name(store, node, "a custom operator");
    return NULL;
}

static bool has_port(const PortDecl *ports, const char *name) {
    while (ports->name && strcmp(ports->name, name) != 0)
        ports++;
    return ports->name;
}

// Where a case may go backward, `dy` among its inputs and `dx` among its outputs are no ports.
// `outputs` is NULL while those are being declared.
static bool names_gradient(const Reader *reader, const PortDecl *outputs, const char *name) {
    const Node *direction = reader->template->keys[KEY_DIRECTION];
    if (name[0] != 'd' ||
        !(reader->test_case->problem.backward || (direction && direction->has_reference)))
        return false;
    if (!outputs)
        return node_get(reader->keys[KEY_INPUTS], name + 1);
    return has_port(outputs, name + 1) ||
           (strcmp(name, "dy") == 0 && outputs[0].name && !outputs[1].name);
}

// Whether its baseline is a script, which can tell its outputs' shapes and its rounding errors.
static bool has_script(const Case *test_case) {
    const Implementation *baseline = test_case->baseline;
    return baseline && baseline->is_script && !test_case->problem.op->formula &&
           !implementation_checks(baseline, test_case->problem.op, test_case->problem.backward);
}

// What a formula's last line defines, or `y`; or NULL if the spec must say.
static const PortDecl *default_outputs(Reader *reader) {
    const FormulaLine *last = reader->test_case->problem.op->formula;
    if (!last && !has_script(reader->test_case))
        return NULL;
    while (last && last[1].names)
        last++;
    Strings names = strings_split(reader->arena, last ? last->names : "y", ", \t");
    PortDecl *ports = ARENA_NEW(reader->arena, PortDecl, names.count + 1);
    for (int i = 0; i < names.count; i++)
        ports[i] = (PortDecl){names.items[i], "", DTYPES_ALL};
    return names.count ? ports : NULL;
}

static bool is_within_limit(Reader *reader, CaseKey key) {
    bool is_within = node_entries(reader->keys[key]) <= MOST_NAMES;
    if (!is_within)
        REJECT(reader->store, reader->keys[key], "a custom operator has a limit of %d %s",
               MOST_NAMES, case_keys[key].name);
    return is_within;
}

static const PortDecl *declare_ports(Reader *reader, const PortDecl *outputs) {
    CaseKey side = outputs ? KEY_INPUTS : KEY_OUTPUTS;
    const Node *map = reader->keys[side];
    PortDecl *ports = ARENA_NEW(reader->arena, PortDecl, node_entries(map) + 1);
    int count = 0;
    for (int i = 0; i < node_entries(map); i++) {
        const Node *key = node_key(map, i), *value = node_given(key + 1);
        if (!value || names_gradient(reader, outputs, key->text))
            continue;
        if (!is_identifier(key->text))
            reject_name(reader->store, key, "a tensor");
        if (count && ports[count - 1].variadic)
            REJECT(reader->store, key, "%s is a list, so it must come last", ports[count - 1].name);
        if (!outputs && value->kind == NODE_LIST && reader->test_case->problem.op->formula)
            REJECT(reader->store, value, "an output of a formula is one tensor, not a list");
        ports[count++] = (PortDecl){key->text, "a list holds at least one tensor", DTYPES_ALL,
                                    .variadic = value->kind == NODE_LIST,
                                    .sparse = side == KEY_INPUTS && node_get(value, "sparse")};
    }
    if (!count && !outputs && default_outputs(reader))
        return default_outputs(reader);
    if (!count)
        diagnostic_hint(REJECT(reader->store, map ? map : reader->keys[KEY_OP],
                               "a custom operator needs \"%s\"", case_keys[side].name),
                        "write them in the kernel's order, as in %s: {%s: {shape: [2, 3]}}",
                        case_keys[side].name, side == KEY_INPUTS ? "x" : "y");
    return ports;
}

static const AttrDecl *declare_attrs(Reader *reader) {
    const Node *map = reader->keys[KEY_ATTRS];
    AttrDecl *attrs = ARENA_NEW(reader->arena, AttrDecl, node_entries(map) + 1);
    int count = 0;
    for (int i = 0; i < node_entries(map); i++) {
        const Node *key = node_key(map, i), *value = node_given(key + 1);
        if (value && node_get(reader->keys[KEY_INPUTS], key->text))
            REJECT(reader->store, key, "%s names an input too", node_quote(key).text);
        if (value && slip_is_ambiguous(value))
            reject_ambiguous(reader->store, value);
        if (value)
            attrs[count++] = (AttrDecl){key->text, attr_narrowest_type(value, reader->arena)};
    }
    return attrs;
}

// A plug-in may have a backward kernel, and an operator says so by having a reference for it.
static void no_reference(Reference *reference) {
    (void)reference;
}

void custom_declare(Reader *reader) {
    Problem *problem = &reader->test_case->problem;
    if (!is_within_limit(reader, KEY_INPUTS) || !is_within_limit(reader, KEY_OUTPUTS) ||
        !is_within_limit(reader, KEY_ATTRS))
        return;
    Operator *op = arena_copy(reader->arena, problem->op, sizeof *op);
    if (has_script(reader->test_case))
        *op = (Operator){op->name, OWN_RUN_FIELDS};
    op->outputs = declare_ports(reader, NULL);
    op->inputs = declare_ports(reader, op->outputs);
    op->attrs = declare_attrs(reader);
    op->backward = op->backward ? op->backward : no_reference;
    problem->op = op;
}

// The input whose memory an output takes, or NULL.
static const Tensor *find_host(Operands *operands, const Node *write) {
    const Node *name = node_get(write, "inplace");
    int input = name                             ? operands_find_input(operands, name)
                : node_is_word(write, "inplace") ? 0
                                                 : NOT_SHARED;
    return input == NOT_SHARED ? NULL : &operands->items[input]->operand.tensor;
}

// False if only the baseline can tell its shape, and has yet to.
static bool add_result(Operands *operands, const PortDecl *port, const Node *node) {
    Reader *reader = operands->reader;
    const Node *shape = node_get(node, "shape"), *write = node_get(node, "write");
    const Tensor *host = find_host(operands, write), *found = reader->baseline_results;
    Tensor result = {port->name, tensor_dtype(node, host ? host->dtype : reader->dtype)};
    if (found && operands->result_count < reader->baseline_result_count) {
        found += operands->result_count;
        result.shape = found->shape;
        result.dtype =
            found->dtype & DTYPES_FLOAT ? result.dtype : tensor_dtype(node, found->dtype);
    } else if (shape) {
        tensor_read_shape(reader, shape, &result.shape);
    } else if (host) {
        result.shape = host->shape;
    } else if (has_script(reader->test_case)) {
        if (!found)
            return false;
    } else if (!node_get(write, "inplace")) {
        REJECT(reader->store, node,
               "%s needs a \"shape\", since only a formula or a Python baseline can infer one",
               port->name);
    }
    *ARENA_PUSH(reader->arena, operands->results, operands->result_count) = result;
    return true;
}

bool custom_read_results(Operands *operands) {
    Reader *reader = operands->reader;
    const Node *outputs = reader->keys[KEY_OUTPUTS];
    for (const PortDecl *port = reader->test_case->problem.op->outputs; port->name; port++) {
        const Node *node = node_get(outputs, port->name);
        if (node && !node_length(node))
            REJECT(reader->store, node, "%s must hold at least one tensor", port->name);
        for (int i = 0; i < (node ? node_length(node) : 1); i++)
            if (!add_result(operands, port, node ? node_item(node, i) : NULL))
                return false;
    }
    if (reader->baseline_results && reader->baseline_result_count != operands->result_count)
        diagnostic_hint(REJECT(reader->store, outputs ? outputs : reader->keys[KEY_BASELINE],
                               "the baseline gives %d tensors, and the case has %d",
                               reader->baseline_result_count, operands->result_count),
                        "name each in order, as in outputs: {y: {}, mean: {}}");
    return true;
}

static bool compares_values(const Reader *reader) {
    const Case *test_case = reader->test_case;
    const Node *expect = reader->keys[KEY_EXPECT], *error = node_get(expect, "error");
    if (node_get(expect, "outputs"))
        return true;
    const Implementation *baseline = test_case->baseline;
    return baseline && !baseline->is_opaque && (!error || node_is_word(error, "false")) &&
           !implementation_checks(baseline, test_case->problem.op, test_case->problem.backward);
}

void custom_settle_tolerances(Reader *reader, const Node *node, Tolerance *tolerances) {
    const Problem *problem = &reader->test_case->problem;
    bool may_reject = compares_values(reader), is_measured = problem->op->formula;
    for (int i = 0; problem->out && i < problem->out_count && has_script(reader->test_case); i++)
        is_measured |= problem->out[i] && tolerances[i].kind == TOLERANCE_AUTO &&
                       (!node || dtype_info(problem->out[i]->dtype)->precision);
    for (int i = 0; problem->out && !is_measured && i < problem->out_count; i++) {
        if (!problem->out[i] || tolerances[i].kind != TOLERANCE_AUTO)
            continue;
        tolerances[i].kind = TOLERANCE_EXACT;
        if (!may_reject || !dtype_info(problem->out[i]->dtype)->precision)
            continue;
        diagnostic_hint(REJECT(reader->store, node ? node : reader->keys[KEY_OP],
                               "%s needs a tolerance, since %s has no formula or Python baseline",
                               problem->out[i]->name, problem->op->name),
                        "write tolerance: {l2: 1e-6}, or {atol, rtol}, {ulp} or exact");
        may_reject = false;
    }
}
