// A call as JSON, which an interpreter parses much faster than it could walk the structs. Reals
// that are not finite are written as Python reads them. See opspec_host/call.py.
#pragma once

#include "wire/messages.h"

void call_to_json(const opspec_call *call, const Request *request, Text *json);
void attrs_to_json(const Attr *attrs, Text *json);
