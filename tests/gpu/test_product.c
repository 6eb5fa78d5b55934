// The arguments for cuBLAS must address the very elements that the tensors' own layouts do.
#include "ops/backends/cublas/product.h"
#include "tests/unit/unit.h"

enum { RANK = 4, M = 2, K = 3, N = 4, LARGEST = 1024 };

// A stack of matrices with a gap after each line and each matrix. `kind` has a bit for lying by
// columns, and one for each axis of the stack that is broadcast.
static opspec_tensor stack_of(int kind, int64_t rows, int64_t columns) {
    int64_t line = (kind & 1 ? rows : columns) + 1, matrix = line * (kind & 1 ? columns : rows) + 2;
    opspec_tensor stack = {.name = "a stack",
                           .rank = RANK,
                           .shape = {kind & 2 ? 1 : 2, kind & 4 ? 1 : 3, rows, columns},
                           .strides = {0, matrix, kind & 1 ? 1 : line, kind & 1 ? line : 1}};
    stack.strides[0] = matrix * stack.shape[1];
    stack.count = stack.shape[0] * stack.shape[1] * rows * columns;
    return stack;
}

static int64_t place_in(View stack, int64_t matrix, int64_t row, int64_t column) {
    int64_t index[] = {matrix / 3 % stack->shape[0], matrix % 3 % stack->shape[1], row, column};
    return opspec_offset(stack, index);
}

// Where cuBLAS's manual says that op(factor) has this element.
static int64_t place_for(const Product *product, const Factor *factor, int64_t call, int64_t matrix,
                         int64_t row, int64_t column) {
    return product_offset(product, factor, call) + matrix * factor->stride +
           (factor->is_transposed ? row * factor->leading + column
                                  : column * factor->leading + row);
}

// Stands for one term of a sum, so that two sums are equal only if their terms are.
static uint64_t mark(int64_t in_a, int64_t in_b) {
    uint64_t both = (uint64_t)(in_a * LARGEST + in_b + 1) * 0x9e3779b97f4a7c15U;
    return (both ^ both >> 29) * both;
}

static void mark_by_definition(View a, View b, View c, uint64_t *sums) {
    for (int64_t matrix = 0; matrix < 6; matrix++) {
        bool is_repeat = (matrix / 3 && a->shape[0] + b->shape[0] + c->shape[0] == 3) ||
                         (matrix % 3 && a->shape[1] + b->shape[1] + c->shape[1] == 3);
        for (int64_t term = 0; term < (int64_t)M * N * K && !is_repeat; term++) {
            int64_t i = term / K / N, j = term / K % N, k = term % K;
            sums[place_in(c, matrix, i, j)] +=
                mark(place_in(a, matrix, i, k), place_in(b, matrix, k, j));
        }
    }
}

static void mark_one_call(const Product *p, bool is_swapped, int64_t call, uint64_t *sums) {
    for (int64_t element = 0; element < p->batch * p->m * p->n; element++) {
        int64_t matrix = element / p->n / p->m, i = element / p->n % p->m, j = element % p->n;
        uint64_t *sum = &sums[place_for(p, &p->c, call, matrix, i, j)];
        if (!product_continues_sum(p, call))
            *sum = 0;
        for (int64_t k = 0; k < p->k; k++) {
            int64_t left = place_for(p, &p->a, call, matrix, i, k);
            int64_t right = place_for(p, &p->b, call, matrix, k, j);
            *sum += is_swapped ? mark(right, left) : mark(left, right);
        }
    }
}

TEST(every_layout_and_broadcast_sums_the_right_terms) {
    for (int kinds = 0; kinds < 8 * 8 * 8; kinds++) {
        opspec_tensor a = stack_of(kinds % 8, M, K), b = stack_of(kinds / 8 % 8, K, N);
        opspec_tensor c = stack_of(kinds / 64, M, N);
        opspec_call call = {0};
        Task task = {.call = &call};
        Product product = product_plan(&task, &a, &b, &c);
        assert_true(task_ok(&task));
        assert_false(product.c.is_transposed);

        uint64_t expected[LARGEST] = {0}, actual[LARGEST] = {0};
        mark_by_definition(&a, &b, &c, expected);
        for (int64_t i = 0; i < product.calls; i++)
            mark_one_call(&product, product.a.tensor == &b, i, actual);
        assert_memory_equal(expected, actual, sizeof expected);
        if (kinds == 0)
            assert_int_equal(product.calls, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_and_broadcast_sums_the_right_terms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
