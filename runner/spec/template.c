#include "spec/template.h"

#include "spec/names.h"
#include "spec/number.h"

static const struct {
    const char *keys, *hint;
} homes[] = {
    {"shape values fill layout file sparse", "it belongs in a tensor, under \"inputs\""},
    {"atol rtol ulp l2", "it belongs under \"tolerance\" or \"attrs\""},
    {"error decimals repeatable batch_invariant", "it belongs under \"expect\""},
    {"axis axes", "an operator's attributes belong under \"attrs\""},
    {"impl device isa", "it belongs under \"when\", in a rule; \"implementations\" says which run"},
    {"opspec cases", "it belongs at the top of a document"},
};

static Suggestion reject_case_key(Store *store, const Node *key, const Key *keys,
                                  const Key *others) {
    const char *hint = key_find(case_keys, key->text) ? "a rule cannot replace it" : NULL;
    for (size_t i = 0; i < LENGTH(homes); i++)
        if (words_have(homes[i].keys, key->text))
            hint = homes[i].hint;
    if (hint) {
        diagnostic_hint(REJECT(store, key, "%s cannot stand here", node_quote(key).text), "%s",
                        hint);
        return (Suggestion){0};
    }
    Suggestion suggestion = {.given = key->text};
    keys_suggest(keys, &suggestion);
    keys_suggest(others, &suggestion);
    reject_key(store, key, &suggestion);
    // A document's own keys have been looked for already.
    return key_find(document_keys, suggestion.best) ? (Suggestion){0} : suggestion;
}

const Node *check_case_keys(Store *store, const Node *map, const Key *others, bool replaceable) {
    const Key *keys = case_keys + (replaceable ? KEY_TOLERANCE : 0);
    Node *mended = NULL;
    for (int i = 0; i < map->count; i++) {
        Node key = *node_key(map, i);
        if (key_find(keys, key.text) || key_find(others, key.text))
            continue;
        Suggestion suggestion = reject_case_key(store, &key, keys, others);
        if (store_is_swamped(store))
            break;
        if (!key_mend(store, map, &key, &suggestion))
            continue;
        if (!mended) {
            map = mended = arena_copy(&store->arena, map, sizeof *map);
            mended->items = arena_copy(&store->arena, map->items, node_children(map) * sizeof *map);
        }
        *(Node *)node_key(mended, i) = key;
    }
    return map;
}

static bool merges_by_name(CaseKey key) {
    return key == KEY_MATRIX || key == KEY_INPUTS || key == KEY_OUTPUTS || key == KEY_ATTRS ||
           key == KEY_OPTIONS;
}

// Tags join in a pair too, which their reader takes apart.
static const Node *join(Arena *arena, CaseKey key, const Node *inherited, const Node *own) {
    Node joined;
    // A matrix takes no references, so one that is no map is there for its reader to refuse.
    if (key == KEY_MATRIX && (own->kind != NODE_MAP || inherited->kind != NODE_MAP))
        return own->kind != NODE_MAP ? own : inherited;
    if (key != KEY_TAGS && own->kind == NODE_MAP && inherited->kind == NODE_MAP) {
        joined = node_merge(inherited, own, arena);
    } else {
        Node pair[] = {*inherited, *own};
        joined = (Node){.position = own->position,
                        .kind = NODE_MERGE,
                        .items = arena_copy(arena, pair, sizeof pair),
                        .count = 2,
                        .has_reference = inherited->has_reference || own->has_reference};
    }
    return arena_copy(arena, &joined, sizeof joined);
}

static void gather_keys(Document *document, const Node *node, Template *template) {
    for (CaseKey key = 0; key < KEY_COUNT; key++) {
        const Node *inherited = node_get(document->defaults, case_keys[key].name);
        const Node *own_key = node_find(node, case_keys[key].name);
        const Node *own = own_key ? node_given(own_key + 1) : NULL;
        template->inherited |= (uint32_t)(inherited != NULL) << key;
        if (own && inherited && (merges_by_name(key) || key == KEY_TAGS))
            template->keys[key] = join(&document->store->arena, key, inherited, own);
        else
            template->keys[key] = own_key ? own : inherited;
    }
}

static void read_name_and_sample(Store *store, Template *template) {
    const Node *name = template->keys[KEY_NAME], *sample = template->keys[KEY_SAMPLE];
    if (name && outline_plain(store, "name", name, case_keys[KEY_NAME].form)) {
        template->name = name->text;
        if (!name->text[0])
            REJECT(store, name, "a case's name cannot be empty");
    }
    if (sample && outline_plain(store, "sample", sample, case_keys[KEY_SAMPLE].form) &&
        node_to_integer(sample, &template->sample) && template->sample < 1)
        REJECT(store, sample, "\"sample\" must be at least 1");
}

// After the operator, or after the axis that gives it.
static const char *default_name(Document *document, const Template *template) {
    Arena *arena = &document->store->arena;
    const Node *op = template->keys[KEY_OP];
    if (!node_text(op))
        return NULL;
    const char *stem = op->has_reference
                           ? arena_substring(arena, op->text + 1, name_length(op->text + 1))
                           : op->text;
    void **place = table_place_text(&document->names->counts, arena, stem);
    int *count = *place = *place ? *place : ARENA_NEW(arena, int, 1);
    const char *name;
    do
        name = ++*count == 1 ? stem : arena_format(arena, "%s-%d", stem, *count);
    while (table_find_text(document->names->taken, name));
    return name;
}

static void check_keys(Outline *outline, Template *template) {
    for (CaseKey key = KEY_OP; key < KEY_COUNT; key++) {
        if (!template->keys[key])
            continue;
        Node *node = arena_copy(&outline->store->arena, template->keys[key], sizeof *node);
        template->keys[key] = node;
        bool is_fine = outline_check(outline, case_keys[key].name, node, case_keys[key].form);
        if (key == KEY_OP && is_fine && !node->has_reference)
            outline->op = operator_find(node->text);
    }
}

// Its ids would tell of variations that were never run.
static void check_axes_used(Store *store, const Matrix *matrix, bool has_defaults) {
    for (int i = 0; i < matrix->axis_count; i++) {
        const Node *key = matrix->axes[i].key;
        if (matrix->axes[i].is_used)
            continue;
        Diagnostic *error =
            REJECT(store, key, "a case never uses the axis %s", node_quote(key).text);
        if (!key->position.source->text)
            continue;
        if (has_defaults)
            diagnostic_hint(error, "write $%s in every case, or drop it with matrix: {%s: null}",
                            key->text, key->text);
        else
            diagnostic_hint(error, "write $%s where its value belongs", key->text);
    }
}

static void read_shared_rules(Document *document, Outline *outline, Template *template) {
    Arena *arena = &document->store->arena;
    for (int i = 0; i < template->matrix.axis_count; i++)
        *table_place_text(&document->axes, arena, template->matrix.axes[i].key->text) = template;
    const Node *rules = node_get(document->defaults, "rules");
    if (!rules || rules->kind == NODE_LIST)
        rules = rule_list_choose(&document->rules, arena, template->name,
                                 outline->op ? outline->op->name : NULL, &template->matrix);
    template_read_rules(document, outline, rules, true, template);
}

void template_read(Document *document, const Node *node, Template *template) {
    Store *store = document->store;
    long errors = store_errors(store);
    node = check_case_keys(store, node, document->defaults ? NULL : document_keys, false);
    *template = (Template){.position = node->position,
                           .node = node,
                           .defaults = document->defaults,
                           .folder = document->folder};
    gather_keys(document, node, template);
    if (!template->keys[KEY_OP] && store_errors(store) == errors && !document->has_unknown_key)
        diagnostic_hint(REJECT(store, node, "the case has no \"op\""), "`opspec ops` lists them");
    read_name_and_sample(store, template);
    matrix_read(store, template->keys[KEY_MATRIX], template->folder, &template->matrix);

    Arena scratch = {0};
    Outline outline = {.store = store,
                       .matrix = &template->matrix,
                       .references = &template->references,
                       .scratch = &scratch};
    check_keys(&outline, template);
    if (!template->name)
        template->name = default_name(document, template);
    template_read_filters(document, template);
    read_shared_rules(document, &outline, template);
    template_read_rules(document, &outline, node_get(node, "rules"), false, template);

    if (store_errors(store) == errors && !document->has_unknown_key)
        check_axes_used(store, &template->matrix, template->inherited & 1u << KEY_MATRIX);
    // Those of --rules serve many specs, and come too late to make an axis count as used.
    if (store->given_rules)
        read_shared_rules(store->given_rules, &outline, template);
    arena_free(&scratch);
    matrix_label(store, &template->matrix);
    template->is_broken =
        store_errors(store) > errors || document->has_unknown_key || !template->matrix.size;
}
