// Recursive descent over a formula's lines. Each expression is built as soon as it is read.
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/table.h"
#include "formula/build.h"
#include "formula/token.h"

enum { DEEPEST = 64, MOST_ITEMS = 256 };

typedef struct Parser {
    Builder builder;
    const FormulaLine *lines;
    Table names; // to their Terms
    Strings known;

    int line;
    bool in_names; // it is reading what the line defines
    Token token;   // the next one
    int end;       // of the one before
    int depth;
} Parser;

static const char *source_of(const Parser *parser) {
    return parser->in_names ? parser->lines[parser->line].names : parser->lines[parser->line].text;
}

static void advance(Parser *parser) {
    parser->end = parser->token.offset + parser->token.length;
    parser->token = token_at(source_of(parser), parser->end, parser->builder.arena);
}

static void begin(Parser *parser, int line, bool in_names) {
    parser->line = line;
    parser->in_names = in_names;
    parser->token = (Token){0};
    advance(parser);
}

static bool take(Parser *parser, const char *symbol) {
    bool is_next = token_is(parser->token, symbol);
    if (is_next)
        advance(parser);
    return is_next;
}

static FormulaPlace place_of(const Parser *parser, Token token) {
    return (FormulaPlace){parser->line + 1, parser->in_names, token.offset, token.length};
}

static FormulaPlace place_from(const Parser *parser, int offset) {
    return (FormulaPlace){parser->line + 1, parser->in_names, offset, parser->end - offset};
}

static bool reject_token(Parser *parser, const char *wanted) {
    Token token = parser->token;
    if (token.kind == TOKEN_END)
        return build_error(&parser->builder, place_of(parser, token),
                           "the line ends where %s should follow", wanted);
    return build_error(&parser->builder, place_of(parser, token), "%s should stand here, not %.40s",
                       wanted, token.text);
}

static bool defines(const FormulaLine *line, const char *name, Arena *arena) {
    Strings names = strings_split(arena, line->names, ", \t");
    return strings_have(&names, name);
}

// False, with an error, for a name that is not defined.
static bool check_defined(Parser *parser, const Term *term) {
    Builder *builder = &parser->builder;
    if (term->kind != TERM_WORD)
        return true;
    for (int line = parser->line; parser->lines[line].names; line++)
        if (defines(&parser->lines[line], term->text, builder->arena))
            return build_error(builder, term->place,
                               line == parser->line
                                   ? "%s is defined by itself, in a circle"
                                   : "%s is defined further down: a line can only use earlier ones",
                               term->text);
    Suggestion suggestion = {.given = term->text};
    for (int i = 0; i < parser->known.count; i++)
        suggest(&suggestion, parser->known.items[i]);
    return build_error(builder, term->place, "%.40s is no input, attribute or earlier line%s%s%s",
                       term->text, suggestion.best[0] ? "; did you mean " : "", suggestion.best,
                       suggestion.best[0] ? "?" : "");
}

static bool parse_any(Parser *parser, Term *term);

static bool parse_expression(Parser *parser, Term *term) {
    return parse_any(parser, term) && check_defined(parser, term);
}

static bool parse_number(Parser *parser, Term *term) {
    const char *text = parser->token.text;
    char *end;
    errno = 0;
    *term = term_of_integer(strtoll(text, &end, 10));
    if (*end || errno)
        *term = term_of_real(strtod(text, &end));
    if (*end || (text[0] == '0' && isdigit((unsigned char)text[1])))
        return reject_token(parser, "a number");
    advance(parser);
    return true;
}

static bool takes_word(const Operator *op, const char *name) {
    for (const AttrDecl *decl = op->attrs; name && decl && decl->name; decl++)
        if (strcmp(decl->name, name) == 0)
            return decl->type == ATTR_TEXT || decl->type == ATTR_DTYPE;
    return false;
}

static bool parse_argument(Parser *parser, const Operator *op, Argument *argument) {
    Token first = parser->token;
    Arena *arena = parser->builder.arena;
    if (first.kind == TOKEN_NAME &&
        token_is(token_at(source_of(parser), first.offset + first.length, arena), "=")) {
        *argument = (Argument){first.text, place_of(parser, first)};
        advance(parser);
        advance(parser);
    }
    return parse_any(parser, &argument->term) &&
           (takes_word(op, argument->name) || check_defined(parser, &argument->term));
}

// The items between brackets, of a call of `op`, or of a list if that is NULL.
static bool parse_items(Parser *parser, const Operator *op, const char *closing, Argument **items,
                        int *count) {
    while (!take(parser, closing)) {
        if (*count == MOST_ITEMS)
            return build_error(&parser->builder, place_of(parser, parser->token),
                               "a list or a call has a limit of %d items", MOST_ITEMS);
        Argument *item = ARENA_PUSH(parser->builder.arena, *items, *count);
        *item = (Argument){0};
        if (!(op ? parse_argument(parser, op, item) : parse_expression(parser, &item->term)))
            return false;
        if (!take(parser, ",") && !token_is(parser->token, closing))
            return reject_token(parser, op ? "a comma or )" : "a comma or ]");
    }
    return true;
}

static bool parse_list(Parser *parser, Term *list) {
    Argument *arguments = NULL;
    int count = 0;
    if (!parse_items(parser, NULL, "]", &arguments, &count))
        return false;
    Term *items = ARENA_NEW(parser->builder.arena, Term, count);
    for (int i = 0; i < count; i++)
        items[i] = arguments[i].term;
    *list = (Term){TERM_LIST, .items = items, .count = count};
    return true;
}

static bool parse_arange(Parser *parser, Term *result) {
    Term count;
    if (!parse_expression(parser, &count) || !(take(parser, ")") || reject_token(parser, ")")))
        return false;
    Shape shape = {1, {count.integer}};
    if (!count.is_whole || count.integer < 0 || !shape_is_valid(&shape))
        return build_error(&parser->builder, count.place,
                           "arange takes a size, such as x.shape[0]");
    *result =
        (Term){TERM_TENSOR, .value = build_constant(&parser->builder, NULL, 0, shape, OPSPEC_I64)};
    return true;
}

static bool parse_call(Parser *parser, Token name, Term *result) {
    if (strcasecmp(name.text, "arange") == 0)
        return parse_arange(parser, result);
    Suggestion suggestion = {.given = name.text};
    const Operator *op = NULL;
    for (int i = 0; !op && operator_at(i); i++)
        op = strcasecmp(operator_at(i)->name, name.text) == 0 ? operator_at(i) : NULL;
    for (int i = 0; !op && operator_at(i); i++)
        suggest(&suggestion, operator_at(i)->name);
    const char *likely = operator_usually_called(name.text);
    if (!op && likely)
        return build_error(&parser->builder, place_of(parser, name), "%.40s is called %s here",
                           name.text, likely);
    if (!op)
        return build_error(&parser->builder, place_of(parser, name),
                           "there is no operator %.40s; %s%s%s", name.text,
                           suggestion.best[0] ? "did you mean " : "`opspec ops` lists them",
                           suggestion.best, suggestion.best[0] ? "?" : "");
    Argument *arguments = NULL;
    int count = 0;
    if (!parse_items(parser, op, ")", &arguments, &count))
        return false;
    parser->builder.place = place_from(parser, name.offset);
    return build_call(&parser->builder, op, count ? arguments : &(Argument){0}, count, result);
}

static Term term_named(Parser *parser, const char *name) {
    const Term *found = table_find_text(&parser->names, name);
    if (found)
        return *found;
    if (strcasecmp(name, "true") == 0 || strcasecmp(name, "false") == 0)
        return term_of_integer(strcasecmp(name, "true") == 0);
    if (strcasecmp(name, "inf") == 0 || strcasecmp(name, "pi") == 0)
        return term_of_real(strcasecmp(name, "pi") == 0 ? M_PI : INFINITY);
    return (Term){TERM_WORD, .text = name};
}

static bool parse_atom(Parser *parser, Term *term) {
    Token token = parser->token;
    if (token.kind == TOKEN_NUMBER)
        return parse_number(parser, term);
    if (take(parser, "["))
        return parse_list(parser, term);
    if (take(parser, "("))
        return parse_expression(parser, term) && (take(parser, ")") || reject_token(parser, ")"));
    if (token.kind != TOKEN_NAME && token.kind != TOKEN_TEXT)
        return reject_token(parser, "a value");
    advance(parser);
    if (token.kind == TOKEN_NAME && take(parser, "("))
        return parse_call(parser, token, term);
    *term = token.kind == TOKEN_NAME ? term_named(parser, token.text)
                                     : (Term){TERM_TEXT, .text = token.text};
    return true;
}

static bool parse_index(Parser *parser, Term *term) {
    Term index;
    if (term->kind != TERM_LIST && term->kind != TERM_RESULTS)
        return build_error(&parser->builder, term->place,
                           "only a list has items; take part of a tensor with an operator");
    if (!parse_expression(parser, &index) || !(take(parser, "]") || reject_token(parser, "]")))
        return false;
    if (!index.is_whole || index.integer < -term->count || index.integer >= term->count)
        return build_invalid_case(&parser->builder, index.place, "this is no index of a list of %d",
                                  term->count);
    *term = term->items[index.integer + (index.integer < 0 ? term->count : 0)];
    return true;
}

static bool parse_field(Parser *parser, Term *term) {
    Builder *builder = &parser->builder;
    const char *field = parser->token.text;
    if (strcmp(field, "shape") != 0 && strcmp(field, "dtype") != 0)
        return reject_token(parser, "shape or dtype");
    advance(parser);
    int value = term_to_value(builder, term, builder->float_type);
    if (value == NO_VALUE)
        return false;
    const Tensor *tensor = build_tensor(builder, value);
    Term *sizes = ARENA_NEW(builder->arena, Term, tensor->shape.rank);
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        sizes[axis] = term_of_integer(tensor->shape.sizes[axis]);
    *term = field[0] == 's' ? (Term){TERM_LIST, .items = sizes, .count = tensor->shape.rank}
                            : (Term){TERM_TEXT, .text = dtype_name(tensor->dtype)};
    return true;
}

static bool parse_postfix(Parser *parser, Term *term) {
    int start = parser->token.offset;
    bool is_read = parse_atom(parser, term);
    for (;;) {
        term->place = place_from(parser, start);
        bool is_index = is_read && take(parser, "[");
        if (!is_index && !(is_read && take(parser, ".")))
            return is_read;
        is_read =
            check_defined(parser, term) && (is_index ? parse_index : parse_field)(parser, term);
    }
}

// As in Python: `**` binds more tightly than a sign, and from the right.
enum { COMPARISON = 1, EITHER, BOTH, SUM, PRODUCT, SIGN, POWER };

static int precedence_of(Token token) {
    static const char *const symbols[] = {
        [COMPARISON] = "< <= > >= == !=", [EITHER] = "|", [BOTH] = "&", [SUM] = "+ -",
        [PRODUCT] = "* / // % @",         [POWER] = "**"};
    for (int level = COMPARISON; token.kind == TOKEN_SYMBOL && level <= POWER; level++)
        if (words_have(symbols[level], token.text))
            return level;
    return 0;
}

static bool parse_from(Parser *parser, int lowest, Term *term);

static bool parse_operand(Parser *parser, Term *term) {
    int start = parser->token.offset;
    if (!take(parser, "-"))
        return parse_postfix(parser, term);
    if (!parse_from(parser, SIGN, term) || !check_defined(parser, term))
        return false;
    parser->builder.place = place_from(parser, start);
    bool is_built = build_negation(&parser->builder, *term, term);
    term->place = parser->builder.place;
    return is_built;
}

static bool parse_operations(Parser *parser, int lowest, Term *term) {
    int start = parser->token.offset;
    if (!parse_operand(parser, term))
        return false;
    for (int level; (level = precedence_of(parser->token)) >= lowest;) {
        Token symbol = parser->token;
        Term right;
        advance(parser);
        if (!check_defined(parser, term) ||
            !parse_from(parser, level == POWER ? SIGN : level + 1, &right) ||
            !check_defined(parser, &right))
            return false;
        parser->builder.place = place_of(parser, symbol);
        if (!build_binary(&parser->builder, symbol.text, *term, right, term))
            return false;
        term->place = place_from(parser, start);
        // Python would read a < b < c as two comparisons.
        if (level == COMPARISON && precedence_of(parser->token) == COMPARISON)
            return reject_token(parser, "the end of the comparison");
    }
    return true;
}

static bool parse_from(Parser *parser, int lowest, Term *term) {
    if (++parser->depth > DEEPEST)
        return build_error(&parser->builder, place_of(parser, parser->token),
                           "the nesting is deeper than the limit of %d levels", DEEPEST);
    bool is_read = parse_operations(parser, lowest, term);
    parser->depth--;
    return is_read;
}

static bool parse_any(Parser *parser, Term *term) {
    return parse_from(parser, COMPARISON, term);
}

static void define(Parser *parser, const char *name, Term term) {
    Arena *arena = parser->builder.arena;
    *table_place_text(&parser->names, arena, name) = arena_copy(arena, &term, sizeof term);
    strings_add(&parser->known, arena, name);
}

// Gives the line's value its name, or each of its tensors one.
static bool parse_names(Parser *parser, const Term *term) {
    Builder *builder = &parser->builder;
    bool unpacks = strchr(source_of(parser), ',');
    int count = 0, most = term->kind == TERM_RESULTS || term->kind == TERM_LIST ? term->count : 1;
    do {
        Token name = parser->token;
        if (name.kind != TOKEN_NAME)
            return reject_token(parser, "a name");
        if (table_find_text(&parser->names, name.text))
            return build_error(builder, place_of(parser, name),
                               "%.40s has a meaning already: give this line another name",
                               name.text);
        if (count < most)
            define(parser, name.text, unpacks && most > 1 ? term->items[count] : *term);
        count++;
        advance(parser);
    } while (take(parser, ","));
    if (parser->token.kind != TOKEN_END)
        return reject_token(parser, "a comma");
    int fewest = term->kind == TERM_RESULTS ? term->required : most;
    return !unpacks || (count >= fewest && count <= most) ||
           build_invalid_case(builder, place_from(parser, 0), "these are %d names for %d value%s",
                              count, count > most ? most : fewest, most == 1 ? "" : "s");
}

static bool parse_line(Parser *parser, int line) {
    Term term;
    begin(parser, line, false);
    if (!parse_expression(parser, &term))
        return false;
    if (parser->token.kind != TOKEN_END)
        return reject_token(parser, "one of + - * / // % ** @ & | or a comparison");
    begin(parser, line, true);
    return parse_names(parser, &term);
}

static Term term_of_attr(const Attr *attr, Arena *arena) {
    if (!attr || attr->kind == OPSPEC_ATTR_TEXT)
        return (Term){attr ? TERM_TEXT : TERM_NONE, .text = attr ? attr->text : NULL};
    Term *items = ARENA_NEW(arena, Term, attr->count);
    for (int64_t i = 0; i < attr->count; i++)
        items[i] = attr->ints ? term_of_integer(attr->ints[i]) : term_of_real(attr->reals[i]);
    return attr->is_list ? (Term){TERM_LIST, .items = items, .count = (int)attr->count} : *items;
}

// Gives the value of each slot.
static int *define_inputs(Parser *parser, const Inference *call) {
    Builder *builder = &parser->builder;
    int *values = ARENA_NEW(builder->arena, int, call->in_count);
    Term *terms = ARENA_NEW(builder->arena, Term, call->in_count);
    for (int slot = call->in_count - 1; slot >= 0; slot--) {
        const Tensor *input = call->in[slot];
        values[slot] = input ? build_value(builder, input, ORIGIN_INPUT) : NO_VALUE;
        terms[slot] = (Term){input ? TERM_TENSOR : TERM_NONE, .value = values[slot]};
        if (input)
            builder->program->values[values[slot]].slot = slot;
        if (input && input->dtype & DTYPES_FLOAT)
            builder->float_type = input->dtype;
    }
    for (int slot = 0; call->op->inputs[slot].name; slot++)
        define(parser, call->op->inputs[slot].name,
               call->op->inputs[slot].variadic
                   ? (Term){TERM_LIST, .items = terms + slot, .count = call->in_count - slot}
                   : terms[slot]);
    for (const AttrDecl *decl = call->op->attrs; decl && decl->name; decl++)
        define(parser, decl->name,
               term_of_attr(opspec_find(call->attrs, decl->name), builder->arena));
    return values;
}

// Gives the value of each of the operator's outputs, or NULL.
static int *find_results(Parser *parser, Inference *call) {
    Builder *builder = &parser->builder;
    int count = 0;
    while (call->op->outputs[count].name)
        count++;
    int *values = ARENA_NEW(builder->arena, int, count);
    for (int slot = 0; slot < count; slot++) {
        const char *name = call->op->outputs[slot].name;
        const Term *term = table_find_text(&parser->names, name);
        if (!term) {
            infer_unbuilt(call, name, "no line of the formula defines the output %s", name);
            return NULL;
        }
        values[slot] = term_to_value(builder, term, builder->float_type);
        if (values[slot] == NO_VALUE)
            return NULL;
        if (slot < call->out_count) {
            call->out[slot].dtype = build_tensor(builder, values[slot])->dtype;
            call->out[slot].shape = build_tensor(builder, values[slot])->shape;
        }
    }
    return values;
}

bool program_compile(Inference *call, const Problem *backward, Program *program) {
    *program = (Program){0};
    Parser parser = {{program, call, call->arena, OPSPEC_F32}, call->op->formula};
    const int *inputs = define_inputs(&parser, call);
    for (int line = 0; parser.lines[line].names; line++)
        if (!parse_line(&parser, line))
            return false;
    const int *results = find_results(&parser, call);
    if (!results || (backward && !build_gradients(&parser.builder, backward, inputs, results)))
        return false;
    for (int slot = 0; !backward && call->op->outputs[slot].name; slot++)
        if (!build_output(&parser.builder, results[slot], slot))
            return false;
    build_finish(&parser.builder);
    return true;
}
