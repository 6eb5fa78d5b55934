#include "../unit.h"

#include "tensor/pack.h"

static const Shape nchw = {4, {2, 11, 3, 5}};

static Layout named(const char *name, const Shape *shape) {
    Layout layout;
    Text why = {0};
    assert_int_equal(layout_named(name, shape, &layout, &why), LAYOUT_OK);
    return layout;
}

static Tensor counting(const Shape *shape, Arena *arena) {
    Tensor tensor = {"x", OPSPEC_I32, *shape, ARENA_NEW(arena, int32_t, shape_count(shape))};
    for (int64_t i = 0; i < shape_count(shape); i++)
        tensor_set(&tensor, i, (double)i + 1);
    return tensor;
}

static void assert_places(const char *name, int64_t extent, int (*place)(int, int, int, int)) {
    Arena arena = {0};
    Layout layout = named(name, &nchw);
    assert_int_equal(layout.extent, extent);
    Tensor tensor = counting(&nchw, &arena);
    int32_t *buffer = ARENA_NEW(&arena, int32_t, extent);
    pack(&tensor, &layout, buffer);
    for (int i = 0; i < 330; i++)
        assert_int_equal(buffer[place(i / 165, i / 15 % 11, i / 5 % 3, i % 5)], i + 1);
    arena_free(&arena);
}

static int in_nhwc(int n, int c, int h, int w) {
    return ((n * 3 + h) * 5 + w) * 11 + c;
}

static int in_nchw8c(int n, int c, int h, int w) {
    return (((n * 2 + c / 8) * 3 + h) * 5 + w) * 8 + c % 8;
}

static int in_oihw2i4o2i(int o, int i, int h, int w) {
    return ((i / 4 * 3 + h) * 5 + w) * 16 + i % 4 / 2 * 8 + o * 2 + i % 2;
}

static int in_transposed(int n, int c, int h, int w) {
    return ((n * 11 + c) * 5 + w) * 3 + h;
}

TEST(tags_put_elements_where_their_letters_say) {
    assert_places("channels_last", 330, in_nhwc);
    assert_places("NHWC", 330, in_nhwc);
    assert_places("acdb", 330, in_nhwc);
    assert_places("transposed", 330, in_transposed);
    assert_places("nChw8c", 480, in_nchw8c);
    assert_places("aBcd8b", 480, in_nchw8c);
    assert_places("OIhw2i4o2i", 720, in_oihw2i4o2i);
}

TEST(bad_tags_are_refused) {
    static const char *const unknown[] = {"nhwq", "nnhw", "nchw8", "nchw8z", "nchw0c", "", "8c"};
    Layout layout;
    Text why = {0};
    for (size_t i = 0; i < LENGTH(unknown); i++)
        assert_int_equal(layout_named(unknown[i], &nchw, &layout, &why), LAYOUT_UNKNOWN);
    assert_int_equal(layout_named("ncw", &nchw, &layout, &why), LAYOUT_UNFIT);
    assert_int_equal(layout_from_strides((int64_t[]){-1, 1, 1, 1}, 0, &nchw, &layout, &why),
                     LAYOUT_UNFIT);
    assert_int_equal(layout_from_strides((int64_t[]){1, INT64_MAX, 1, 1}, 0, &nchw, &layout, &why),
                     LAYOUT_UNFIT);
    text_free(&why);
}

TEST(every_named_layout_holds_every_rank_without_overlap) {
    static const char *const names[] = {"contiguous", "channels_last", "transposed", "strided",
                                        "view",       "unaligned",     "any"};
    Arena arena = {0};
    for (int rank = 0; rank <= 5; rank++) {
        for (size_t i = 0; i < LENGTH(names); i++) {
            Shape shape = {rank, {3, 1, 4, 2, 5}};
            Layout layout = named(names[i], &shape);
            assert_false(layout_may_overlap(&layout, &shape));
            Tensor tensor = counting(&shape, &arena), back = tensor;
            back.data = arena_alloc(&arena, tensor_bytes(&tensor), 1);
            int32_t *buffer = ARENA_NEW(&arena, int32_t, layout.extent);
            pack(&tensor, &layout, buffer);
            unpack(&back, &layout, buffer);
            assert_memory_equal(back.data, tensor.data, tensor_bytes(&tensor));
        }
    }
    arena_free(&arena);
}

static void assert_settles(const int64_t *strides, const int32_t *expected) {
    Arena arena = {0};
    Shape shape = {2, {2, 3}};
    Layout layout;
    assert_int_equal(layout_from_strides(strides, 0, &shape, &layout, NULL), LAYOUT_OK);
    Tensor tensor = counting(&shape, &arena);
    settle_overlap(&tensor, &layout, &arena);
    assert_memory_equal(tensor.data, expected, tensor_bytes(&tensor));
    arena_free(&arena);
}

TEST(elements_that_share_memory_take_the_first_ones_value) {
    assert_settles((int64_t[]){0, 1}, (int32_t[]){1, 2, 3, 1, 2, 3});
    assert_settles((int64_t[]){1, 0}, (int32_t[]){1, 1, 1, 4, 4, 4});
    assert_settles((int64_t[]){1, 1}, (int32_t[]){1, 2, 3, 2, 3, 6});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tags_put_elements_where_their_letters_say),
        cmocka_unit_test(bad_tags_are_refused),
        cmocka_unit_test(every_named_layout_holds_every_rank_without_overlap),
        cmocka_unit_test(elements_that_share_memory_take_the_first_ones_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
