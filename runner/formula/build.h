// Building a Program. Each function that can fail gives false or NO_VALUE once it has said why.
#pragma once

#include <math.h>

#include "base/words.h"
#include "formula/program.h"

// So that no formula takes long to refuse.
enum { MOST_INSTRUCTIONS = 4096 };

typedef struct Builder {
    Program *program;
    Inference *call; // takes the error
    Arena *arena;
    Dtype float_type;   // of the first input that is a float: numbers have it if nothing else says
    FormulaPlace place; // of what is being built
} Builder;

// What an expression comes to.
typedef enum TermKind {
    TERM_NONE,    // an optional input or attribute that the case lacks
    TERM_TENSOR,  // `value`
    TERM_RESULTS, // `items`, the tensors that a call gave. The first `required` always exist
    TERM_LIST,    // `items`
    TERM_NUMBER,  // `real`, and `integer` too if it `is_whole`
    TERM_TEXT,    // `text`
    TERM_WORD,    // `text`, a name that is not defined. It can only be an attribute's choice
} TermKind;

typedef struct Term {
    TermKind kind;
    FormulaPlace place;
    int value;
    const struct Term *items;
    int count, required;
    bool is_whole;
    int64_t integer;
    double real;
    double error; // of `real`, if a kernel has it in f32 and has computed it so
    const char *text;
} Term;

static inline Term term_of_integer(int64_t integer) {
    return (Term){TERM_NUMBER, .is_whole = true, .integer = integer, .real = (double)integer};
}

static inline Term term_of_real(double real) {
    double rounded = dtype_round(OPSPEC_F32, real);
    return (Term){TERM_NUMBER, .real = real, .error = isfinite(rounded) ? fabs(rounded - real) : 0};
}

static inline Tensor *build_tensor(const Builder *builder, int value) {
    return &builder->program->values[value].tensor;
}

// --- build.c ---

// For what is wrong in any case; and for what is wrong with these shapes and types.
PRINTF_LIKE(3) bool build_error(Builder *builder, FormulaPlace place, const char *format, ...);
PRINTF_LIKE(3)
bool build_invalid_case(Builder *builder, FormulaPlace place, const char *format, ...);

int build_value(Builder *builder, const Tensor *like, Origin origin);
int build_constant(Builder *builder, const double *numbers, int64_t count, Shape shape,
                   Dtype dtype);

// Adds an instruction as it is. It lasts until the next is added.
Instruction *build_add(Builder *builder, Instruction instruction);

// Adds a forward instruction, with a value for each of the operator's outputs.
Instruction *build_instruction(Builder *builder, const Operator *op, int *in, int in_count,
                               const Attr *attrs);

// The same numbers in another type. A kernel may round them to it, but need not.
int build_copy(Builder *builder, int value, Dtype dtype);

// Makes the value an output of the program.
bool build_output(Builder *builder, int value, int slot);

// Drops what no output needs, and finds each value's last use.
void build_finish(Builder *builder);

// --- call.c ---

typedef struct Argument {
    const char *name; // NULL if it stands by position
    FormulaPlace name_place;
    Term term;
} Argument;

bool build_call(Builder *builder, const Operator *op, const Argument *arguments, int count,
                Term *result);

// The one tensor that a term stands for. Numbers become a constant of this type.
int term_to_value(Builder *builder, const Term *term, Dtype dtype);

// --- symbols.c ---

// The operator that a symbol such as "+" stands for.
const Operator *symbol_operator(const char *symbol);
// opspec's name for one of PyTorch's or NumPy's, or NULL.
const char *operator_usually_called(const char *name);

bool build_binary(Builder *builder, const char *symbol, Term left, Term right, Term *result);
bool build_negation(Builder *builder, Term operand, Term *result);

// --- gradient.c ---

// `inputs` and `results` have the value of each slot of the problem's `in` and `dy`.
bool build_gradients(Builder *builder, const Problem *problem, const int *inputs,
                     const int *results);
