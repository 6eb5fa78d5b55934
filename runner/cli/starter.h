#pragma once

#include "operator/operator.h"

// Prints a plug-in for the operator that runs, and gives zeros. False if `language` is none of
// "c", "cu" and "py".
bool print_starter(const Operator *op, const char *language);
