// A formula for one case: a list of operator calls on values whose shapes and types are known.
#pragma once

#include "operator/operator.h"

enum { NO_VALUE = -1, NO_OUTPUT = -1 };

typedef enum Origin { ORIGIN_INSTRUCTION, ORIGIN_INPUT, ORIGIN_DY, ORIGIN_CONSTANT } Origin;

typedef struct Value {
    Tensor tensor; // with no data, and the type that it would have if each step ran by itself
    Origin origin;
    int slot;              // of an input or dy
    const double *numbers; // of a constant, repeated to fill it. With none, it counts from 0
    int64_t number_count;
    double error;           // of a constant that a kernel works out in f32
    bool depends_on_floats; // on an input or dy that is one; else it is arithmetic on indices
    int output;             // the slot of the problem's output that it is, or NO_OUTPUT
    int last_use;           // the last instruction that reads it, or -1

    // A kernel may keep it in its own type. False where a later, certain rounding does just that.
    bool may_be_stored;

    // False if only sums and products read it. They take any type, so weights need no wide copy.
    bool needs_working_type;
} Value;

// Its lists hold numbers of values, or NO_VALUE, in the slots of a Problem.
typedef struct Instruction {
    const Operator *op;
    const Attr *attrs;
    bool backward;
    int *in, *dy, *out;
    int in_count, dy_count, out_count;
    FormulaPlace place;
} Instruction;

typedef struct Program {
    Value *values;
    int value_count;
    Instruction *instructions;
    int instruction_count;
} Program;

// Compiles the operator's formula for the call's inputs and attributes, and gives the call its
// outputs. With a backward problem, the program's outputs are that one's gradients. False, with
// the call's `why` and `place` set, if the formula is wrong.
bool program_compile(Inference *call, const Problem *backward, Program *program);

// The program of a problem whose case has been checked.
Program program_of(const Problem *problem, Arena *arena);

// What computes single instructions.
typedef struct Machine {
    // The type in which it holds a value of this one.
    Dtype (*working_type)(Dtype dtype);

    // Optional: changes the data of a constant, which come rounded to that type.
    void (*adjust_constant)(struct Machine *machine, const Value *value, Tensor *tensor);

    // Writes each `step->out` that has data, and each result that is among the program's outputs
    // into `outputs`. Gives NULL, or why it could not.
    const char *(*run)(struct Machine *machine, const Program *program, int instruction,
                       const Problem *step, Tensor *outputs);
} Machine;

// `outputs` has a tensor with room for each of the problem's. Only values that are still needed
// are kept. Gives what the first instruction that failed said, or NULL.
const char *program_run(const Program *program, const Problem *problem, Machine *machine,
                        Tensor *outputs);

// That of an instruction which only changes a value's type, or nothing.
const Operator *copy_operator(void);

// The most bytes that its values take at once, if each scalar of a copy takes 8.
double program_memory(const Program *program);
