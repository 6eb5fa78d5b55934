#pragma once

#include "operator/operator.h"

void split_reference(Reference *reference);
