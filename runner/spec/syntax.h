// Saying why libyaml could not read a file.
#pragma once

#include <yaml.h>

#include "spec/source.h"

Position syntax_position(const SourceText *file, yaml_mark_t start, yaml_mark_t end);
void syntax_report(Store *store, const SourceText *file, const yaml_parser_t *parser);
