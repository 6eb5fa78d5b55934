// From a call's arguments to an operator's inputs and attributes.
#include "formula/build.h"

#include <math.h>
#include <strings.h>

#include "operator/map.h"

static const Term *only_result(const Term *term) {
    return term->kind == TERM_RESULTS && term->required == 1 ? term->items : term;
}

static bool is_list_of(const Term *term, TermKind kind) {
    bool is_one = term->kind == TERM_LIST || term->kind == TERM_RESULTS;
    for (int i = 0; is_one && i < term->count; i++)
        is_one = only_result(&term->items[i])->kind == kind;
    return is_one;
}

// A number counts as a list of one.
static const Term *numbers_in(const Term *term, int *count) {
    *count = term->kind == TERM_NUMBER ? 1 : term->count;
    return term->kind == TERM_NUMBER ? term : is_list_of(term, TERM_NUMBER) ? term->items : NULL;
}

static bool are_numbers(const Term *term) {
    return term->kind == TERM_NUMBER || is_list_of(term, TERM_NUMBER);
}

static bool are_whole(const Term *term) {
    int count;
    const Term *numbers = numbers_in(term, &count);
    bool is_whole = are_numbers(term);
    for (int i = 0; is_whole && i < count; i++)
        is_whole = numbers[i].is_whole;
    return is_whole;
}

static const double *reals_in(Builder *builder, const Term *term, int *count) {
    const Term *numbers = numbers_in(term, count);
    double *reals = ARENA_NEW(builder->arena, double, *count);
    for (int i = 0; i < *count; i++)
        reals[i] = numbers[i].real;
    return reals;
}

int term_to_value(Builder *builder, const Term *term, Dtype dtype) {
    if (only_result(term)->kind == TERM_TENSOR)
        return only_result(term)->value;
    if (are_numbers(term)) {
        int count;
        const double *reals = reals_in(builder, term, &count);
        Shape shape = {term->kind == TERM_LIST, {term->kind == TERM_LIST ? count : 0}};
        int value = build_constant(builder, reals, count, shape, dtype);
        builder->program->values[value].error = term->kind == TERM_NUMBER ? term->error : 0;
        return value;
    }
    if (term->kind == TERM_RESULTS)
        build_error(builder, term->place,
                    "this gives %d tensors: name each, as in \"a, b:\", or pick one with [0]",
                    term->required);
    else
        build_error(builder, term->place, "a tensor or a number must stand here, not %s",
                    term->kind == TERM_NONE   ? "an input that the case lacks"
                    : term->kind == TERM_LIST ? "a list of other things"
                                              : "text");
    return NO_VALUE;
}

static bool read_text(Builder *builder, const AttrDecl *decl, const Term *term, Attr *attr) {
    const char *text = term->kind == TERM_TEXT || term->kind == TERM_WORD ? term->text : "";
    if (decl->type == ATTR_DTYPE) {
        *attr = attr_of_text(builder->arena, decl->name,
                             dtype_parse(text) ? dtype_name(dtype_parse(text)) : "");
        return attr->text[0] ||
               build_error(builder, term->place, "%s must be a dtype, such as bf16", decl->name);
    }
    if (!decl->choices) {
        *attr = attr_of_text(builder->arena, decl->name, text);
        return term->kind == TERM_TEXT || term->kind == TERM_WORD ||
               build_error(builder, term->place, "%s must be text", decl->name);
    }
    Strings choices = strings_split(builder->arena, decl->choices, " ");
    for (int i = 0; i < choices.count; i++) {
        *attr = attr_of_text(builder->arena, decl->name, choices.items[i]);
        if (strcasecmp(choices.items[i], text) == 0)
            return true;
    }
    return build_error(builder, term->place, "%s must be one of: %s", decl->name, decl->choices);
}

static bool read_attr(Builder *builder, const AttrDecl *decl, const Term *term, Attr *attr) {
    if (decl->type == ATTR_TEXT || decl->type == ATTR_DTYPE)
        return read_text(builder, decl, term, attr);
    bool is_list = decl->type == ATTR_INTS || decl->type == ATTR_REALS;
    bool is_real = decl->type == ATTR_REAL || decl->type == ATTR_REALS;
    if (!(is_real ? are_numbers(term) : are_whole(term)) || (!is_list && term->kind != TERM_NUMBER))
        return build_error(builder, term->place, "%s must be %s%s", decl->name,
                           is_list ? "a list of " : "",
                           is_real   ? (is_list ? "numbers" : "a number")
                           : is_list ? "integers"
                                     : "an integer");
    if (decl->type == ATTR_FLAG && term->integer != 0 && term->integer != 1)
        return build_error(builder, term->place, "%s must be true or false", decl->name);
    int count;
    const Term *numbers = numbers_in(term, &count);
    int64_t *integers = ARENA_NEW(builder->arena, int64_t, count);
    for (int i = 0; i < count; i++)
        integers[i] = numbers[i].integer;
    const double *reals = reals_in(builder, term, &count);
    *attr = is_real ? attr_of_reals(builder->arena, decl->name, reals, count, is_list)
                    : attr_of_ints(builder->arena, decl->name, integers, count, is_list);
    return true;
}

// The arguments of one call.
typedef struct Call {
    const Operator *op;
    const Argument *arguments;
    int count;
    const Term **inputs; // one a slot, or NULL
    const PortDecl **ports;
    int input_count;
} Call;

static const Term *argument_named(const Call *call, const char *name) {
    for (const Argument *each = call->arguments; each < call->arguments + call->count; each++)
        if (texts_equal(each->name, name) && each->term.kind != TERM_NONE)
            return &each->term;
    return NULL;
}

static bool check_name(Builder *builder, const Call *call, const Argument *argument) {
    for (const Argument *earlier = call->arguments; earlier < argument; earlier++)
        if (texts_equal(earlier->name, argument->name))
            return build_error(builder, argument->name_place, "%s is given twice", argument->name);
    Text known = {0};
    for (const PortDecl *port = call->op->inputs; port->name; port++)
        text_format(&known, " %s", port->name);
    for (const AttrDecl *decl = call->op->attrs; decl && decl->name; decl++)
        text_format(&known, " %s", decl->name);
    const char *names = text_finish(&known, builder->arena);
    return words_have(names, argument->name) ||
           build_error(builder, argument->name_place, "%s has no \"%s\"; it has:%s", call->op->name,
                       argument->name, names);
}

static bool read_attrs(Builder *builder, const Call *call, const Attr **attrs) {
    for (const AttrDecl *decl = call->op->attrs; decl && decl->name; decl++) {
        const Term *term = argument_named(call, decl->name);
        if (!term && decl->required)
            return build_error(builder, builder->place,
                               "%s needs the attribute %s=", call->op->name, decl->name);
        if (!term && !decl->fallback)
            continue;
        Attr attr = term ? (Attr){0} : attr_default(builder->arena, decl);
        if (term && !read_attr(builder, decl, term, &attr))
            return false;
        *attrs = attrs_with(builder->arena, *attrs, attr);
    }
    return true;
}

static void add_input(Builder *builder, Call *call, const PortDecl *port, const Term *term) {
    int count = call->input_count;
    *ARENA_PUSH(builder->arena, call->ports, count) = port;
    *ARENA_PUSH(builder->arena, call->inputs, call->input_count) = term;
}

// A list of tensors may be written as one, or spelt out.
static void add_variadic(Builder *builder, Call *call, const PortDecl *port, const Term *term) {
    if (term->count && is_list_of(term, TERM_TENSOR) && only_result(term) == term)
        for (int i = 0; i < term->count; i++)
            add_input(builder, call, port, &term->items[i]);
    else
        add_input(builder, call, port, term);
}

static bool match_inputs(Builder *builder, Call *call) {
    const Argument *next = call->arguments, *end = next + call->count;
    for (const PortDecl *port = call->op->inputs; port->name; port++) {
        const Term *term = argument_named(call, port->name);
        bool stands_next = next < end && !next->name;
        if (term && stands_next)
            return build_error(builder, term->place, "%s is given twice", port->name);
        term = stands_next ? &next++->term : term;
        term = term && term->kind != TERM_NONE ? term : NULL;
        if (!term && !port->optional)
            return build_error(builder, builder->place, "%s needs the input %s", call->op->name,
                               port->name);
        (port->variadic && term ? add_variadic : add_input)(builder, call, port, term);
        while (port->variadic && next < end && !next->name)
            add_variadic(builder, call, port, &next++->term);
    }
    for (; next < end; next++) {
        if (!next->name)
            return build_error(builder, next->term.place,
                               "%s has no input here; give attributes by name, as in axis=1",
                               call->op->name);
        if (!check_name(builder, call, next))
            return false;
    }
    return true;
}

// As PyTorch promotes: a float wins over an integer, and the wider of a kind over the narrower.
static Dtype promoted(Dtype a, Dtype b) {
    if (!a || a == b || a == OPSPEC_BOOL || b == OPSPEC_BOOL)
        return !a || a == OPSPEC_BOOL ? b : a;
    const DtypeInfo *left = dtype_info(a), *right = dtype_info(b);
    if (!left->precision != !right->precision)
        return left->precision ? a : b;
    if (left->size == right->size && left->parts == right->parts)
        return left->precision ? OPSPEC_F32 : OPSPEC_I64;
    return left->parts > right->parts || (left->parts == right->parts && left->size > right->size)
               ? a
               : b;
}

// As in Python, `/` does even for integers.
static bool gives_fractions(const Operator *op) {
    return op == symbol_operator("/");
}

// The type of the inputs that have none of their own, which numbers take on too.
static Dtype common_type(const Builder *builder, const Call *call) {
    Dtype dtype = 0;
    bool has_fraction = gives_fractions(call->op);
    for (int i = 0; i < call->input_count; i++) {
        const Term *term = call->inputs[i] ? only_result(call->inputs[i]) : NULL;
        if (term && !call->ports[i]->fixed && term->kind == TERM_TENSOR)
            dtype = promoted(dtype, build_tensor(builder, term->value)->dtype);
        else if (term && !call->ports[i]->fixed)
            has_fraction |= !are_whole(term);
    }
    if (!dtype || (has_fraction && !dtype_info(dtype)->precision))
        return builder->float_type;
    return dtype & call->op->inputs[0].dtypes || dtype != OPSPEC_BOOL || call->op->inputs[0].fixed
               ? dtype
               : OPSPEC_I64;
}

static int *input_values(Builder *builder, const Call *call) {
    const Operator *op = call->op;
    bool promotes = op->map || op->moves_data || op->inputs[0].variadic;
    Dtype common = common_type(builder, call);
    int *values = ARENA_NEW(builder->arena, int, call->input_count);
    for (int i = 0; i < call->input_count; i++) {
        Dtype fixed = call->ports[i]->fixed;
        values[i] = NO_VALUE;
        if (!call->inputs[i])
            continue;
        values[i] = term_to_value(builder, call->inputs[i], fixed ? fixed : common);
        if (values[i] != NO_VALUE && promotes && !fixed &&
            build_tensor(builder, values[i])->dtype != common)
            values[i] = build_copy(builder, values[i], common);
        if (values[i] == NO_VALUE)
            return NULL;
    }
    return values;
}

// So that `1 / sqrt(64)` is a number, which can be an attribute.
static bool fold_numbers(const Call *call, Term *result) {
    const Operator *op = call->op;
    bool folds = op->map && (!op->attrs || (op == symbol_operator("%") && call->count == 2));
    for (int i = 0; folds && i < call->input_count; i++)
        folds = call->inputs[i]->kind == TERM_NUMBER;
    if (!folds)
        return false;
    const Term *a = call->inputs[0], *b = call->inputs[call->input_count - 1];
    const double lefts[] = {a->real, a->real - a->error, a->real + a->error, a->real - a->error,
                            a->real + a->error};
    const double rights[] = {b->real, b->real - b->error, b->real - b->error, b->real + b->error,
                             b->real + b->error};
    double values[LENGTH(lefts)], errors[LENGTH(lefts)] = {0};
    op->map->values(&(MapSetting){.unit = 0x1p-24, .largest = DBL_MAX}, LENGTH(lefts), lefts,
                    rights, values, errors);
    *result = (Term){TERM_NUMBER, .real = values[0]};
    // A comparison or a floor of numbers is meant as it is written.
    for (size_t i = 0; !(op->map->flags & MAP_EXACT) && i < LENGTH(values); i++)
        result->error =
            greater(result->error, finite_magnitude(fabs(values[i] - values[0]) + errors[0]));
    if (a->error == 0 && b->error == 0 && op->map->flags & MAP_INTEGERS &&
        term_of_real(values[0]).error == 0)
        result->error = 0;
    bool keeps_whole = op->map->flags & MAP_INTEGERS && !gives_fractions(op);
    for (int i = 0; i < call->input_count; i++)
        keeps_whole &= call->inputs[i]->is_whole || op->map->flags & MAP_NO_GRADIENT;
    if (keeps_whole && fabs(result->real) <= 0x1p53 && result->real == rint(result->real))
        *result = term_of_integer((int64_t)result->real);
    return true;
}

// A conversion to a type that holds all of the source's values rounds nothing.
static void relax_widening(Builder *builder, Instruction *instruction) {
    const Operator *op = instruction->op;
    if (!op->moves_data || !op->outputs[0].settled)
        return;
    Dtype from = build_tensor(builder, instruction->in[0])->dtype;
    Dtype to = build_tensor(builder, instruction->out[0])->dtype;
    if (dtype_info(from)->precision && to & (OPSPEC_F32 | OPSPEC_F64) && promoted(from, to) == to) {
        instruction->op = copy_operator();
        instruction->attrs = NULL;
    }
}

static Term results_of(Builder *builder, const Instruction *instruction) {
    Term *items = ARENA_NEW(builder->arena, Term, instruction->out_count);
    Term results = {TERM_RESULTS, .items = items, .count = instruction->out_count};
    const PortDecl *port = instruction->op->outputs;
    for (int i = 0; i < results.count; i++, port += !port->variadic) {
        items[i] = (Term){TERM_TENSOR, builder->place, instruction->out[i]};
        results.required += !port->optional;
    }
    return results.count == 1 ? *items : results;
}

bool build_call(Builder *builder, const Operator *op, const Argument *arguments, int count,
                Term *result) {
    Call call = {op, arguments, count};
    const Attr *attrs = NULL;
    if (op->formula)
        return build_error(builder, builder->place, "%s is a formula itself: write out its steps",
                           op->name);
    bool has_one_input =
        count && arguments->term.kind == TERM_TENSOR && (count == 1 || arguments[1].name);
    if (has_one_input && operator_find(arena_format(builder->arena, "reduce_%s", op->name)) &&
        (op->inputs[0].variadic || op->map))
        return build_error(
            builder, builder->place,
            "%s combines several tensors; along an axis, it is reduce_%s(x, axes=[-1])", op->name,
            op->name);
    if (!match_inputs(builder, &call) || !read_attrs(builder, &call, &attrs))
        return false;
    if (fold_numbers(&call, result))
        return true;
    int *in = input_values(builder, &call);
    Instruction *instruction =
        in ? build_instruction(builder, op, in, call.input_count, attrs) : NULL;
    if (!instruction)
        return false;
    relax_widening(builder, instruction);
    *result = results_of(builder, instruction);
    return true;
}
