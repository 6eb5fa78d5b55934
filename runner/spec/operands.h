// Gathering a case's operands, in their order: inputs, dy, the steps' operands, outputs.
#pragma once

#include "spec/reader.h"

typedef struct ParsedOperand {
    Operand operand;
    Recipe recipe;
    const PortDecl *port; // NULL for a step's operand
    const Node *node;     // what the spec says of it, or NULL
} ParsedOperand;

typedef struct Operands {
    Reader *reader;
    ParsedOperand **items;
    int count;
    int input_count; // of those
    Table by_name;   // the inputs, from the first time that one is asked for
    bool accumulates;

    // The forward outputs as the shape rule gave them: one a port, a variadic one spelt out.
    Tensor *results;
    int result_count;
} Operands;

ParsedOperand *operands_add(Operands *operands, Role role, int slot, const PortDecl *port,
                            const Node *node, const char *name);

// The name of a port's tensor: "x", or "dx[1]" with the prefix "d".
const char *operands_name(Operands *operands, const char *prefix, const PortDecl *port, int item);

// The number of the input that `name` names, or NOT_SHARED and an error.
int operands_find_input(Operands *operands, const Node *name);

// Makes `parsed` use the buffer of operand `owner`, or of the one that this shares with.
void operands_share(Operands *operands, ParsedOperand *parsed, int owner);

// Marks the case as invalid, if it is not yet, and the operand's type is not one that its port
// takes.
void operands_check_dtype(Operands *operands, const ParsedOperand *parsed);

// Reports the keys of `inputs` or `outputs` that name no port, or one of the other direction.
void operands_check_names(Reader *reader, CaseKey key);

// Reads a tensor that a kernel only reads. If `has_shape`, it has that already, and its type.
bool read_operand(Operands *operands, ParsedOperand *parsed, bool has_shape);

// The stages. Each reports its own errors.
void read_inputs(Operands *operands);
void read_dy(Operands *operands);
void read_steps(Operands *operands);
void read_outputs(Operands *operands);
