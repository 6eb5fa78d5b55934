// A condition or a reference, over axes of every kind.
#include "fuzz.h"

#include "spec/template.h"
#include "spec/tree.h"

static const char axes[] =
    "n: {from: -1, to: 2}\n"
    "m: {from: 7, to: -5, step: -6}\n"
    "k: [0, 7, -9223372036854775808, 9223372036854775807, 0.5, .nan]\n"
    "mode: [nearest, true, null, '3', [1, 2]]\n"
    "size: [{name: small, in: [2, 3], k: 1}, {in: [], k: {name: deep}}, {k: 18446744073709551615}]";

static const Matrix *the_matrix(void) {
    static Diagnostics diagnostics;
    static Store store = {.diagnostics = &diagnostics, .piped_text = axes};
    static Matrix matrix;
    if (!matrix.size) {
        Node documents;
        REQUIRE(tree_read(&store, "-", &documents));
        matrix_read(&store, documents.items, ".", &matrix);
        matrix_label(&store, &matrix);
        REQUIRE(!diagnostics.raised);
    }
    return &matrix;
}

// Every failure must come with a message, and every message with a failure.
static void evaluate_over(Store *store, const Node *source, const Expression *root) {
    const Matrix *matrix = the_matrix();
    Combination combination = {matrix, ARENA_NEW(&store->arena, int64_t, matrix->axis_count)};
    Evaluation evaluation = {store, &combination, source};
    for (int64_t number = 0; number < matrix->size; number += 37) {
        combination_seek(&combination, number);
        long errors = store_errors(store);
        int64_t integer;
        bool is_fine = source->has_reference ? evaluate_integer(&evaluation, root, &integer)
                                             : evaluate_condition(&evaluation, root);
        bool has_error = store_errors(store) > errors;
        REQUIRE(source->has_reference ? is_fine != has_error : !(is_fine && has_error));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Diagnostics diagnostics = {0};
    Store store = {.diagnostics = &diagnostics};
    const char *text = arena_substring(&store.arena, (const char *)data, size);
    Node source = {.kind = NODE_SCALAR, .text = text, .has_reference = text[0] == '$'};

    Compiled compiled = expression_compile(&store, &source, source.has_reference, the_matrix());
    if (compiled.missing)
        expression_reject_missing(&store, &source, &compiled, the_matrix());
    REQUIRE(!compiled.root == (diagnostics.raised > 0));
    if (compiled.root)
        evaluate_over(&store, &source, compiled.root);
    finish_diagnostics(&diagnostics);
    arena_free(&store.arena);
    return 0;
}
