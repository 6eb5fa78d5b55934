// The key `formula`: from its node to the operator's lines, and from a place in those back.
#pragma once

#include "spec/reader.h"

// Makes the case's custom operator the formula that the spec gives. False after an error.
bool formula_declare(Reader *reader, Operator *op);

// A node that stands for a place in the case's formula, or NULL if the spec does not hold it.
const Node *formula_node_at(const Reader *reader, FormulaPlace place);
