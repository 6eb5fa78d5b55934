#pragma once

#include "operator/operator.h"

// A label is a letter, in the order of ASCII, or one of the axes that an ellipsis stands for.
enum { LETTERS = 52, LABELS = LETTERS + MAX_RANK, MOST_OPERANDS = 16 };

// The label of each axis of a tensor.
typedef struct Subscripts {
    int rank;
    int labels[MAX_RANK];
} Subscripts;

typedef struct Equation {
    Subscripts operands[MOST_OPERANDS], result;
    int64_t sizes[LABELS]; // after broadcasting; 1 if it is not used
} Equation;

// Reads the attribute, and fits it to the inputs. False once it has refused the case.
bool equation_read(Inference *call, Equation *equation);

// For a case that the shape rule has accepted.
Equation equation_of(const Problem *problem);

// The products in all sums together.
double equation_terms(const Equation *equation);

// Forward or backward, as the problem says.
void einsum_reference(Reference *reference);
