// The parts of a case, back in the words of a spec.
#pragma once

#include "shrink/repro.h"

const char *spell_layout(const Layout *layout, const Shape *shape, Arena *arena);

// Whole lines, for `tolerance`, `precision`, `finite` and `gradients` where they are not the
// defaults.
const char *spell_judging(const Problem *problem, const Settings *settings, Arena *arena);

// Indented lines, for the entries of `expect` other than `outputs`.
const char *spell_expectation(const Expectation *expect, Arena *arena);

// Appends text as a YAML scalar that reads back the same, and is no reference.
void spell_text(Text *out, const char *text);

// Appends a map of attributes or options.
void spell_attrs(Text *out, const Attr *attrs);

// Appends a tensor's keys `fill` and `vary`, each after ", ", where it has them.
void spell_fill(Text *out, const ReproFill *described, Dtype dtype);

// Appends a flat list of the values, with the fewest digits that keep them.
void spell_values(Text *out, const Tensor *tensor);
