// A formula's lines, from their text to the results of both directions.
#include "fuzz.h"

#include <math.h>

#include "formula/formula.h"
#include "formula/program.h"
#include "tensor/fill.h"

enum { MOST_LINES = 16, MOST_BYTES = 1 << 16 };

static const PortDecl inputs[] = {
    {"x", "", DTYPES_ALL},
    {"w", "", DTYPES_ALL},
    {"mask", "", DTYPES_ALL},
    {"index", "", DTYPES_ALL, .variadic = true},
    {0},
};
static const PortDecl outputs[] = {{"y", "", DTYPES_ALL}, {0}};
static const AttrDecl attrs[] = {{"n", ATTR_INT}, {"absent", ATTR_REAL}, {0}};

// A line without a colon defines `y`.
static const FormulaLine *lines_of(const char *text, Arena *arena) {
    Strings pieces = strings_split(arena, text, "\n");
    FormulaLine *lines = ARENA_NEW(arena, FormulaLine, MOST_LINES + 1);
    for (int i = 0; i < MIN(pieces.count, MOST_LINES); i++) {
        const char *piece = pieces.items[i], *colon = strchr(piece, ':');
        lines[i] =
            (FormulaLine){colon ? arena_substring(arena, piece, (size_t)(colon - piece)) : "y",
                          colon ? colon + 1 : piece};
    }
    return lines;
}

static Tensor *drawn(Tensor like, Arena *arena) {
    Tensor *tensor = arena_copy(arena, &like, sizeof like);
    tensor->data = arena_bulk(arena, tensor_bytes(tensor));
    fill_tensor(&(Fill){FILL_STANDARD}, 1, tensor);
    return tensor;
}

static void require_a_place(const Inference *call) {
    FormulaPlace place = call->place;
    REQUIRE(call->why.length > 0 && place.offset >= 0 && place.length >= 0);
    if (place.line) {
        const FormulaLine *line = &call->op->formula[place.line - 1];
        REQUIRE((size_t)(place.offset + place.length) <=
                strlen(place.in_names ? line->names : line->text));
    }
}

static void evaluate(const Problem *problem, Arena *arena) {
    Program program = program_of(problem, arena);
    for (int i = 0; i < program.value_count; i++)
        if (shape_count(&program.values[i].tensor.shape) > MOST_BYTES / 8)
            return;
    Evaluator *evaluator = formula_evaluator(problem, 0, arena);
    Tensor *results = evaluation_room(problem, arena);
    for (int run = 0; run < 2; run++)
        evaluator->evaluate(
            evaluator, &(EvaluatorRun){problem, &(Precision){0}, run, INFINITY, arena}, results);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Operator op = {"custom.fuzzed", .inputs = inputs, .outputs = outputs, .attrs = attrs,
                   .formula = lines_of(arena_substring(&arena, (const char *)data, size), &arena)};
    Tensor *in[] = {drawn((Tensor){"x", OPSPEC_BF16, {2, {3, 4}}}, &arena),
                    drawn((Tensor){"w", OPSPEC_F32, {2, {4, 4}}}, &arena),
                    drawn((Tensor){"mask", OPSPEC_BOOL, {1, {4}}}, &arena),
                    drawn((Tensor){"index[0]", OPSPEC_I64, {1, {2}}}, &arena)};
    const Attr *given =
        attrs_with(&arena, NULL, attr_of_ints(&arena, "n", &(int64_t){2}, 1, false));
    Tensor y = {"y"};
    Inference call = {given, in, LENGTH(in), &y, 1, &arena, .op = &op};
    bool is_valid = formula_infer(&call);
    if (is_valid && tensor_count(&y) <= MOST_BYTES / 8) {
        const bool write_add[LENGTH(in)] = {0};
        Problem problem = {&op,        false, given, in,       NULL, (Tensor *[]){&y},
                           LENGTH(in), 0,     1,     write_add};
        evaluate(&problem, &arena);
        Problem backward = {&op,
                            true,
                            given,
                            in,
                            (Tensor *[]){drawn(y, &arena)},
                            (Tensor *[]){in[0], in[1], NULL, NULL},
                            LENGTH(in),
                            1,
                            LENGTH(in),
                            write_add};
        call.out_count = 0;
        is_valid = formula_check_gradients(&backward, &call);
        if (is_valid)
            evaluate(&backward, &arena);
    }
    if (!is_valid)
        require_a_place(&call);
    text_free(&call.why);
    arena_free(&arena);
    return 0;
}
