// What a run must check to pass: the implementations of --require, and every plug-in but those of
// --optional.
#pragma once

#include "cli/cli.h"

// Refuses a name in --require or --optional that is not among the implementations.
void session_check_required(Session *session);

// Once the plan is checked.
Strings session_required_plugins(Session *session);
