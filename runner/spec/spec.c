#include "spec/spec.h"

#include "spec/filter_values.h"
#include "spec/number.h"
#include "spec/paths.h"
#include "spec/slips.h"
#include "spec/tree.h"

typedef struct SpecReader {
    Store *store;
    Spec *spec;
    CaseNames names;
} SpecReader;

static const Template *find_earlier(SpecReader *reader, const Node *name) {
    const Template *earlier = table_find_text(&reader->spec->by_name, name->text);
    if (!earlier) {
        Suggestion suggestion = {.given = name->text};
        for (int i = 0; i < reader->spec->template_count; i++)
            suggest(&suggestion, reader->spec->templates[i]->name);
        diagnostic_suggest(REJECT(reader->store, name, "no earlier case of this file is called %s",
                                  node_quote(name).text),
                           &suggestion);
    } else if (earlier->matrix.axis_count || earlier->keys[KEY_AFTER]) {
        REJECT(reader->store, name, "%s cannot run first, since it has %s", node_quote(name).text,
               earlier->matrix.axis_count ? "a matrix" : "\"after\" itself");
        return NULL;
    }
    return earlier && !earlier->is_broken ? earlier : NULL;
}

static void read_after(SpecReader *reader, Template *template) {
    enum { MOST_EARLIER = 128 };
    Store *store = reader->store;
    const Node *names = template->keys[KEY_AFTER];
    if (!names)
        return;
    long errors = store_errors(store);
    if (node_length(names) > MOST_EARLIER)
        REJECT(store, names, "\"after\" names at most %d cases", MOST_EARLIER);
    else
        outline_plain(store, "after", names, case_keys[KEY_AFTER].form);
    template->is_broken |= store_errors(store) > errors;
    for (int i = 0; !template->is_broken && i < node_length(names); i++) {
        const Template *earlier = find_earlier(reader, node_item(names, i));
        *ARENA_PUSH(&store->arena, template->after, template->after_count) = earlier;
        template->is_broken = !earlier;
    }
}

static void add_case(SpecReader *reader, Document *document, const Node *node) {
    Store *store = reader->store;
    Spec *spec = reader->spec;
    if (node->kind != NODE_MAP) {
        slip_explain(REJECT(store, node, "a case must be a map, not %s", node_quote(node).text),
                     node, NULL);
        return;
    }
    Template *template = ARENA_NEW(&store->arena, Template, 1);
    template_read(document, node, template);
    filter_values_note(document, template);
    read_after(reader, template);
    if (!template->name)
        return;
    void **place = table_place_text(&spec->by_name, &store->arena, template->name);
    const Template *earlier = *place;
    if (earlier) {
        const Node *name = template->keys[KEY_NAME];
        diagnostic_hint(REJECT(store, name, "two cases are called %s", node_quote(name).text),
                        "the first is on line %d", earlier->position.line);
    } else {
        *place = template;
    }
    *ARENA_PUSH(&store->arena, spec->templates, spec->template_count) = template;
}

bool spec_check_version(Store *store, const Node *version) {
    int64_t number;
    if (!version || (node_to_integer(version, &number) && number == 1))
        return true;
    REJECT(store, version, "this opspec reads format 1, not %s", node_quote(version).text);
    return false;
}

static void read_suite(SpecReader *reader, Document *document, const Node *top) {
    Store *store = reader->store;
    const Node *cases = node_get(top, "cases");
    long errors = store_errors(store);
    document->defaults = check_case_keys(store, top, document_keys, false);
    document->has_unknown_key = store_errors(store) > errors;
    if (cases && cases->kind != NODE_LIST) {
        diagnostic_hint(
            REJECT(store, cases, "\"cases\" must be a list, not %s", node_quote(cases).text),
            "start each case with \"- \"");
        return;
    }
    int64_t weight = 0;
    for (int i = 0; i < top->count; i++)
        weight += 1 + (node_value(top, i) == cases ? 0 : node_weight(node_value(top, i)));
    const Node *rules = node_get(document->defaults, "rules");
    for (int i = 0; node_is(rules, NODE_LIST) && i < rules->count; i++) {
        rule_list_add(&document->rules, &store->arena, &rules->items[i]);
        weight -= rule_names_cases(&rules->items[i]) ? node_weight(&rules->items[i]) : 0;
    }
    if (!cases || !store_repeat(store, cases, weight * MAX(cases->count - 1, 0)))
        return;
    for (int i = 0; i < cases->count && !store_is_swamped(store); i++)
        add_case(reader, document, &cases->items[i]);
}

static void read_document(SpecReader *reader, const Node *top, const char *folder) {
    Store *store = reader->store;
    if (top->kind == NODE_NULL || (top->kind == NODE_MAP && !top->count))
        return;
    if (top->kind != NODE_MAP) {
        slip_explain(
            REJECT(store, top, "a spec must be a map of keys, not %s", node_quote(top).text), top,
            NULL);
        return;
    }
    if (!spec_check_version(store, node_get(top, "opspec")))
        return;
    Document document = {.store = store, .folder = folder, .names = &reader->names};
    if (node_find(top, "cases"))
        read_suite(reader, &document, top);
    else
        add_case(reader, &document, top);
    if (store_is_swamped(store))
        return;
    document_check_demands(&document);
    filter_values_report(&document);
}

// Any other list is an axis's, and is passed over.
static void refuse_bare_cases(Store *store, const Node *list) {
    const Node *first = node_length(list) ? list->items : NULL;
    if (node_find(first, "op") && node_find(first, "inputs"))
        diagnostic_hint(REJECT(store, first, "a list of cases must stand under \"cases\""),
                        "start the file with the line \"cases:\"");
}

static void read_documents(SpecReader *reader, const char *path, const Node *documents) {
    Store *store = reader->store;
    if (documents->count == 1 && documents->items[0].kind == NODE_LIST) {
        reader->spec->is_list = true;
        refuse_bare_cases(store, documents->items);
        return;
    }
    const char *folder = strcmp(path, "-") ? path_folder(store, path) : store->current_folder;
    for (int i = 0; i < documents->count && !store_is_swamped(store); i++)
        read_document(reader, &documents->items[i], folder);
}

void spec_read(Store *store, const char *path, Spec *spec) {
    *spec = (Spec){.path = path};
    long errors = store_errors(store);
    Node documents;
    const char *ending = strrchr(path, '.');
    if (ending && words_have(".c .cu .py .so", ending))
        diagnostic_hint(diagnose(store->diagnostics, (Position){0}, "%s is not a spec", path),
                        "put --plugin before a kernel's file");
    else if (tree_read(store, path, &documents))
        read_documents(&(SpecReader){store, spec, {&spec->by_name}}, path, &documents);
    spec->is_broken = store_errors(store) > errors || store_is_swamped(store);
}
