#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "tests/unit/unit.h"

typedef struct Log {
    Part parts[1000];
    atomic_int calls;
} Log;

static void note(Part part, void *context) {
    Log *log = context;
    log->parts[part.number] = part;
    log->calls++;
}

TEST(parts_cover_the_loop_on_any_number_of_cores) {
    const Loop loops[] = {{0, 4}, {1, 4}, {4, 4}, {5, 4}, {1025, 4}, {99991, 1}, {1LL << 40, 7}};
    for (const Loop *loop = loops; loop < loops + LENGTH(loops); loop++) {
        for (int idle = 0; idle < 8; idle += 3) {
            parallel_set_idle_cores(idle);
            Log log = {0};
            parallel_for(*loop, note, &log);
            assert_int_equal(log.calls, parallel_part_count(*loop));
            int64_t end = 0;
            for (int i = 0; i < log.calls; end = log.parts[i++].end) {
                assert_int_equal(log.parts[i].first, end);
                assert_int_equal(end % loop->grain, 0);
                assert_true(log.parts[i].end > end);
            }
            assert_int_equal(end, loop->count);
            assert_int_equal(parallel_idle_cores(), idle);
        }
    }
}

static void wait_for_all_three(Part part, void *context) {
    (void)part;
    atomic_int *arrived = context;
    ++*arrived;
    for (double deadline = clock_now() + 60; *arrived < 3; sched_yield())
        assert_true(clock_now() < deadline);
}

TEST(idle_cores_work_at_the_same_time) {
    parallel_set_idle_cores(2);
    atomic_int arrived = 0;
    parallel_for((Loop){3, 1}, wait_for_all_three, &arrived);
}

static void expect_own_thread(Part part, void *context) {
    (void)part;
    assert_true(pthread_equal(pthread_self(), *(pthread_t *)context));
}

static void expect_no_helper(Part part, void *context) {
    (void)part, (void)context;
    assert_int_equal(parallel_idle_cores(), 2);
}

TEST(a_limit_leaves_idle_cores_alone) {
    parallel_set_idle_cores(2);
    parallel_limit_threads(1);
    parallel_for((Loop){200, 1}, expect_no_helper, NULL);
    parallel_limit_threads(3);
}

TEST(busy_cores_are_left_alone) {
    parallel_share_cores(2);
    parallel_occupy_core();
    parallel_occupy_core();
    assert_int_equal(parallel_idle_cores(), 0);
    parallel_for((Loop){200, 1}, expect_own_thread, &(pthread_t){pthread_self()});
    parallel_vacate_core();
    assert_int_equal(parallel_idle_cores(), 1);
}

TEST(the_cores_of_a_dead_process_come_back) {
    parallel_share_cores(3);
    pid_t child = fork();
    if (child == 0) {
        parallel_occupy_core();
        _exit(0);
    }
    waitpid(child, NULL, 0);
    assert_int_equal(parallel_idle_cores(), 2);
    parallel_reclaim_cores();
    assert_int_equal(parallel_idle_cores(), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_cover_the_loop_on_any_number_of_cores),
        cmocka_unit_test(idle_cores_work_at_the_same_time),
        cmocka_unit_test(a_limit_leaves_idle_cores_alone),
        cmocka_unit_test(the_cores_of_a_dead_process_come_back),
        cmocka_unit_test(busy_cores_are_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
