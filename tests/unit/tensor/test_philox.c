#include "tensor/philox.h"

#include <Random123/philox.h>

#include "tests/unit/unit.h"

TEST(every_block_is_the_librarys) {
    enum { MOST = 41 };
    const uint64_t key = 0xfedcba9876543210;
    for (int count = 0; count < MOST; count++) {
        // The numbers pass 2^32 on the way.
        Blocks blocks = {key, count % 2, UINT32_MAX - 20, 1 + count % 4, count};
        uint32_t words[MOST][4] = {{0}};
        philox_words(blocks, words[0]);
        for (int i = 0; i < count; i++) {
            uint64_t number = blocks.first + (uint64_t)i * blocks.step;
            philox4x32_ctr_t block = philox4x32_R(
                10, (philox4x32_ctr_t){{(uint32_t)number, number >> 32, blocks.stream}},
                (philox4x32_key_t){{(uint32_t)key, key >> 32}});
            assert_memory_equal(words[i], block.v, sizeof block.v);
        }
        assert_int_equal(words[count][0], 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_block_is_the_librarys)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
