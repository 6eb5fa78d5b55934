#include "spec/names.h"

#include <strings.h>

#include "spec/slips.h"

void keys_suggest(const Key *keys, Suggestion *suggestion) {
    for (; keys && keys->name; keys++)
        suggest(suggestion, keys->name);
}

void reject_key(Store *store, const Node *key, const Suggestion *suggestion) {
    slip_explain(REJECT(store, key, "unknown key %s", node_quote(key).text), key, suggestion);
}

Suggestion reject_key_of(Store *store, const Form *map, const Node *key) {
    Diagnostic *error = REJECT(store, key, "unknown key %s", node_quote(key).text);
    Text known = {0};
    for (const Key *other = map->keys; other && other->name; other++)
        text_format(&known, " %s", other->name);
    if (map->item)
        diagnostic_hint(error, "write %s", map->what);
    else
        diagnostic_hint(error, "the keys here are:%s", text_string(&known));
    text_free(&known);
    Suggestion suggestion = {.given = key->text};
    keys_suggest(map->keys, &suggestion);
    slip_explain(error, key, &suggestion);
    return suggestion;
}

bool key_mend(Store *store, const Node *map, Node *key, const Suggestion *suggestion) {
    if (!suggestion->best[0] || slip_in_node(key) || node_find(map, suggestion->best))
        return false;
    key->text = arena_string(&store->arena, suggestion->best);
    store->forgiven++;
    return true;
}

// Without a likely slip, the hint lists the `known` names. Frees them.
static void reject_name(Store *store, const Operator *op, const char *noun, const Node *key,
                        Text *known, Suggestion *suggestion) {
    suggest_words(suggestion, text_string(known));
    Diagnostic *error = REJECT(store, key, "%s has no %s %s", op->name, noun, node_quote(key).text);
    if (suggestion->best[0] || slip_in_node(key))
        slip_explain(error, key, suggestion);
    else
        diagnostic_hint(error, "it has%s%s", known->length ? ":" : " none", text_string(known));
    text_free(known);
}

bool port_has_gradient_name(const Operator *op, Names side, const PortDecl *port) {
    if (!op->backward)
        return false;
    return side == NAMES_INPUTS ? port == op->outputs || operator_has_every_dy(op)
                                : !port->no_gradient && !port->sparse && !port->fixed;
}

PortName port_named(Store *store, const Operator *op, Names side, const Node *key,
                    const Key *others) {
    const PortDecl *own = side == NAMES_INPUTS ? op->inputs : op->outputs;
    const PortDecl *opposite = side == NAMES_INPUTS ? op->outputs : op->inputs;
    for (const PortDecl *port = own; port->name; port++)
        if (strcmp(port->name, key->text) == 0)
            return (PortName){port, false};
    for (const PortDecl *port = opposite; port->name && key->text[0] == 'd'; port++)
        if (port_has_gradient_name(op, side, port) && strcmp(port->name, key->text + 1) == 0)
            return (PortName){port, true};
    if (side == NAMES_INPUTS && op->backward && !opposite[1].name && strcmp(key->text, "dy") == 0)
        return (PortName){opposite, true};

    Text known = {0};
    for (const PortDecl *port = own; port->name; port++)
        text_format(&known, " %s", port->name);
    for (const PortDecl *port = opposite; port->name; port++)
        if (port_has_gradient_name(op, side, port))
            text_format(&known, " d%s", port->name);
    Suggestion suggestion = {.given = key->text};
    keys_suggest(others, &suggestion);
    if (suggestion.best[0]) {
        reject_key(store, key, &suggestion);
        text_free(&known);
    } else {
        reject_name(store, op, side == NAMES_INPUTS ? "input" : "output", key, &known, &suggestion);
    }
    return (PortName){0};
}

const AttrDecl *attr_named(Store *store, const Operator *op, const Node *key) {
    for (const AttrDecl *decl = op->attrs; decl && decl->name; decl++)
        if (strcmp(decl->name, key->text) == 0)
            return decl;
    Text known = {0};
    for (const AttrDecl *decl = op->attrs; decl && decl->name; decl++)
        text_format(&known, " %s", decl->name);
    reject_name(store, op, "attribute", key, &known, &(Suggestion){.given = key->text});
    return NULL;
}

static void suggest_options(const OptionDecl *options, Suggestion *suggestion) {
    for (; options && options->attr.name; options++)
        suggest(suggestion, options->attr.name);
}

const Form *option_named(Store *store, const Node *key, Arena *arena) {
    const Form *form = form_of_option(store->known_impls, key->text, arena);
    if (form)
        return form;
    Suggestion suggestion = {.given = key->text};
    suggest_options(common_options, &suggestion);
    for (int i = 0; i < store->known_impls->count; i++) {
        const Implementation *implementation = store->known_impls->items[i];
        suggest_options(implementation->options, &suggestion);
        for (int j = 0; j < implementation->plugin_options.count; j++)
            suggest(&suggestion, implementation->plugin_options.items[j]);
    }
    slip_explain(REJECT(store, key, "no implementation knows the option %s", node_quote(key).text),
                 key, &suggestion);
    return NULL;
}

const Implementation *implementation_named(Store *store, const Node *name, const char *others) {
    const ImplList *known_impls = store->known_impls;
    const Implementation *found = impl_list_find(known_impls, name->text);
    for (int i = 0; !found && i < known_impls->count; i++)
        if (strcasecmp(known_impls->items[i]->name, name->text) == 0)
            found = known_impls->items[i];
    if (found)
        return found;

    Suggestion suggestion = {.given = name->text};
    suggest_words(&suggestion, others ? others : "");
    for (int i = 0; i < known_impls->count; i++)
        suggest(&suggestion, known_impls->items[i]->name);
    Diagnostic *error = REJECT(store, name, "unknown implementation %s", node_quote(name).text);
    if (suggestion.best[0] || slip_in_node(name))
        slip_explain(error, name, &suggestion);
    else
        diagnostic_hint(error, "`opspec impls` lists them; load your own with --plugin FILE");
    return NULL;
}

const Operator *operator_spelt(const char *name) {
    for (int i = 0; operator_at(i); i++)
        if (strcasecmp(operator_at(i)->name, name) == 0)
            return operator_at(i);
    return NULL;
}
