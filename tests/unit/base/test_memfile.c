#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memfile.h"
#include "tests/unit/unit.h"

enum { SIZE = MEMFILE_SMALLEST + 3 };

static char *memfile_of_sevens(Arena *arena) {
    char *data = memfile_new(arena, SIZE);
    if (!data)
        skip(); // this kernel has no huge pages for memory files
    return memset(data, 7, SIZE);
}

TEST(a_reader_sees_the_data_and_keeps_its_writes_to_itself) {
    Arena arena = {0};
    char *data = memfile_of_sevens(&arena),
         *seen = memfile_map(&arena, memfile_file(data, SIZE), SIZE);
    assert_memory_equal(seen, data, SIZE);
    assert_int_equal((uintptr_t)seen % MEMFILE_ALIGNMENT, 0);
    memset(seen - MEMFILE_MARGIN, 1, MEMFILE_MARGIN + SIZE);
    assert_true(data[0] == 7 && memcmp(data, data + 1, SIZE - 1) == 0);
    arena_free(&arena);
}

TEST(a_sealed_memfile_is_beyond_its_makers_reach) {
    Arena arena = {0};
    char *data = memfile_of_sevens(&arena);
    int file = memfile_file(data, SIZE);
    assert_false(memfile_is_sealed(file, SIZE));
    memfile_seal(data, SIZE);
    assert_true(memfile_is_sealed(file, SIZE));
    assert_false(memfile_is_sealed(file, 2 * (size_t)SIZE));
    const char *seen = memfile_map(&arena, file, SIZE);
    data[SIZE / 2] = 1;
    assert_int_equal(seen[SIZE / 2], 7);
    assert_true(ftruncate(file, 0) != 0 && write(file, "", 1) < 0);
    arena_free(&arena);
}

TEST(a_memfile_that_cannot_be_sealed_keeps_its_data_and_loses_its_file) {
    Arena arena = {0};
    char *data = memfile_of_sevens(&arena);
    void *other = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, memfile_file(data, SIZE), 0);
    memfile_seal(data, SIZE);
    assert_true(memfile_file(data, SIZE) < 0 && data[SIZE - 1] == 7);
    munmap(other, 1);
    arena_free(&arena);
}

TEST(files_end_with_their_arena) {
    Arena arena = {0};
    int file = memfile_file(memfile_of_sevens(&arena), SIZE);
    for (int round = 0; round < 20; round++) {
        arena_reset(&arena);
        assert_int_equal(memfile_file(memfile_new(&arena, SIZE), SIZE), file);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_sees_the_data_and_keeps_its_writes_to_itself),
        cmocka_unit_test(a_sealed_memfile_is_beyond_its_makers_reach),
        cmocka_unit_test(a_memfile_that_cannot_be_sealed_keeps_its_data_and_loses_its_file),
        cmocka_unit_test(files_end_with_their_arena),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
