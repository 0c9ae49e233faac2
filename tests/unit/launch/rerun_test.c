#include "launch/launch.h"
#include "trace/folder.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static int enter_scratch(void **state) {
    *state = g_dir_make_tmp("ufo-test-XXXXXX", NULL);
    return chdir(*state);
}

static int leave_scratch(void **state) {
    g_autofree char *folder = *state;
    return chdir("/") != 0 || !folder_remove(folder);
}

static struct launch_result run(enum launch_streams streams, char *script, double seconds) {
    g_autofree char *folder = folder_for_run(".", 1, NULL);
    struct launch launch = {.command = (char *[]){"bash", "-c", script, NULL},
                            .trace_folder = folder,
                            .streams = streams,
                            .input_file = "input",
                            .seconds = seconds};
    struct launch_result result;
    assert_true(launch_run(&launch, &result, NULL));
    return result;
}

static void assert_rerun_reads(const char *expected) {
    g_autofree char *output = NULL;
    assert_int_equal(run(STREAMS_RERUN, "cat; exit 3", 0).status, 3);
    assert_true(g_file_get_contents("runs/1/output", &output, NULL, NULL));
    assert_string_equal(output, expected);
}

static void feeds_a_pipe_again_without_waiting_for_its_end(void **state G_GNUC_UNUSED) {
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    assert_int_equal(write(ends[1], "one\n", 4), 4);
    dup2(ends[0], STDIN_FILENO);
    assert_int_equal(run(STREAMS_FIRST, "read line; test $line = one", 0).status, 0);
    assert_rerun_reads("one\n");
}

static void read_file_twice(bool deleted) {
    assert_true(g_file_set_contents("file", "one two", -1, NULL));
    dup2(open("file", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    lseek(STDIN_FILENO, 4, SEEK_SET);
    if (deleted)
        unlink("file");
    assert_int_equal(run(STREAMS_FIRST, "test $(cat) = two", 0).status, 0);
    assert_rerun_reads("two");
}

static void reads_a_file_again_from_its_offset(void **state G_GNUC_UNUSED) {
    read_file_twice(false);
}

static void copies_a_file_that_has_no_name(void **state G_GNUC_UNUSED) {
    read_file_twice(true);
}

// Every process of the run inherits the pipe, so its end shows that all of them are gone.
static void leaves_no_daemon(void **state G_GNUC_UNUSED) {
    int ends[2];
    char byte;
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    assert_int_equal(run(STREAMS_RERUN, "setsid sleep 100 &", 0).status, 0);
    assert_true(run(STREAMS_RERUN, "trap '' TERM; setsid sleep 100 & wait", 0.05).timed_out);
    close(ends[1]);
    assert_int_equal(read(ends[0], &byte, 1), 0);
}

static void leaves_nothing_when_ufo_is_killed(void **state G_GNUC_UNUSED) {
    int ends[2];
    char byte;
    assert_int_equal(pipe(ends), 0);
    g_autofree char *script = g_strdup_printf("setsid sleep 100 & echo >&%d; wait", ends[1]);
    int ufo = fork();
    if (ufo == 0)
        _exit(run(STREAMS_RERUN, script, 0).status);
    close(ends[1]);
    assert_int_equal(read(ends[0], &byte, 1), 1);
    kill(ufo, SIGKILL);
    waitpid(ufo, NULL, 0);
    alarm(60);
    assert_int_equal(read(ends[0], &byte, 1), 0);
}

static void reports_a_failed_shell_command(void **state G_GNUC_UNUSED) {
    g_autoptr(GError) error = NULL;
    assert_true(launch_shell("test $PWD = /", "/", NULL));
    assert_false(launch_shell("exit 4", NULL, &error));
    assert_non_null(strstr(error->message, "status 4"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

int main(void) {
    const struct CMUnitTest tests[] = {TEST(feeds_a_pipe_again_without_waiting_for_its_end),
                                       TEST(reads_a_file_again_from_its_offset),
                                       TEST(copies_a_file_that_has_no_name),
                                       TEST(leaves_no_daemon),
                                       TEST(reports_a_failed_shell_command),
                                       TEST(leaves_nothing_when_ufo_is_killed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
