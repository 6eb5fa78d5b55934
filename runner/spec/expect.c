#include "spec/settings.h"

#include <math.h>

#include "spec/batch.h"
#include "spec/literals.h"
#include "spec/number.h"
#include "spec/regex.h"

static const char *const kind_names[] = {
    [ERROR_ANY] = "any",
    [ERROR_INVALID_ARGUMENT] = "invalid_argument",
    [ERROR_UNIMPLEMENTED] = "unimplemented",
    [ERROR_OUT_OF_MEMORY] = "out_of_memory",
    [ERROR_OTHER] = "other",
};

const char *error_kind_name(ErrorKind kind) {
    return kind_names[kind];
}

static bool matches_regex(const Regex *regex, const char *message, Text *why) {
    RegexOutcome outcome = regex_search(regex, message);
    if (outcome != REGEX_FOUND)
        text_format(why, "a message that matches /%s/%s", regex_pattern(regex),
                    outcome == REGEX_GAVE_UP ? " within the limit on matching" : "");
    return outcome == REGEX_FOUND;
}

bool expected_error_matches(const ExpectedError *expected, ErrorKind kind, const char *message,
                            Text *why) {
    if (expected->kind != ERROR_ANY && expected->kind != kind)
        text_format(why, "an error of the kind %s", error_kind_name(expected->kind));
    else if (expected->message && strcmp(expected->message, message) != 0)
        text_format(why, "the message \"%s\"", expected->message);
    else if (expected->contains && !strstr(message, expected->contains))
        text_format(why, "a message that contains \"%s\"", expected->contains);
    else
        return !expected->regex || matches_regex(expected->regex, message, why);
    return false;
}

static const ExpectedError *read_error(Reader *reader, const Node *node) {
    bool flag = false, is_flag = node_to_boolean(node, &flag);
    if (!node || (is_flag && !flag))
        return NULL;
    if (node_text(node) && !node->is_quoted &&
        (is_old_flag(node->text) || reads_as_no(node->text) || node_to_flag(node, &flag)) &&
        !is_flag)
        diagnostic_hint(REJECT(reader->store, node, "%s would be the message that is expected",
                               node_quote(node).text),
                        "write true or false; if the message is meant, put it in quotes");
    ExpectedError *error = ARENA_NEW(reader->arena, ExpectedError, 1);
    if (!is_flag)
        error->message = node_text(node->kind == NODE_MAP ? node_get(node, "message") : node);
    error->contains = node_text(node_get(node, "contains"));
    if (node_get(node, "regex"))
        error->regex = regex_compile(reader->store, node_get(node, "regex"));
    for (ErrorKind kind = 0; kind < LENGTH(kind_names); kind++)
        if (node_is_word(node_get(node, "kind"), kind_names[kind]))
            error->kind = kind;
    return error;
}

static const Recipe *read_output(Reader *reader, const Node *node, const Tensor *output) {
    Recipe *recipe = ARENA_NEW(reader->arena, Recipe, 1);
    Tensor tensor = *output;
    if (node->kind == NODE_MAP)
        literals_open(reader, node, true, &tensor, recipe);
    else
        literals_read(reader, node, true, &tensor, recipe);
    return recipe;
}

// True if it gave any values.
static bool read_port(Reader *reader, const Node *key, Slots slots, const Recipe **recipes) {
    Tensor **outputs = reader->test_case->problem.out;
    const Node *value = key + 1;
    if (slots.is_list && (value->kind != NODE_LIST || value->count != slots.count)) {
        REJECT(reader->store, value,
               "%s is a list of %d tensors, so it takes as many lists of values", key->text,
               slots.count);
        return false;
    }
    bool has_any = false;
    for (int i = 0; i < slots.count; i++) {
        const Node *node = node_given(slots.is_list ? &value->items[i] : value);
        int slot = slots.first + i;
        if (node && !outputs[slot])
            REJECT(reader->store, node, "item %d of %s does not exist in this case", i, key->text);
        else if (node)
            recipes[slot] = read_output(reader, node, outputs[slot]);
        has_any |= node != NULL;
    }
    return has_any;
}

static const Recipe *const *read_outputs(Reader *reader, const Node *map, bool serves_both) {
    const Case *test_case = reader->test_case;
    const Recipe **recipes = ARENA_NEW(reader->arena, const Recipe *, test_case->problem.out_count);
    bool has_any = false;
    for (int i = 0; i < map->count; i++) {
        const Node *key = node_key(map, i);
        Slots slots =
            node_given(key + 1) ? output_slots(reader, key, NULL, serves_both) : (Slots){0};
        if (slots.count && !test_case->invalid)
            has_any |= read_port(reader, key, slots, recipes);
    }
    return has_any ? recipes : NULL;
}

void expectation_read(Reader *reader, const Node *node, bool serves_both, Expectation *expect) {
    const Node *outputs = node_get(node, "outputs"), *decimals = node_get(node, "decimals");
    const Node *repeatable = node_get(node, "repeatable");
    *expect = (Expectation){.error = read_error(reader, node_get(node, "error")), .repeats = 1};
    if (outputs && expect->error)
        REJECT(reader->store, node, "a case cannot expect both outputs and an error");
    else if (outputs)
        expect->outputs = read_outputs(reader, outputs, serves_both);

    int64_t count;
    if (decimals && !outputs)
        REJECT(reader->store, decimals,
               "\"decimals\" describes expected \"outputs\", and there are none");
    else if (decimals && read_integer(reader, decimals, "\"decimals\"", 0, 300, &count))
        expect->print_error = 0.5 * pow(10, -(double)count);
    if (repeatable)
        read_integer(reader, repeatable, "\"repeatable\"", 1, INT64_MAX, &expect->repeats);

    const Node *batch = node_get(node, "batch_invariant");
    if (batch && expect->error)
        REJECT(reader->store, node, "a case cannot expect both batch invariance and an error");
    else if (batch)
        expect->batch = batch_read(reader, batch);
}
