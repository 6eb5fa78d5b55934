// The operators that have a symbol. No other file of the runner names an operator.
#include "formula/build.h"

#include <math.h>

const Operator *symbol_operator(const char *symbol) {
    static const struct {
        const char *symbol, *op;
    } table[] = {
        {"+", "add"},      {"-", "sub"},    {"*", "mul"},   {"/", "div"},     {"%", "mod"},
        {"**", "pow"},     {"@", "matmul"}, {"<", "less"},  {">", "greater"}, {"==", "equal"},
        {"=", "identity"}, {"~", "neg"},    {"_", "floor"},
    };
    for (size_t i = 0; i < LENGTH(table); i++)
        if (strcmp(table[i].symbol, symbol) == 0)
            return operator_find(table[i].op);
    return NULL;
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

bool build_binary(Builder *builder, const char *symbol, Term left, Term right, Term *result) {
    if (words_have("<= >= !=", symbol))
        return build_weak_comparison(builder, symbol[0], left, right, result);
    bool floors = strcmp(symbol, "//") == 0;
    Argument operands[] = {{.term = left}, {.term = right}};
    if (!build_call(builder, symbol_operator(floors ? "/" : symbol), operands, 2, result))
        return false;
    if (!floors)
        return true;
    if (result->kind != TERM_NUMBER)
        return build_call(builder, symbol_operator("_"), &(Argument){.term = *result}, 1, result);
    if (!(fabs(result->real) <= 0x1p53))
        return build_reject(builder, builder->place, "this quotient is no integer");
    *result = term_of_integer((int64_t)floor(result->real));
    return true;
}

bool build_negation(Builder *builder, Term operand, Term *result) {
    return build_call(builder, symbol_operator("~"), &(Argument){.term = operand}, 1, result);
}

bool program_only_copies(const Operator *op) {
    return op == symbol_operator("=");
}
