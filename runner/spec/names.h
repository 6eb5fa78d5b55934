// Looking up the names that operators and implementations declare. Each function that takes a
// store reports a name that it does not find, with a suggestion.
#pragma once

#include "spec/grammar.h"
#include "spec/store.h"

typedef struct PortName {
    const PortDecl *port; // NULL if there is none of the name
    bool is_backward;     // dy among the inputs, or a gradient among the outputs
} PortName;

// `side` is NAMES_INPUTS or NAMES_OUTPUTS. `others` are the map's fixed keys, or NULL.
PortName port_named(Store *store, const Operator *op, Names side, const Node *key,
                    const Key *others);
const AttrDecl *attr_named(Store *store, const Operator *op, const Node *key);
const Form *option_named(Store *store, const Node *key, Arena *arena);
const Implementation *implementation_named(Store *store, const Node *name, const char *others);

// Whether "d" and the name of a port of the other side is a name on this `side`.
bool port_has_gradient_name(const Operator *op, Names side, const PortDecl *port);

// In any letter case; NULL without an error.
const Operator *operator_spelt(const char *name);

void keys_suggest(const Key *keys, Suggestion *suggestion);
void reject_key(Store *store, const Node *key, const Suggestion *suggestion);

// Without a likely slip, the hint says what the map takes.
Suggestion reject_key_of(Store *store, const Form *map, const Node *key);

// After the error for an unknown key, takes it for the suggested one if `map` lacks that, so that
// the rest of its case can be checked in the same go. False if the key stays as it is.
bool key_mend(Store *store, const Node *map, Node *key, const Suggestion *suggestion);
