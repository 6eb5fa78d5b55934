#include "spec/attributes.h"

#include "spec/names.h"
#include "spec/number.h"
#include "spec/scalars.h"
#include "spec/slips.h"

static bool parse_numbers(Arena *arena, const AttrDecl *decl, const Node *node, Attr *attr) {
    bool is_list = decl->type == ATTR_INTS || decl->type == ATTR_REALS;
    bool is_whole = decl->type == ATTR_INT || decl->type == ATTR_INTS;
    int count = node_length(node);
    if (node->kind == NODE_LIST && !is_list)
        return false;
    int64_t *integers = ARENA_NEW(arena, int64_t, count);
    double *reals = ARENA_NEW(arena, double, count);
    for (int i = 0; i < count; i++)
        if (is_whole ? !node_to_integer(node_item(node, i), &integers[i])
                     : !node_to_real(node_item(node, i), &reals[i]))
            return false;
    *attr = is_whole ? attr_of_ints(arena, decl->name, integers, count, is_list)
                     : attr_of_reals(arena, decl->name, reals, count, is_list);
    return true;
}

static bool parse_attr(Arena *arena, const AttrDecl *decl, const Node *node, Attr *attr) {
    bool flag;
    const char *text = node_text(node);
    switch (decl->type) {
    case ATTR_FLAG:
        if (!node_to_flag(node, &flag))
            return false;
        *attr = attr_of_ints(arena, decl->name, &(int64_t){flag}, 1, false);
        return true;
    case ATTR_TEXT:
        if (text && decl->choices)
            text = choice_find(decl->choices, text, arena);
        if (text)
            *attr = attr_of_text(arena, decl->name, text);
        return text != NULL;
    case ATTR_DTYPE:
        if (!text || !dtype_parse(text))
            return false;
        *attr = attr_of_text(arena, decl->name, dtype_name(dtype_parse(text)));
        return true;
    default:
        return parse_numbers(arena, decl, node, attr);
    }
}

const Attr *attrs_read(Store *store, const Operator *op, const Node *map, Position position,
                       Arena *arena) {
    bool are_known = true;
    for (int i = 0; i < node_entries(map); i++)
        if (node_given(node_value(map, i)))
            are_known &= attr_named(store, op, node_key(map, i)) != NULL;

    const Attr *list = NULL, **end = &list;
    for (const AttrDecl *decl = op->attrs; decl && decl->name; decl++) {
        const Node *node = node_get(map, decl->name);
        if (!node && decl->required && are_known)
            diagnose(store->diagnostics, map ? map->position : position,
                     "%s needs the attribute \"%s\"", op->name, decl->name);
        if (!node && !decl->fallback)
            continue;
        Attr *attr = ARENA_NEW(arena, Attr, 1);
        if (!node) {
            *attr = attr_default(arena, decl);
        } else if (!parse_attr(arena, decl, node, attr)) {
            reject_misfit(store, (Place){decl->name}, node, form_of_attr(decl, arena));
            continue;
        }
        *end = attr;
        end = &attr->next;
    }
    return list;
}

AttrType attr_narrowest_type(const Node *node, Arena *arena) {
    static const AttrType types[] = {ATTR_INT, ATTR_FLAG, ATTR_REAL, ATTR_TEXT, ATTR_INTS};
    Attr attr;
    for (size_t i = 0; i < LENGTH(types); i++)
        if (parse_attr(arena, &(AttrDecl){"", types[i]}, node, &attr))
            return types[i];
    return ATTR_REALS;
}

static bool parse_option(const ImplList *known_impls, const char *name, const Node *node,
                         Arena *arena, Attr *attr) {
    bool is_undeclared = false;
    for (int i = 0; i < known_impls->count; i++) {
        const OptionDecl *option = implementation_option(known_impls->items[i], name);
        if (option && parse_attr(arena, &option->attr, node, attr))
            return true;
        is_undeclared |= !option && implementation_knows_option(known_impls->items[i], name);
    }
    return is_undeclared &&
           parse_attr(arena, &(AttrDecl){name, attr_narrowest_type(node, arena)}, node, attr);
}

static bool option_has_choice(const Store *store, const char *name, const char *text) {
    for (int i = 0; i < store->known_impls->count; i++) {
        const OptionDecl *option = implementation_option(store->known_impls->items[i], name);
        if (option && words_have(option->attr.choices, text))
            return true;
    }
    return false;
}

static const Attr *with_option(Store *store, const Attr *list, const Node *key, const Node *node,
                               Arena *arena) {
    Attr attr;
    if (!parse_option(store->known_impls, key->text, node, arena, &attr)) {
        const Form *form = option_named(store, key, arena);
        if (form)
            reject_misfit(store, (Place){key->text}, node, form);
        return list;
    }
    if (attr.text && slip_is_ambiguous(node) && !option_has_choice(store, key->text, attr.text))
        reject_ambiguous(store, node);
    if (strcmp(attr.name, "threads") == 0 && attr.ints[0] < 1)
        REJECT(store, node, "\"threads\" must be at least 1");
    return attrs_with(arena, list, attr);
}

const Attr *options_read(Store *store, const Node *map, Arena *arena) {
    const Attr *list = NULL;
    for (int i = 0; i < node_entries(map); i++)
        if (node_given(node_value(map, i)))
            list = with_option(store, list, node_key(map, i), node_value(map, i), arena);
    if (!list)
        return store->overrides;
    for (const Attr *override = store->overrides; override; override = override->next)
        list = attrs_with(arena, list, *override);
    return list;
}

static Node node_of_argument(const char *text, Arena *arena) {
    if (text[0] != '[') // a shell takes quotes away, so they cannot be asked for
        return (Node){.kind = NODE_SCALAR, .text = text, .is_quoted = true};
    Strings words = strings_split(arena, text, "[], ");
    Node *items = ARENA_NEW(arena, Node, words.count);
    for (int i = 0; i < words.count; i++)
        items[i] = (Node){.kind = NODE_SCALAR, .text = words.items[i]};
    return (Node){.kind = NODE_LIST, .items = items, .count = words.count};
}

void options_override(Store *store, const char *assignment) {
    Arena *arena = &store->arena;
    const char *sign = strchr(assignment, '=');
    if (!sign || !sign[1]) {
        diagnose(store->diagnostics, (Position){0}, "--set takes name=value, not \"%s\"",
                 assignment);
        return;
    }
    Node key = {.kind = NODE_SCALAR,
                .text = arena_substring(arena, assignment, (size_t)(sign - assignment))};
    Node value = node_of_argument(arena_string(arena, sign + 1), arena);
    store->overrides = with_option(store, store->overrides, &key, &value, arena);
}
