#pragma once

#include "operator/operator.h"

void concat_reference(Reference *reference);
