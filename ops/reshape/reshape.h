#pragma once

#include "operator/operator.h"

void reshape_reference(Reference *reference);
void expand_reference(Reference *reference);
