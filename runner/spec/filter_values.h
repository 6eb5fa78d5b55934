// The values that `when` and `exclude` ask for. One that no case of a document has is most likely
// a slip, and would silently match nothing, so it gets a warning.
#pragma once

#include "spec/template.h"

// For each case, once its axes have their labels.
void filter_values_note(Document *document, const Template *template);
void filter_values_report(const Document *document);
