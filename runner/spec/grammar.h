// What may stand where in a spec. Checking and the JSON Schema both come from these tables.
#pragma once

#include "operator/implementation.h"

typedef enum ScalarKind {
    SCALAR_NONE, // no scalar may stand here
    SCALAR_ANY,  // respelt if it is one of `choices`
    SCALAR_TEXT,
    SCALAR_INTEGER,
    SCALAR_REAL,
    SCALAR_FLAG,
    SCALAR_ELEMENT, // a value of a tensor
    SCALAR_CHOICE,
    SCALAR_DTYPE,
    SCALAR_LAYOUT,
    SCALAR_OPERATOR,
    SCALAR_STEP,           // an operator that can be fused
    SCALAR_IMPLEMENTATION, // or one of `choices`
    SCALAR_REGEX,
    SCALAR_VERSION,
    SCALAR_KIND_COUNT,
} ScalarKind;

// The keys that a map takes besides its fixed ones.
typedef enum Names {
    NAMES_NONE,
    NAMES_ANY,
    NAMES_INPUTS,
    NAMES_OUTPUTS,
    NAMES_ATTRS,
    NAMES_OPTIONS,
} Names;

typedef struct Form Form;

typedef struct Key {
    const char *name;
    const Form *form;
    const char *help;
    bool required;
} Key;

// A value may be a scalar, a list or a map, as far as the form says what each would hold.
struct Form {
    const char *what; // for messages; NULL where `choices` say it all
    const char *name; // of its definition in the schema, if it has one

    ScalarKind scalar;
    const char *choices; // between spaces

    const Form *item;
    int length;      // of a list, or 0 for any
    bool has_gaps;   // a list's items may be null
    bool is_checked; // by its reader, so a first look need only find its references

    const Key *keys; // ends with {0}
    Names names;
    const Form *entry; // the value of a port's name, or of any name
};

// The keys of a case. Those from KEY_TOLERANCE on are the ones that a rule can replace.
typedef enum CaseKey {
    KEY_NAME,
    KEY_MATRIX,
    KEY_EXCLUDE,
    KEY_WHERE,
    KEY_SAMPLE,
    KEY_RULES,
    KEY_AFTER,
    KEY_OP, // the first that may hold references
    KEY_IMPLEMENTATIONS,
    KEY_BASELINE,
    KEY_FORMULA,
    KEY_TAGS,
    KEY_DESCRIPTION, // the first that selection does not need
    KEY_LINK,
    KEY_DTYPE,
    KEY_DIRECTION,
    KEY_GRADIENTS,
    KEY_INPUTS,
    KEY_OUTPUTS,
    KEY_ATTRS,
    KEY_POST,
    KEY_SEED,
    KEY_TOLERANCE,
    KEY_PRECISION,
    KEY_FINITE,
    KEY_OPTIONS,
    KEY_EXPECT,
    KEY_TIMEOUT,
    KEY_SKIP,
    KEY_XFAIL,
    KEY_COUNT,
} CaseKey;

// Each ends with {0}. A document also takes a case's keys, and a rule the replaceable ones.
extern const Key case_keys[], document_keys[], rule_keys[], when_keys[];

extern const Form axis_form, step_form;

// The step that adds what the output held. It is no operator, but is declared like one.
extern const Operator accumulate_step;

// That, or an operator that can be fused, or NULL.
const Operator *step_find(const char *name);

const Key *key_find(const Key *keys, const char *name);

// The form of an attribute's or option's value. For an option that no implementation knows, NULL.
const Form *form_of_attr(const AttrDecl *decl, Arena *arena);
const Form *form_of_option(const ImplList *known_impls, const char *name, Arena *arena);

// For an attribute whose operator depends on the combination.
const Form *form_of_any_attr(const char *name, Arena *arena);

// "an integer", "nearest or linear".
const char *form_describe(const Form *form, Arena *arena);
