// What a lane tells the coordinator.
#pragma once

#include "result/result.h"
#include "wire/codec.h"

void code_result(Codec codec, Result *result);
