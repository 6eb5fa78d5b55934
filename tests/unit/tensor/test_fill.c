#include "../unit.h"

#include <math.h>

#include <Random123/philox.h>
#include <xxhash.h>

#include "tensor/recipe.h"

static Arena arena;

static Tensor filled(Fill fill, Dtype dtype, int64_t count, uint64_t key) {
    Tensor tensor = {"x", dtype, {1, {count}}};
    tensor.data = arena_bulk(&arena, tensor_bytes(&tensor));
    fill_tensor(&fill, key, &tensor);
    return tensor;
}

TEST(normal_is_box_muller_as_libm_computes_it) {
    Tensor tensor = filled((Fill){FILL_NORMAL, {0, 1}}, OPSPEC_F64, 4001, 77);
    for (uint32_t pair = 0; pair < 2000; pair++) {
        philox4x32_ctr_t block =
            philox4x32((philox4x32_ctr_t){{pair / 2}}, (philox4x32_key_t){{77}});
        uint32_t first = block.v[pair % 2 * 2], second = block.v[pair % 2 * 2 + 1];
        double radius = sqrt(-2 * log(((first >> 1) + 0.5) / 0x1p31));
        double angle = ((second >> 1) + 0.5) / 0x1p31 * M_PI_2;
        assert_true(fabs(tensor_get(&tensor, 2 * pair) -
                         (first & 1 ? -1 : 1) * radius * cos(angle)) < 1e-7);
        assert_true(fabs(tensor_get(&tensor, 2 * pair + 1) -
                         (second & 1 ? -1 : 1) * radius * sin(angle)) < 1e-7);
    }
}

static void assert_moments(Fill fill, Dtype dtype, double mean, double variance) {
    enum { COUNT = 1 << 18 };
    Tensor tensor = filled(fill, dtype, COUNT, 1);
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < COUNT; i++) {
        sum += tensor_get(&tensor, i) - mean;
        squares += pow(tensor_get(&tensor, i) - mean, 2);
    }
    assert_true(fabs(sum / COUNT) < 5 * sqrt(variance / COUNT));
    assert_true(fabs(squares / COUNT / variance - 1) < 0.015);
}

TEST(draws_have_their_distributions_moments) {
    assert_moments((Fill){FILL_NORMAL, {3, 2}}, OPSPEC_F32, 3, 4);
    assert_moments((Fill){FILL_UNIFORM, {-1, 5}}, OPSPEC_F32, 2, 3);
    assert_moments((Fill){FILL_INTEGERS, .integers = {1, 6}}, OPSPEC_U8, 3.5, 35. / 12);
}

TEST(special_has_every_kind_in_sixteen_elements) {
    Tensor tensor = filled((Fill){FILL_SPECIAL}, OPSPEC_F16, 16, 5);
    const double wanted[] = {0, 0x1p-24, -0x1p-14, 65504, -65504, INFINITY, -INFINITY, NAN};
    for (size_t w = 0; w < LENGTH(wanted); w++) {
        bool is_there = false;
        for (int i = 0; i < 16; i++)
            is_there |= isnan(wanted[w]) ? isnan(tensor_get(&tensor, i))
                                         : tensor_get(&tensor, i) == wanted[w];
        assert_true(is_there);
    }
}

TEST(only_many_valued_draws_count_as_random) {
    assert_true(filled((Fill){FILL_STANDARD}, OPSPEC_BF16, 1, 0).is_random);
    assert_false(filled((Fill){FILL_NORMAL, {1000, 1}}, OPSPEC_BF16, 1, 0).is_random);
    assert_false(filled((Fill){FILL_INTEGERS, .integers = {0, 3}}, OPSPEC_F32, 1, 0).is_random);
}

static Tensor drawn(Pattern pattern, int format) {
    pattern.is_drawn = true;
    Tensor tensor = {"a", OPSPEC_F32, {2, {20, 30}}, .sparse = ARENA_NEW(&arena, Sparse, 1)};
    *tensor.sparse = (Sparse){format, pattern_count(&pattern, &tensor.shape)};
    assert_true(recipe_make(&(Recipe){.pattern = pattern}, 3, &tensor, &arena, NULL));
    return tensor;
}

static int64_t steps_back(const Sparse *sparse, int row_weight, int column_weight) {
    int64_t count = 0;
    for (int64_t i = 1; i < sparse->count; i++)
        count += (sparse->rows[i] - sparse->rows[i - 1]) * row_weight +
                     (sparse->columns[i] - sparse->columns[i - 1]) * column_weight <
                 0;
    return count;
}

TEST(patterns_have_their_density_order_and_duplicates) {
    const Sparse *sorted = drawn((Pattern){.density = 0.5, .duplicates = true}, OPSPEC_COO).sparse;
    bool taken[20][30] = {{false}};
    int distinct = 0;
    for (int64_t i = 0; i < sorted->count; i++) {
        distinct += !taken[sorted->rows[i]][sorted->columns[i]];
        taken[sorted->rows[i]][sorted->columns[i]] = true;
    }
    assert_int_equal(distinct, 300);
    assert_int_equal(sorted->count, 375);
    assert_int_equal(steps_back(sorted, 30, 1), 0);

    Pattern shuffled = {.density = 0.5, .shuffled = true};
    assert_true(steps_back(drawn(shuffled, OPSPEC_COO).sparse, 1, 0) > 50);
    assert_int_equal(steps_back(drawn(shuffled, OPSPEC_CSR).sparse, 1, 0), 0);
    assert_true(steps_back(drawn(shuffled, OPSPEC_CSR).sparse, 30, 1) > 50);
}

static uint64_t hash_of(Fill fill, Dtype dtype) {
    Tensor tensor = filled(fill, dtype, 3001, fill_key(42, "x[1]"));
    return XXH3_64bits(tensor.data, tensor_bytes(&tensor));
}

// Stored specs rely on these. If one changes, the code is wrong, not the number.
TEST(a_seed_gives_the_data_that_it_gave_in_the_first_release) {
    assert_int_equal(hash_of((Fill){FILL_NORMAL, {1, 3}}, OPSPEC_F64), 0xaec7f6cfc1d05adf);
    assert_int_equal(hash_of((Fill){FILL_NORMAL, {0, 1}}, OPSPEC_C64), 0xe241d4243d01c8e5);
    assert_int_equal(hash_of((Fill){FILL_UNIFORM, {-2, 7}}, OPSPEC_F64), 0x3d4d41018060dc8f);
    assert_int_equal(hash_of((Fill){FILL_INTEGERS, .integers = {INT64_MIN, INT64_MAX}}, OPSPEC_I64),
                     0x2277f4e2582a4f35);
    assert_int_equal(hash_of((Fill){FILL_RAMP, {0.1, 0.3}}, OPSPEC_BF16), 0xd0c8fcf9ca53b459);
    assert_int_equal(hash_of((Fill){FILL_SPECIAL}, OPSPEC_F32), 0x02e6aa1f07d591ee);
    assert_int_equal(hash_of((Fill){FILL_SPECIAL}, OPSPEC_U16), 0x9c7a68d21f2d3d51);
    const Sparse *sparse = drawn((Pattern){.density = 0.3, true, true}, OPSPEC_COO).sparse;
    assert_int_equal(XXH3_64bits(sparse->columns, (size_t)sparse->count * sizeof(int32_t)),
                     0x3c9c30c5db1d0f7b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normal_is_box_muller_as_libm_computes_it),
        cmocka_unit_test(draws_have_their_distributions_moments),
        cmocka_unit_test(special_has_every_kind_in_sixteen_elements),
        cmocka_unit_test(only_many_valued_draws_count_as_random),
        cmocka_unit_test(patterns_have_their_density_order_and_duplicates),
        cmocka_unit_test(a_seed_gives_the_data_that_it_gave_in_the_first_release),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
