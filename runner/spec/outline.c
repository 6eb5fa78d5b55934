#include "spec/outline.h"

#include "spec/names.h"
#include "spec/number.h"
#include "spec/scalars.h"

typedef struct Visit {
    Place place;
    const Form *form;
    bool may_be_null;
    bool is_axis_value; // a whole one, whose `name` is only its label
} Visit;

static void check(Outline *outline, Node *node, Visit visit);

static bool is_same(const Node *a, const Node *b) {
    return a->items == b->items;
}

// Stores a child that was respelt. The items are copied first, since aliases may share them.
static void replace_child(Outline *outline, Node *parent, const Node *original, size_t index,
                          const Node *child) {
    if (is_same(&parent->items[index], child))
        return;
    if (is_same(parent, original))
        parent->items =
            arena_copy(&outline->store->arena, parent->items, node_children(parent) * sizeof(Node));
    ((Node *)parent->items)[index] = *child;
}

static void check_child(Outline *outline, Node *parent, const Node *original, size_t index,
                        Visit visit) {
    Node child = parent->items[index];
    check(outline, &child, visit);
    replace_child(outline, parent, original, index, &child);
}

// Checks what a path leads to in one value, from step `depth` on. False if it leads nowhere.
static bool check_field(Outline *outline, Node *node, const Strings *fields, int depth,
                        Visit visit) {
    if (depth == fields->count) {
        visit.is_axis_value = depth == 0;
        check(outline, node, visit);
        return true;
    }
    const Node *next = path_step(node, fields->items[depth]);
    if (!next)
        return false;
    Node child = *next, original = *node;
    bool is_found = check_field(outline, &child, fields, depth + 1, visit);
    replace_child(outline, node, &original, (size_t)(next - node->items), &child);
    return is_found;
}

static void reject_path(Outline *outline, const Node *reference, const Expression *path) {
    Suggestion suggestion = {.given = path->fields.items[0]};
    const Node *first = path->axis->is_range ? NULL : path->axis->values.items;
    for (int i = 0; !node_find(first, suggestion.given) && i < node_entries(first); i++)
        suggest(&suggestion, node_key(first, i)->text);
    diagnostic_suggest(REJECT(outline->store, reference,
                              "no value of the axis %s has the field in %s",
                              node_quote(path->axis->key).text, node_quote(reference).text),
                       &suggestion);
}

static void check_integer(Outline *outline, const Node *reference, int64_t value, Visit visit) {
    Node node = node_of_integer(value, reference->position, outline->scratch);
    check(outline, &node, visit);
}

// A value that lacks the field is an error only in a combination that needs it.
static void check_axis(Outline *outline, const Node *reference, const Expression *path,
                       Visit visit) {
    Axis *axis = path->axis;
    bool is_found = axis->count == 0;
    if (axis->is_range && axis->count && !path->fields.count) {
        check_integer(outline, reference, axis->from, visit);
        check_integer(outline, reference, axis_integer(axis, axis->count - 1), visit);
        return;
    }
    Node original = axis->values;
    for (int64_t i = 0; !axis->is_range && i < axis->count; i++) {
        Node value = axis->values.items[i];
        is_found |= check_field(outline, &value, &path->fields, 0, visit);
        replace_child(outline, &axis->values, &original, (size_t)i, &value);
    }
    axis->is_enumerated |= visit.form->choices || (visit.form->scalar >= SCALAR_CHOICE &&
                                                   visit.form->scalar <= SCALAR_IMPLEMENTATION);
    if (!is_found)
        reject_path(outline, reference, path);
}

static const Expression *compile_reference(Outline *outline, const Node *node) {
    Store *store = outline->store;
    const Expression *known = table_find_text(outline->references, node->text);
    if (known)
        return known;
    Compiled compiled = expression_compile(store, node, true, outline->matrix);
    for (int i = 0; i < compiled.axis_count; i++)
        compiled.axes[i]->is_used = true;
    if (compiled.missing)
        expression_reject_missing(store, node, &compiled, outline->matrix);
    *table_place_text(outline->references, &store->arena, node->text) = (void *)compiled.root;
    return compiled.root;
}

static void check_reference(Outline *outline, const Node *node, Visit visit) {
    if (!outline->matrix) {
        diagnostic_hint(
            REJECT(outline->store, node, "\"%s\" cannot refer to an axis", visit.place.key),
            "write $$ for a dollar sign");
        return;
    }
    const Expression *expression = compile_reference(outline, node);
    if (!expression)
        return;
    if (expression->operation != DO_PATH) {
        ScalarKind kind = visit.form->scalar;
        if (kind == SCALAR_NONE || kind > SCALAR_ELEMENT)
            reject_misfit(outline->store, visit.place, node, visit.form);
        return;
    }
    const void *key[] = {expression, visit.form, visit.may_be_null ? visit.form : NULL,
                         outline->op};
    void **place = table_place(&outline->followed, outline->scratch, key, sizeof key);
    if (!*place) {
        *place = outline;
        check_axis(outline, node, expression, visit);
    }
}

static void check_list(Outline *outline, Node *list, Visit visit) {
    const Form *form = visit.form;
    if (form->length && list->count != form->length) {
        REJECT(outline->store, list, "%s\"%s\" must be %s, not a list of %d",
               visit.place.is_item ? "an item of " : "", visit.place.key, form->what, list->count);
        return;
    }
    if (form->is_checked && !list->has_reference)
        return;
    Visit item = {{visit.place.key, true}, form->item, form->has_gaps};
    Node original = *list;
    for (int i = 0; i < list->count; i++) {
        long errors = store_errors(outline->store);
        check_child(outline, list, &original, (size_t)i, item);
        // One wrong idea of what the list holds would else be reported for every item.
        if (store_errors(outline->store) > errors && list->items[i].kind == NODE_SCALAR &&
            !list->items[i].has_reference && form->item->scalar < SCALAR_CHOICE)
            return;
    }
}

// The form of one port's value, which is a list of them if the port is variadic.
static const Form *port_form(Outline *outline, const Form *map, const Node *key) {
    const Form *entry = map->entry;
    if (outline->op) {
        PortName name = port_named(outline->store, outline->op, map->names, key, map->keys);
        if (!name.port || !name.port->variadic)
            return name.port ? entry : NULL;
    }
    if (map->keys)
        return entry;
    Form list = *entry;
    list.item = entry;
    list.has_gaps = true;
    list.is_checked = false;
    return arena_copy(outline->scratch, &list, sizeof list);
}

// For a key that is not a fixed one. NULL, and an error by now, if the map does not take it.
static const Form *entry_form(Outline *outline, const Form *map, const Node *key) {
    const AttrDecl *decl;
    switch (map->names) {
    case NAMES_ANY:
        return map->entry;
    case NAMES_INPUTS:
    case NAMES_OUTPUTS:
        return port_form(outline, map, key);
    case NAMES_ATTRS:
        if (!outline->op)
            return form_of_any_attr(key->text, outline->scratch);
        decl = attr_named(outline->store, outline->op, key);
        return decl ? form_of_attr(decl, outline->scratch) : NULL;
    case NAMES_OPTIONS:
        return option_named(outline->store, key, outline->scratch);
    default:
        return NULL;
    }
}

// For a key of a map that takes only fixed ones. NULL unless it was mended.
static const Key *unknown_key(Outline *outline, Node *map, const Node *original, int entry,
                              const Form *form) {
    Node key = *node_key(map, entry);
    Suggestion suggestion = reject_key_of(outline->store, form, &key);
    if (!outline->matrix || !key_mend(outline->store, map, &key, &suggestion))
        return NULL;
    replace_child(outline, map, original, 2 * (size_t)entry, &key);
    return key_find(form->keys, key.text);
}

static void check_entries(Outline *outline, Node *map, Visit visit) {
    long errors = store_errors(outline->store);
    Node original = *map;
    for (int i = 0; i < map->count; i++) {
        const Node *key = node_key(map, i);
        if (visit.is_axis_value && node_is_word(key, "name"))
            continue;
        const Key *fixed = key_find(visit.form->keys, key->text);
        if (!fixed && !visit.form->names)
            fixed = unknown_key(outline, map, &original, i, visit.form);
        const Form *form = fixed ? fixed->form : entry_form(outline, visit.form, key);
        if (form)
            check_child(outline, map, &original, 2 * (size_t)i + 1,
                        (Visit){{node_key(map, i)->text}, form, !fixed || !fixed->required});
        if (store_errors(outline->store) > errors && store_is_swamped(outline->store))
            return;
    }
    for (const Key *key = visit.form->keys; key && key->name; key++)
        if (key->required && !node_find(map, key->name) && store_errors(outline->store) == errors)
            REJECT(outline->store, map, "\"%s\" is missing here", key->name);
}

static void check_map(Outline *outline, Node *map, Visit visit) {
    const Operator *op = outline->op;
    if (visit.form == &step_form) {
        const char *name = node_text(node_get(map, "op"));
        outline->op = name ? step_find(name) : NULL;
    }
    check_entries(outline, map, visit);
    outline->op = op;
}

static void check(Outline *outline, Node *node, Visit visit) {
    const Form *form = visit.form;
    if (node->kind == NODE_SCALAR && node->has_reference) {
        check_reference(outline, node, visit);
    } else if (node->kind == NODE_SCALAR) {
        const char *text = scalar_check(outline->store, visit.place, node, form);
        if (text && text != node->text && strcmp(text, node->text) != 0)
            node->text = text;
    } else if (node->kind == NODE_LIST && form->item) {
        check_list(outline, node, visit);
    } else if (node->kind == NODE_MAP && (form->keys || form->names)) {
        check_map(outline, node, visit);
    } else if (node->kind == NODE_MERGE) {
        Node original = *node;
        check_child(outline, node, &original, 0, visit);
        check_child(outline, node, &original, 1, visit);
    } else if (node->kind != NODE_NULL || !visit.may_be_null) {
        reject_misfit(outline->store, visit.place, node, form);
    }
}

bool outline_check(Outline *outline, const char *key, Node *node, const Form *form) {
    long errors = store_errors(outline->store);
    // A reference to a null leaves the key out, which a case can do with any but its operator.
    bool may_be_null = outline->matrix && form->scalar != SCALAR_OPERATOR;
    check(outline, node, (Visit){{key}, form, may_be_null});
    return store_errors(outline->store) == errors;
}

bool outline_plain(Store *store, const char *key, const Node *node, const Form *form) {
    Arena scratch = {0};
    Node copy = *node;
    bool is_fine = outline_check(&(Outline){.store = store, .scratch = &scratch}, key, &copy, form);
    arena_free(&scratch);
    return is_fine;
}
