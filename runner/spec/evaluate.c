#include "spec/expression.h"

#include <math.h>

#include "spec/number.h"

static bool refuse(const Evaluation *evaluation, const char *problem) {
    REJECT(evaluation->store, evaluation->source, "%s in %s", problem,
           node_quote(evaluation->source).text);
    return false;
}

const Node *path_step(const Node *node, const char *field) {
    int64_t index;
    if (node->kind == NODE_LIST) {
        bool is_index = node_to_integer(&(Node){.kind = NODE_SCALAR, .text = field}, &index);
        return is_index && index < node->count ? &node->items[index] : NULL;
    }
    const Node *key = node_find(node, field);
    return key ? key + 1 : NULL;
}

const Node *evaluate_path(const Evaluation *evaluation, const Expression *path) {
    const Node *node =
        &path->axis->values.items[combination_choice(evaluation->combination, path->axis)];
    for (int i = 0; i < path->fields.count; i++) {
        const Node *next = path_step(node, path->fields.items[i]);
        if (!next) {
            Node field = *evaluation->source;
            field.text = path->fields.items[i];
            diagnostic_hint(REJECT(evaluation->store, node, "this value has no field %s",
                                   node_quote(&field).text),
                            "line %d needs it", field.position.line);
            return NULL;
        }
        node = next;
    }
    return node;
}

static Value of_integer(int64_t integer) {
    return (Value){.integer = integer, .real = (double)integer};
}

static bool read_path(const Evaluation *evaluation, const Expression *path, Value *value) {
    const Axis *axis = path->axis;
    int64_t choice = combination_choice(evaluation->combination, axis);
    if (axis->is_range) {
        *value = of_integer(axis_integer(axis, choice));
        return !path->fields.count || refuse(evaluation, "a range has no fields");
    }
    const Node *node = evaluate_path(evaluation, path);
    if (!node)
        return false;
    const Node *name = node_get(node, "name");
    node = name ? name : node;

    bool flag;
    Number number;
    *value = (Value){.kind = VALUE_TEXT, .text = node_text(node), .axis = axis};
    if (value->text && number_parse(value->text, &number) && !number.is_complex) {
        value->real = number.real;
        value->kind = number_to_integer(&number, &value->integer) ? VALUE_INTEGER : VALUE_REAL;
    } else if (node_to_boolean(node, &flag)) {
        *value = of_integer(flag);
    } else if (!value->text && (!path->fields.count || node->kind == NODE_NULL)) {
        value->text = node->kind == NODE_NULL ? "null" : axis->labels[choice];
    }
    return value->kind != VALUE_TEXT || value->text ||
           refuse(evaluation, "a list or a map cannot be a value");
}

// Division rounds down, and a remainder has the divisor's sign.
static bool calculate(const Evaluation *evaluation, Operation operation, int64_t a, int64_t b,
                      int64_t *result) {
    bool overflows;
    if (operation == DO_ADD) {
        overflows = __builtin_add_overflow(a, b, result);
    } else if (operation == DO_SUBTRACT) {
        overflows = __builtin_sub_overflow(a, b, result);
    } else if (operation == DO_MULTIPLY) {
        overflows = __builtin_mul_overflow(a, b, result);
    } else if (b == 0) {
        return refuse(evaluation, "division by zero");
    } else {
        overflows = a == INT64_MIN && b == -1;
        bool steps_down = !overflows && a % b && (a % b < 0) != (b < 0);
        if (!overflows)
            *result = operation == DO_DIVIDE ? a / b - steps_down : a % b + (steps_down ? b : 0);
    }
    return !overflows || refuse(evaluation, "integer overflow");
}

static bool are_equal(const Value *a, const Value *b) {
    if (a->kind == VALUE_INTEGER && b->kind == VALUE_INTEGER)
        return a->integer == b->integer;
    if (a->kind != VALUE_TEXT && b->kind != VALUE_TEXT)
        return a->real == b->real || (isnan(a->real) && isnan(b->real));
    if (a->kind != b->kind) {
        double number;
        Node text = {.kind = NODE_SCALAR, .text = (a->kind == VALUE_TEXT ? a : b)->text};
        return node_to_real(&text, &number) && number == (a->kind == VALUE_TEXT ? b : a)->real;
    }
    const Axis *axis = a->axis ? a->axis : b->axis;
    return axis ? axis_same_text(axis, a->text, b->text) : strcmp(a->text, b->text) == 0;
}

static bool is_less(const Value *a, const Value *b) {
    return a->kind == VALUE_INTEGER && b->kind == VALUE_INTEGER ? a->integer < b->integer
                                                                : a->real < b->real;
}

static bool combine(const Evaluation *evaluation, Operation operation, const Value *a,
                    const Value *b, Value *result) {
    if (operation == DO_EQUAL || operation == DO_UNEQUAL) {
        *result = of_integer(are_equal(a, b) == (operation == DO_EQUAL));
        return true;
    }
    if (a->kind == VALUE_TEXT || b->kind == VALUE_TEXT)
        return refuse(evaluation, "text where a number is needed");
    if (operation < DO_ADD) {
        bool is_beyond =
            operation == DO_LESS || operation == DO_AT_MOST ? is_less(a, b) : is_less(b, a);
        bool takes_equal = operation == DO_AT_MOST || operation == DO_AT_LEAST;
        *result = of_integer(is_beyond || (takes_equal && are_equal(a, b)));
        return true;
    }
    if (operation == DO_SUBTRACT && a->real == 0 && b->kind == VALUE_REAL) {
        *result = (Value){.kind = VALUE_REAL, .real = -b->real};
        return true;
    }
    int64_t integer = 0;
    if (a->kind == VALUE_REAL || b->kind == VALUE_REAL)
        return refuse(evaluation, "arithmetic on a number that is no integer");
    if (!calculate(evaluation, operation, a->integer, b->integer, &integer))
        return false;
    *result = of_integer(integer);
    return true;
}

static bool evaluate(const Evaluation *evaluation, const Expression *expression, Value *result);

static bool evaluate_truth(const Evaluation *evaluation, const Expression *expression,
                           bool *truth) {
    Value value;
    if (!evaluate(evaluation, expression, &value))
        return false;
    *truth = value.integer != 0;
    return value.kind == VALUE_INTEGER || refuse(evaluation, "a value that is not true or false");
}

static bool evaluate(const Evaluation *evaluation, const Expression *expression, Value *result) {
    Operation operation = expression->operation;
    if (operation == DO_NUMBER || operation == DO_TEXT) {
        *result = expression->constant;
        return true;
    }
    if (operation == DO_PATH)
        return read_path(evaluation, expression, result);
    if (operation > DO_AND) {
        Value a, b;
        return evaluate(evaluation, expression->left, &a) &&
               evaluate(evaluation, expression->right, &b) &&
               combine(evaluation, operation, &a, &b, result);
    }
    bool truth;
    if (!evaluate_truth(evaluation, expression->left, &truth))
        return false;
    bool is_settled = operation == DO_NOT || truth == (operation == DO_OR);
    if (!is_settled && !evaluate_truth(evaluation, expression->right, &truth))
        return false;
    *result = of_integer(truth != (operation == DO_NOT));
    return true;
}

bool evaluate_integer(const Evaluation *evaluation, const Expression *expression, int64_t *result) {
    Value value;
    if (!evaluate(evaluation, expression, &value))
        return false;
    *result = value.integer;
    return value.kind == VALUE_INTEGER || refuse(evaluation, "a value that is no integer");
}

bool evaluate_condition(const Evaluation *evaluation, const Expression *expression) {
    bool truth;
    return evaluate_truth(evaluation, expression, &truth) && truth;
}
