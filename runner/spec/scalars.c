#include "spec/scalars.h"

#include <ctype.h>
#include <strings.h>

#include "spec/custom.h"
#include "spec/names.h"
#include "spec/number.h"
#include "spec/regex.h"
#include "spec/slips.h"
#include "spec/version.h"

static bool looks_computed(const char *text) {
    return (isalpha((unsigned char)text[0]) && !words_have("true false", text)) ||
           strpbrk(text, "$*");
}

void reject_misfit(Store *store, Place place, const Node *node, const Form *form) {
    Arena scratch = {0};
    Diagnostic *error =
        REJECT(store, node, "%s\"%s\" must be %s, not %s", place.is_item ? "an item of " : "",
               place.key, form_describe(form, &scratch), node_quote(node).text);
    arena_free(&scratch);
    Suggestion suggestion = {.given = node_text(node)};
    if (suggestion.given && form->scalar == SCALAR_INTEGER && looks_computed(suggestion.given))
        diagnostic_hint(error, "an axis n of the matrix is written $n, and arithmetic $(2 * n)");
    if (suggestion.given && form->choices)
        suggest_words(&suggestion, form->choices);
    slip_explain(error, node, &suggestion);
    if (node->kind == NODE_LIST && !form->item && form->scalar > SCALAR_TEXT && !place.is_item)
        diagnostic_hint(error, "to try each, make it an axis of \"matrix\"");
}

static const char *check_dtype(Store *store, const Node *node) {
    Dtype dtype = dtype_parse(node->text);
    if (dtype)
        return dtype_name(dtype);
    if (strcasecmp(node->text, "float8_e4m3") == 0) {
        REJECT(store, node, "float8_e4m3 is not f8e4m3fn but another type, which opspec lacks");
    } else {
        const char *dot = strrchr(node->text, '.'); // as in np.float32
        Suggestion suggestion = {.given = dot ? dot + 1 : node->text};
        for (int i = 0; i < dtype_count; i++) {
            suggest(&suggestion, dtype_table[i].name);
            suggest_words(&suggestion, dtype_table[i].aliases ? dtype_table[i].aliases : "");
        }
        slip_explain(REJECT(store, node, "unknown dtype %s", node_quote(node).text), node,
                     &suggestion);
    }
    return NULL;
}

// Capitals mean something only in a tag with blocks, which has their sizes too.
static const char *check_layout(Store *store, const Node *node) {
    char *name = arena_string(&store->arena, node->text);
    for (char *letter = strpbrk(name, "0123456789") ? "" : name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    Layout layout;
    Text why = {0};
    LayoutStatus status = layout_named(name, &(Shape){4, {1, 1, 1, 1}}, &layout, &why);
    text_free(&why);
    if (status != LAYOUT_UNKNOWN)
        return name;
    Suggestion suggestion = {.given = node->text};
    suggest_words(&suggestion, layout_names);
    Diagnostic *error = REJECT(store, node, "unknown layout %s", node_quote(node).text);
    diagnostic_hint(error, "write a tag such as nhwc, or one of: %s", layout_names);
    slip_explain(error, node, &suggestion);
    return NULL;
}

static const char *check_operator(Store *store, const Node *node, bool is_step) {
    if (is_step && strcasecmp(node->text, accumulate_step.name) == 0)
        return accumulate_step.name;
    const Operator *op = operator_spelt(node->text);
    if (op && (!is_step || op->map))
        return op->name;
    if (op) {
        diagnostic_hint(REJECT(store, node, "%s cannot be a fused step", op->name),
                        "a step is accumulate or an element-wise operator");
    } else if (!is_step && strncasecmp(node->text, CUSTOM_PREFIX, strlen(CUSTOM_PREFIX)) == 0) {
        return custom_check_name(store, node);
    } else {
        Suggestion suggestion = {.given = node->text};
        for (int i = 0; operator_at(i); i++)
            suggest(&suggestion, operator_at(i)->name);
        if (is_step)
            suggest(&suggestion, accumulate_step.name);
        Diagnostic *error = REJECT(store, node, "unknown operator %s", node_quote(node).text);
        if (suggestion.best[0] || slip_in_node(node))
            slip_explain(error, node, &suggestion);
        else
            diagnostic_hint(error, "`opspec ops` lists them%s",
                            is_step ? "" : "; one of your own is custom.NAME");
    }
    return NULL;
}

static const char *note_operator(Store *store, const char *name) {
    void **place = name ? table_place_text(&store->noted, &store->arena, name) : NULL;
    if (place && !*place) {
        *place = store;
        strings_add(&store->operators, &store->arena, name);
    }
    return name;
}

// Curly quotes around text would silently become a part of it.
static const char *check_text(Store *store, const Node *node) {
    static const char opening[] = "“", closing[] = "”";
    const char *end = strstr(node->text, closing);
    if (node->is_quoted || strstr(node->text, opening) != node->text || !end ||
        end[strlen(closing)])
        return node->text;
    slip_explain(REJECT(store, node, "the quotes would be a part of this text"), node, NULL);
    return NULL;
}

// For the kinds whose misfits all get the same message.
static const char *spelling(Store *store, const Node *node, const Form *form) {
    const char *choice = form->choices ? choice_find(form->choices, node->text, &store->arena) : 0;
    int64_t integer;
    double real;
    Number number;
    bool flag, is_boolean = node_to_boolean(node, &flag);
    const char *text = !is_boolean ? node->text : flag ? "true" : "false";
    switch (form->scalar) {
    case SCALAR_ANY:
        return choice ? choice : text;
    case SCALAR_INTEGER:
        return node_to_integer(node, &integer) && !slip_is_dotted_thousand(text) ? text : NULL;
    case SCALAR_REAL:
        return node_to_real(node, &real) ? text : NULL;
    case SCALAR_FLAG:
        return node_to_flag(node, &flag) ? text : NULL;
    case SCALAR_ELEMENT:
        return is_boolean || number_parse(text, &number) ? text : NULL;
    case SCALAR_VERSION:
        return version_is_condition(text) ? text : NULL;
    default:
        return choice;
    }
}

void reject_ambiguous(Store *store, const Node *node) {
    diagnostic_hint(REJECT(store, node, "%s would be read as text", node_quote(node).text),
                    "%s; if text is meant, put it in quotes", slip_in_node(node));
}

const char *scalar_check(Store *store, Place place, const Node *node, const Form *form) {
    switch (form->scalar) {
    case SCALAR_TEXT:
        return check_text(store, node);
    case SCALAR_DTYPE:
        return check_dtype(store, node);
    case SCALAR_LAYOUT:
        return check_layout(store, node);
    case SCALAR_OPERATOR:
        return note_operator(store, check_operator(store, node, false));
    case SCALAR_STEP:
        return check_operator(store, node, true);
    case SCALAR_REGEX:
        return regex_compile(store, node) ? node->text : NULL;
    default:
        break;
    }
    const char *text = spelling(store, node, form);
    if (!text && form->scalar == SCALAR_IMPLEMENTATION) {
        const Implementation *implementation = implementation_named(store, node, form->choices);
        return implementation ? implementation->name : NULL;
    }
    if (!text)
        reject_misfit(store, place, node, form);
    return text;
}
