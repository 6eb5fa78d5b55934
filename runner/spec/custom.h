// `custom.NAME`: an operator that each case declares by using it.
#pragma once

#include "spec/operands.h"

// The name as it is stored, or NULL after an error.
const char *custom_check_name(Store *store, const Node *node);

// Declares the case's inputs, outputs and attributes as those of its operator.
void custom_declare(Reader *reader);

// In place of a shape rule: the outputs as the spec describes them. False if their shapes must wait
// for the baseline.
bool custom_read_results(Operands *operands);

// With nothing to derive an allowance from, `auto` becomes `exact`, and is an error for floats.
void custom_settle_tolerances(Reader *reader, const Node *node, Tolerance *tolerances);
