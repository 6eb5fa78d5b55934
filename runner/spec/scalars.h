// Checking one scalar against its form.
#pragma once

#include "spec/grammar.h"
#include "spec/store.h"

// Where a value stands, for messages.
typedef struct Place {
    const char *key;
    bool is_item; // of the list under that key
} Place;

// The scalar's one canonical spelling, or NULL and an error.
const char *scalar_check(Store *store, Place place, const Node *node, const Form *form);

// Reports that a node, of any kind, is not what `form` takes.
void reject_misfit(Store *store, Place place, const Node *node, const Form *form);

// Reports a node for which slip_is_ambiguous() holds.
void reject_ambiguous(Store *store, const Node *node);
