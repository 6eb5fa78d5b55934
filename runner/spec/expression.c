#include "spec/expression.h"

#include <ctype.h>

#include "spec/number.h"
#include "spec/slips.h"

// They bound the recursion of evaluation and of parsing.
enum { MAX_TERMS = 1000, MAX_DEPTH = 64 };

typedef enum Level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_TERM,
} Level;

static const struct {
    const char *sign;
    Level level;
    Operation operation;
} infixes[] = {
    {"or", LEVEL_OR, DO_OR},
    {"and", LEVEL_AND, DO_AND},
    {"==", LEVEL_COMPARISON, DO_EQUAL},
    {"!=", LEVEL_COMPARISON, DO_UNEQUAL},
    {"<=", LEVEL_COMPARISON, DO_AT_MOST},
    {">=", LEVEL_COMPARISON, DO_AT_LEAST},
    {"<", LEVEL_COMPARISON, DO_LESS},
    {">", LEVEL_COMPARISON, DO_GREATER},
    {"+", LEVEL_SUM, DO_ADD},
    {"-", LEVEL_SUM, DO_SUBTRACT},
    {"*", LEVEL_PRODUCT, DO_MULTIPLY},
    {"//", LEVEL_PRODUCT, DO_DIVIDE},
    {"/", LEVEL_PRODUCT, DO_DIVIDE},
    {"%", LEVEL_PRODUCT, DO_REMAINDER},
};

typedef struct Parser {
    Arena *arena;
    const Matrix *matrix;
    const char *rest;
    int terms, depth;
    const char *problem; // the first one
    const char *problem_at;
    Compiled result;
} Parser;

static const Expression zero = {.operation = DO_NUMBER};

static const Expression *give_up(Parser *parser, const char *problem) {
    if (!parser->problem) {
        parser->problem = problem;
        parser->problem_at = parser->rest;
    }
    parser->rest = "";
    return &zero;
}

static void skip_space(Parser *parser) {
    parser->rest += strspn(parser->rest, " \t\r\n");
}

static bool accept(Parser *parser, const char *sign) {
    skip_space(parser);
    size_t length = strlen(sign);
    if (strncmp(parser->rest, sign, length) != 0 ||
        (isalpha((unsigned char)*sign) && name_length(parser->rest) != length))
        return false;
    parser->rest += length;
    return true;
}

static const Expression *make(Parser *parser, Expression expression) {
    return arena_copy(parser->arena, &expression, sizeof expression);
}

static const char *take(Parser *parser, size_t length) {
    parser->rest += length;
    return arena_substring(parser->arena, parser->rest - length, length);
}

static const Expression *parse_path(Parser *parser) {
    const char *name = take(parser, name_length(parser->rest));
    Expression path = {.operation = DO_PATH,
                       .axis = matrix_find(parser->matrix, name, strlen(name))};
    if (path.axis)
        *ARENA_PUSH(parser->arena, parser->result.axes, parser->result.axis_count) = path.axis;
    else if (!parser->result.missing)
        parser->result.missing = name;

    while (*parser->rest == '.' || *parser->rest == '[') {
        bool is_bracket = *parser->rest++ == '[';
        size_t length = name_length(parser->rest);
        if (!length)
            return give_up(parser, "expected a field's name or an item's number");
        strings_add(&path.fields, parser->arena, take(parser, length));
        if (is_bracket && !accept(parser, "]"))
            return give_up(parser, "expected \"]\"");
    }
    return make(parser, path);
}

static const Expression *parse_number(Parser *parser) {
    const char *text = parser->rest;
    size_t length = 0;
    char exponent = text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 'p' : 'e';
    while (isalnum((unsigned char)text[length]) || text[length] == '.' ||
           ((text[length] == '-' || text[length] == '+') && tolower(text[length - 1]) == exponent))
        length++;
    Node node = {.kind = NODE_SCALAR, .text = arena_substring(parser->arena, text, length)};
    Value value = {.text = node.text};
    if (!node_to_real(&node, &value.real))
        return give_up(parser, "expected a number");
    value.kind = node_to_integer(&node, &value.integer) ? VALUE_INTEGER : VALUE_REAL;
    parser->rest += length;
    return make(parser, (Expression){.operation = DO_NUMBER, .constant = value});
}

static const Expression *parse_text(Parser *parser) {
    const char *end = strchr(parser->rest + 1, *parser->rest);
    if (!end)
        return give_up(parser, "the quotes are not closed");
    parser->rest++;
    Value value = {.kind = VALUE_TEXT, .text = take(parser, (size_t)(end - parser->rest))};
    parser->rest++;
    return make(parser, (Expression){.operation = DO_TEXT, .constant = value});
}

static const Expression *parse_level(Parser *parser, Level level);

static const Expression *parse_term(Parser *parser) {
    static const Expression one = {.operation = DO_NUMBER, .constant = {.integer = 1, .real = 1}};
    if (accept(parser, "-"))
        return make(parser, (Expression){DO_SUBTRACT, &zero, parse_level(parser, LEVEL_TERM)});
    accept(parser, "$");
    if (accept(parser, "(")) {
        const Expression *inner = parse_level(parser, LEVEL_OR);
        return accept(parser, ")") ? inner : give_up(parser, "expected an operator or \")\"");
    }
    if (accept(parser, "true") || accept(parser, "True"))
        return &one;
    if (accept(parser, "false") || accept(parser, "False"))
        return &zero;
    if (*parser->rest == '"' || *parser->rest == '\'')
        return parse_text(parser);
    if (isdigit((unsigned char)*parser->rest) || *parser->rest == '.')
        return parse_number(parser);
    return name_length(parser->rest) ? parse_path(parser) : give_up(parser, "expected a value");
}

static bool accept_infix(Parser *parser, Level level, Operation *operation) {
    for (size_t i = 0; i < LENGTH(infixes); i++) {
        if (infixes[i].level == level && accept(parser, infixes[i].sign)) {
            *operation = infixes[i].operation;
            return true;
        }
    }
    return false;
}

// A term, or else what follows a "not": the two ways in which expressions nest.
static const Expression *parse_nested(Parser *parser, bool is_term) {
    if (++parser->terms > MAX_TERMS)
        return give_up(parser, "it has more than the limit of 1,000 terms");
    if (parser->depth == MAX_DEPTH)
        return give_up(parser, "it is nested deeper than the limit of 64 levels");
    parser->depth++;
    const Expression *inner = is_term ? parse_term(parser) : parse_level(parser, LEVEL_NOT);
    parser->depth--;
    return inner;
}

static const Expression *parse_level(Parser *parser, Level level) {
    if (level == LEVEL_NOT && accept(parser, "not"))
        return make(parser, (Expression){DO_NOT, parse_nested(parser, false)});
    if (level == LEVEL_TERM)
        return parse_nested(parser, true);

    const Expression *left = parse_level(parser, level + 1);
    Operation operation;
    for (int count = 0; accept_infix(parser, level, &operation); count++) {
        if (count && level == LEVEL_COMPARISON)
            return give_up(parser, "join two comparisons with \"and\"");
        left = make(parser, (Expression){operation, left, parse_level(parser, level + 1)});
    }
    return left;
}

static const Expression *parse_reference(Parser *parser) {
    const Expression *root;
    if (parser->rest[1] == '(') {
        // Adding 0 keeps `$(n)` arithmetic, although it holds only a path.
        root = make(parser, (Expression){DO_ADD, parse_level(parser, LEVEL_TERM), &zero});
    } else {
        parser->rest++;
        root = name_length(parser->rest) ? parse_path(parser) : give_up(parser, "expected a name");
    }
    if (*parser->rest)
        give_up(parser, "a reference is a whole value, and arithmetic is written $(n + 1)");
    return root;
}

static void reject(Store *store, const Node *source, const Parser *parser) {
    Node rest = {.position = source->position, .kind = NODE_SCALAR, .text = parser->problem_at};
    Diagnostic *error = REJECT(store, source, "invalid expression: %s", parser->problem);
    if (slip_in_node(source) && !isdigit((unsigned char)*source->text))
        slip_explain(error, source, NULL);
    else if (*rest.text && strchr("=&|!", *rest.text))
        diagnostic_hint(error, "conditions are written with ==, !=, and, or, not");
    else
        diagnostic_hint(error, "at %s", *rest.text ? node_quote(&rest).text : "its end");
}

Compiled expression_compile(Store *store, const Node *source, bool is_reference,
                            const Matrix *matrix) {
    Parser parser = {.arena = &store->arena, .matrix = matrix, .rest = source->text};
    const Expression *root =
        is_reference ? parse_reference(&parser) : parse_level(&parser, LEVEL_OR);
    skip_space(&parser);
    if (*parser.rest)
        give_up(&parser, "expected an operator");
    if (parser.problem) {
        reject(store, source, &parser);
        return (Compiled){0};
    }
    parser.result.root = parser.result.missing ? NULL : root;
    return parser.result;
}

void expression_reject_missing(Store *store, const Node *source, const Compiled *compiled,
                               const Matrix *matrix) {
    Node name = {.position = source->position, .kind = NODE_SCALAR, .text = compiled->missing};
    Suggestion suggestion = {.given = name.text};
    matrix_suggest(matrix, &suggestion);
    Diagnostic *error = REJECT(store, source, "the case has no axis %s", node_quote(&name).text);
    if (suggestion.best[0] || slip_in_node(&name))
        slip_explain(error, &name, &suggestion);
    else if (!source->has_reference)
        diagnostic_hint(error, "text in a condition stands in quotes");
}
