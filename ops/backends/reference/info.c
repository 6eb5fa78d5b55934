#include "operator/implementation.h"

const Implementation reference_implementation = {
    .name = "reference",
    .summary = "wide precision, with an error bound for each element",
    .on_request = true,
};
