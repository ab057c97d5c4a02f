/*
 * Every test runs in a process of its own, with a timeout and an empty working directory. The
 * runtime has not started when it begins, so it may set BELAY_* variables first. Its output is
 * shown only if it fails. One that calls skip() is named, and counts as neither passed nor failed.
 * A test program takes parts of test names, to run only those.
 *
 * With --checked as its first argument, it runs each under the checker with all three schedules, or
 * with one, as in --checked=random:7. A test must then also give no error, unless it calls
 * errs_on_purpose. One that is about a race which hardware wins sets BELAY_SCHEDULE to eager.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <cmocka.h>

#define TEST(name)                                                                                 \
    static void test_##name(void);                                                                 \
    static void run_##name(size_t index)                                                           \
    {                                                                                              \
        (void)index;                                                                               \
        test_##name();                                                                             \
    }                                                                                              \
    REGISTER_TEST(name, 1)                                                                         \
    static void test_##name(void)

/* One test for each element of the array `table`, which the body sees as `row`. */
#define TEST_ROWS(name, table)                                                                     \
    static void test_##name(const __typeof__((table)[0]) *row);                                    \
    static void run_##name(size_t index)                                                           \
    {                                                                                              \
        test_##name(&(table)[index]);                                                              \
    }                                                                                              \
    REGISTER_TEST(name, sizeof(table) / sizeof((table)[0]))                                        \
    static void test_##name(const __typeof__((table)[0]) *row)

#define REGISTER_TEST(name, rows)                                                                  \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        harness_register(#name, run_##name, rows);                                                 \
    }

void harness_register(const char *name, void (*run)(size_t row), size_t rows);

/* A call of the runtime returns `code`. A mismatch shows the runtime's own message. */
#define assert_code(call, code) harness_check_code((call), (code), #call, __FILE__, __LINE__)
#define assert_ok(call) assert_code(call, 0)
void harness_check_code(int got, int expected, const char *call, const char *file, int line);

#define assert_contains(text, part) harness_check_contains((text), (part), __FILE__, __LINE__)
void harness_check_contains(const char *text, const char *part, const char *file, int line);

/*
 * The bytes that malloc has handed out fall to `most` within seconds. A destroyed stream may stay
 * on the ready list, and so in memory, until one of the runtime's threads gets a CPU.
 */
#define assert_heap_returns_to(most) harness_check_heap((most), __FILE__, __LINE__)
void harness_check_heap(size_t most, const char *file, int line);

/*
 * The test is a wrong program. Under --checked it must give an error, and only of the kinds that
 * it has declared so.
 */
void errs_on_purpose(const char *kind);
#define WRONG(kind, expression) (errs_on_purpose(kind), (expression))

/* For a test of what the checker changes, such as when addresses are reused. Call it first. */
void stay_unchecked(void);

/* What a child printed itself, without the findings and totals with which --checked follows it. */
const char *own_output(const char *output);

/* How a process ended: its exit status, or 128 plus its signal. `output` is stdout and stderr. */
struct outcome {
    int status;
    const char *output;
};

/* Runs `body` in a forked process that then exits with 0. Call it before the runtime starts. */
struct outcome run_in_child(void (*body)(const void *), const void *argument);

/* The whole of a text file, which lasts until the test ends. */
const char *read_text_file(const char *path);
void write_text_file(const char *path, const char *text);

#ifdef __cplusplus
}
#endif
