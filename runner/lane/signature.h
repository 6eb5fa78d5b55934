#pragma once

#include "spec/case.h"
#include "wire/messages.h"

Signature signature_of(const Case *test_case, Arena *arena);
