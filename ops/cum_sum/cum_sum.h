#pragma once

#include "operator/operator.h"

void cum_sum_reference(Reference *reference);
