// Evaluates an element-wise rule, for the Map driver and for fused steps.
#pragma once

#include "operator/map_rule.h"
#include "operator/reference.h"

// A rule made ready for one problem.
typedef struct Mapper {
    const MapRule *rule;
    MapSetting setting;
    double operand_error[2];       // relative, for an operand that the arithmetic cannot hold
    double table, table_underflow; // of the type of a table that may hold the function, else 0
} Mapper;

// Either operand may be NULL.
Mapper mapper_for(const Reference *reference, const Operator *op, const Attr *attrs,
                  const Tensor *a, const Tensor *b);

// The rule's values for at most a tile. `error` includes those of the operands and of a table's
// entry.
void mapper_values(const Mapper *mapper, int64_t count, const double *a, const double *b, double *y,
                   double *error);
