#pragma once

#include "operator/operator.h"

void cum_sum_reference(Reference *reference);
double cum_sum_scratch(const Problem *problem, int threads);
