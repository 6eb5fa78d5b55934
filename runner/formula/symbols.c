// The operators that have a symbol. No other file of the runner names an operator.
#include "formula/build.h"

#include <math.h>

const Operator *symbol_operator(const char *symbol) {
    static const struct {
        const char *symbol, *op;
    } table[] = {
        {"+", "add"},  {"-", "sub"},    {"*", "mul"},  {"/", "div"},     {"%", "mod"},
        {"**", "pow"}, {"@", "matmul"}, {"<", "less"}, {">", "greater"}, {"==", "equal"},
    };
    for (size_t i = 0; i < LENGTH(table); i++)
        if (strcmp(table[i].symbol, symbol) == 0)
            return operator_find(table[i].op);
    return NULL;
}

const char *operator_usually_called(const char *name) {
    static const char *const pairs[][2] = {
        {"silu", "swish"},
        {"mean", "reduce_mean"},
        {"amax", "reduce_max"},
        {"amin", "reduce_min"},
        {"logsumexp", "reduce_log_sum_exp"},
        {"norm", "reduce_l2"},
        {"clamp", "clip"},
        {"cat", "concat"},
        {"chunk", "split"},
        {"permute", "transpose"},
        {"view", "reshape"},
        {"maximum", "max"},
        {"minimum", "min"},
        {"tril", "trilu"},
        {"triu", "trilu"},
    };
    for (size_t i = 0; i < LENGTH(pairs); i++)
        if (strcmp(pairs[i][0], name) == 0)
            return pairs[i][1];
    return NULL;
}

const Operator *copy_operator(void) {
    return operator_find("identity");
}

// `<=`, `>=` and `!=`, from the other comparisons, so that NaN counts as it does in C.
static bool build_weak_comparison(Builder *builder, char first, Term left, Term right,
                                  Term *result) {
    Term equal, strict, zero = term_of_integer(0);
    if (!build_binary(builder, "==", left, right, &equal))
        return false;
    if (first == '!')
        return build_binary(builder, "==", equal, zero, result);
    return build_binary(builder, first == '<' ? "<" : ">", left, right, &strict) &&
           build_binary(builder, "+", strict, equal, result) &&
           build_binary(builder, ">", *result, zero, result);
}

static bool is_whole_tensor(const Builder *builder, const Term *term) {
    return term->kind == TERM_TENSOR &&
           !dtype_info(build_tensor(builder, term->value)->dtype)->precision;
}

// Without their remainder, integers divide exactly.
static bool build_whole_quotient(Builder *builder, Term left, Term right, Term *result) {
    if (!build_binary(builder, "-", left, *result, result))
        return false;
    int *in = ARENA_NEW(builder->arena, int, 2);
    Dtype dtype = build_tensor(builder, result->value)->dtype;
    in[0] = result->value;
    in[1] = build_copy(builder, term_to_value(builder, &right, dtype), dtype);
    const Instruction *quotient =
        in[1] == NO_VALUE ? NULL : build_instruction(builder, symbol_operator("/"), in, 2, NULL);
    result->value = quotient ? quotient->out[0] : NO_VALUE;
    return quotient;
}

static bool build_floor_quotient(Builder *builder, Term left, Term right, Term *result) {
    if (!build_binary(builder, "%", left, right, result))
        return false;
    if (is_whole_tensor(builder, result))
        return build_whole_quotient(builder, left, right, result);
    if (!build_binary(builder, "/", left, right, result))
        return false;
    if (result->kind != TERM_NUMBER)
        return build_call(builder, operator_find("floor"), &(Argument){.term = *result}, 1, result);
    if (!(fabs(result->real) <= 0x1p53))
        return build_error(builder, builder->place, "this quotient is no integer");
    *result = term_of_integer((int64_t)floor(result->real));
    return true;
}

static bool build_logic(Builder *builder, bool needs_both, Term left, Term right, Term *result) {
    const Term *sides[] = {&left, &right};
    for (size_t i = 0; i < LENGTH(sides); i++)
        if (sides[i]->kind != TERM_TENSOR ||
            build_tensor(builder, sides[i]->value)->dtype != OPSPEC_BOOL)
            return build_error(builder, sides[i]->place,
                               "& and | join masks of bool, as in (a < b) & (b < c)");
    return build_binary(builder, needs_both ? "*" : "+", left, right, result) &&
           build_binary(builder, ">", *result, term_of_integer(0), result);
}

bool build_binary(Builder *builder, const char *symbol, Term left, Term right, Term *result) {
    if (words_have("<= >= !=", symbol))
        return build_weak_comparison(builder, symbol[0], left, right, result);
    if (words_have("& |", symbol))
        return build_logic(builder, symbol[0] == '&', left, right, result);
    if (strcmp(symbol, "//") == 0)
        return build_floor_quotient(builder, left, right, result);
    Argument operands[] = {{.term = left}, {.term = right}};
    return build_call(builder, symbol_operator(symbol), operands, 2, result);
}

bool build_negation(Builder *builder, Term operand, Term *result) {
    return build_call(builder, operator_find("neg"), &(Argument){.term = operand}, 1, result);
}
