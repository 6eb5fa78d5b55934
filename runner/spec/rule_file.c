#include "spec/rule_file.h"

#include "spec/names.h"
#include "spec/spec.h"
#include "spec/template.h"
#include "spec/tree.h"

// Any other key may be an axis of some spec that this run leaves out.
static const struct {
    const char *slips, *meant;
} misnamings[] = {
    {"impls implementation implementations", "impl"},
    {"ops operator", "op"},
    {"cases", "case"},
    {"devices", "device"},
};

static void check_conditions(Store *store, const Node *when) {
    for (int i = 0; i < node_entries(when); i++) {
        const Node *key = node_key(when, i);
        for (size_t j = 0; j < LENGTH(misnamings); j++)
            if (words_have(misnamings[j].slips, key->text))
                diagnostic_hint(REJECT(store, key, "%s is no condition", node_quote(key).text),
                                "did you mean \"%s\"?", misnamings[j].meant);
    }
}

// The list stands alone, or under "rules" as it does in a spec.
static const Node *find_list(Store *store, const Node *top) {
    if (top->kind != NODE_MAP)
        return node_given(top);
    for (int i = 0; i < top->count; i++) {
        const Node *key = node_key(top, i);
        if (node_is_word(key, "rules") || node_is_word(key, "opspec"))
            continue;
        diagnostic_hint(REJECT(store, key, "%s cannot stand at the top of a file of rules",
                               node_quote(key).text),
                        "it holds a list: start each rule with \"- \"");
        return NULL;
    }
    return spec_check_version(store, node_get(top, "opspec")) ? node_get(top, "rules") : NULL;
}

const Source *rule_file_read(Store *store, const char *path) {
    Node documents;
    if (!tree_read(store, path, &documents) || !documents.count)
        return NULL;
    if (!store->given_rules)
        store->given_rules =
            arena_copy(&store->arena, &(Document){.store = store}, sizeof(Document));
    for (int i = 0; i < documents.count; i++) {
        const Node *list = find_list(store, &documents.items[i]);
        if (list && list->kind != NODE_LIST) {
            REJECT(store, list, "\"rules\" must be a list, not %s", node_quote(list).text);
            continue;
        }
        for (int j = 0; j < node_length(list); j++) {
            check_conditions(store, node_get(&list->items[j], "when"));
            rule_list_add(&store->given_rules->rules, &store->arena, &list->items[j]);
        }
    }
    return documents.items[0].position.source;
}

static void warn_of(Store *store, const Demand *unmet) {
    Suggestion suggestion = {.given = unmet->name};
    matrix_suggest(&unmet->first->matrix, &suggestion);
    Diagnostic *warning;
    if (unmet->name == unmet->node->text) {
        keys_suggest(when_keys, &suggestion);
        warning =
            diagnose_warning(store->diagnostics, unmet->node->position,
                             "no case of this run has an axis %s, so this rule matches nothing",
                             node_quote(unmet->node).text);
    } else {
        warning = diagnose_warning(
            store->diagnostics, unmet->node->position,
            "no case of this run has all of these axes, so this rule matches nothing");
    }
    if (warning)
        diagnostic_suggest(warning, &suggestion);
}

void rule_files_warn_of_axes(Store *store) {
    const Document *given = store->given_rules;
    for (int i = 0; given && !store_errors(store) && i < given->demand_count; i++)
        if (given->demands[i]->is_aimed && !demand_is_met(given, given->demands[i]))
            warn_of(store, given->demands[i]);
}
