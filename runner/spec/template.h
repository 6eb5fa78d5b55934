// A case as written: defaults merged in and its form checked, but its matrix not yet expanded.
#pragma once

#include "spec/outline.h"

// One key of an `exclude` entry or a `when`, where it names an axis.
typedef struct AxisTest {
    const Axis *axis;
    const Node *wanted;
} AxisTest;

// It holds if all its tests and its condition do.
typedef struct Filter {
    AxisTest *tests;
    int test_count;
    const Node *where; // or NULL
    const Expression *condition;
} Filter;

typedef struct RuleTemplate {
    Filter filter;
    const Node *when; // or NULL
    Node body;        // the map of the keys that it replaces
    bool is_inherited;
} RuleTemplate;

typedef struct Template {
    Position position;
    const Node *node, *defaults; // as written; the second as in Document
    const char *name;
    const char *folder;          // the spec's, for the files that it names
    const Node *keys[KEY_COUNT]; // NULL where not given
    uint32_t inherited;          // 1 << CaseKey, for each that the top of the document has

    Matrix matrix;
    Table references; // from the text of each to its Expression
    Filter *exclusions;
    int exclusion_count;
    Filter where;
    int64_t sample; // 0 to keep all

    RuleTemplate *rules; // those that can match this case
    int rule_count;

    bool is_broken; // it has errors, so nothing but the name may be used
} Template;

// A name that a default asks of the cases. It is an error only if none of them has it.
typedef struct Demand {
    const Node *node; // a key, or a condition
    const Template *first;
    const char *name;
    bool is_met;
    bool is_aimed; // its rule is for some case, as far as `op` and `case` tell
} Demand;

typedef struct Wish Wish;

// What the cases of one document share.
typedef struct Document {
    Store *store;
    const char *folder;
    const Node *defaults; // NULL if the document is itself the case
    bool has_unknown_key; // among the defaults, so what a case lacks may only be misspelt

    Demand **demands;
    int demand_count;
    Table demands_by_node;

    Wish **wishes;
    int wish_count;
    Table wishes_by_node;
    bool forgoes_wishes; // a case is broken, or they are too many
} Document;

// Reads all of a case but its default name, which depends on the others in its file.
void template_read(Document *document, const Node *node, Template *template);

// Reads `exclude`, `where` and `rules`, all of which ask for axes by name.
void template_read_filters(Document *document, Template *template);
void template_read_rules(Document *document, Outline *outline, const Node *rules, bool is_inherited,
                         Template *template);
void document_check_demands(const Document *document);

bool filter_holds(const Filter *filter, Store *store, const Combination *combination);

// Whether `exclude` and `where` let the combination through.
bool template_keeps(const Template *template, Store *store, const Combination *combination);

// Reports the keys of `map` that are in neither list, and gives it with those mended that are
// plainly misspelt. `replaceable` limits a case's keys to those of a rule.
const Node *check_case_keys(Store *store, const Node *map, const Key *others, bool replaceable);
