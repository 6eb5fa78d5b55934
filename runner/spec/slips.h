// Hints for the usual slips of typing and pasting.
#pragma once

#include "spec/node.h"

// For a YAML syntax error, from libyaml's `problem` and the line that it stopped in.
const char *slip_in_line(const char *problem, const char *line, size_t length);

// For a key or value that does not fit its place. Both give NULL if they see no slip.
const char *slip_in_node(const Node *node);

// For an item of a list that may be the rest of the number before it, as in [1,000].
const char *slip_in_item(const Node *item, const Node *before);

// In [512, 16,384], commas with a space part the items, and those without may all mark thousands.
// Gives the item after the first of those, or NULL if the list is not like that.
const Node *slip_in_spacing(const Node *list);

// Whether a scalar, where text and numbers both fit, would be text against all appearances.
bool slip_is_ambiguous(const Node *node);

// Whether an integer is written as 1.000 is, which in many countries is a thousand.
bool slip_is_dotted_thousand(const char *text);

// For a key without a value, which reading would pass over. `before` is the value before it, or
// NULL.
const char *slip_in_bare_key(const Node *key, const Node *before);

// Adds slip_in_node()'s hint to an error if there is one, and else the suggestion, which may be
// NULL.
void slip_explain(Diagnostic *diagnostic, const Node *node, const Suggestion *suggestion);
