#pragma once

#include "operator/operator.h"

void concat_forward(Reference *reference);
void concat_backward(Reference *reference);
