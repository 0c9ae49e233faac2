#include "trace/trace.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

static struct trace *parse(const char *text) {
    GError *error = NULL;
    struct trace *trace = trace_parse("t", text, strlen(text), &error);
    if (error)
        fail_msg("%s", error->message);
    return trace;
}

static char *dumped(const char *text) {
    char *result;
    size_t size;
    FILE *out = open_memstream(&result, &size);
    struct trace *trace = parse(text);
    assert_true(trace_dump(trace, out, NULL));
    trace_close(trace);
    fclose(out);
    return result;
}

static void fills_in_defaults(void **state G_GNUC_UNUSED) {
    struct trace *trace = parse("T0 create T2\n"
                                "T2 read p+4 = q atomic @work:worker.c:12\n"
                                "& T2 write q\n"
                                "9 T2 summary p last-write 2\n");
    const struct process *process = trace->processes->pdata[0];
    struct cursor *cursor = cursor_open(process);
    const struct event *events;
    assert_int_equal(cursor_next(cursor, &events, NULL), 4);
    assert_int_equal(process->threads, 3);
    assert_false(process->exact);
    assert_int_equal(events[1].size, 4);
    assert_int_equal(events[1].flags, FLAG_VALUE | FLAG_ATOMIC);
    assert_int_equal(events[1].value, events[2].address);
    assert_int_equal(events[1].address, events[3].address + 4);
    assert_int_equal(events[2].time, 2);
    assert_int_equal(events[3].time, 9);
    assert_int_equal(events[3].value, summary_value(2, 2));
    g_autoptr(GArray) named = process_stack(process, event_site(&events[1]));
    assert_string_equal(g_array_index(named, struct frame, 0).function, "work");
    assert_string_equal(g_array_index(named, struct frame, 0).file, "worker.c");
    g_autoptr(GArray) unnamed = process_stack(process, event_site(&events[2]));
    assert_int_equal(g_array_index(unnamed, struct frame, 0).line, 3);
    cursor_close(cursor);
    trace_close(trace);
}

static void reads_back_what_it_writes(void **state G_GNUC_UNUSED) {
    const char *text =
        "trace reuse-heap unfinished\n"
        "process pid 7 parent 1 key 0x5 exact lost skipped 3 program \"/a b\\377\" folder \"/\" "
        "command \"a\" \"\\\"#\"\n"
        "module \"/m\" build-id \"ab\" system\n"
        "1 T1 name \"sixteen-letters!\"\n"
        "frame @0x10002 function \"f(int)\" file \"f.c\" line 3 module 1 address 0x10\n"
        "frame @0x10002 module 0\n"
        "2 T1 write 0x8 size 8 = 0 span @0x10002\n"
        "2 T0 summary 0x8 size 16 last-write 1 last-access 2 @0\n"
        "5 T1 fault 0x8 size 1 = double-free write @0x10002\n"
        "process pid 8 parent 7 key 0 program \"\" folder \"\"\n"
        "1 T0 join T1 @0\n";
    g_autofree char *again = dumped(text);
    assert_string_equal(again, text);
}

static void ignores_how_the_file_was_saved(void **state G_GNUC_UNUSED) {
    g_autofree char *clean = dumped("T0 write x = 1\n\nT1 free p\n");
    g_autofree char *messy = dumped("\xef\xbb\xbf t0\tWRITE  x=1 # why\r\n\r\nT1 Free p ");
    assert_string_equal(messy, clean);
}

static void names_the_bad_line(void **state G_GNUC_UNUSED) {
    const char *bad[] = {"T0 jump x",
                         "T0 read",
                         "T0 lock m size 4",
                         "T9999999 end",
                         "T0 read x size 5000",
                         "1 T0 end",
                         "T0 name \"open\\",
                         "T0 free -1",
                         "T0 read x+4 size 8 = 1",
                         "T0 fault p = 9",
                         "frame @a module 1",
                         "T0 context x",
                         "T0 read x+",
                         "process pid",
                         "T0 create 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autofree char *text = g_strconcat("5 T0 begin\n", bad[i], NULL);
        g_autoptr(GError) error = NULL;
        assert_null(trace_parse("t", text, strlen(text), &error));
        assert_true(g_str_has_prefix(error->message, "t:2: "));
    }
    assert_null(trace_parse("t", "# nothing\n", 10, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fills_in_defaults), cmocka_unit_test(reads_back_what_it_writes),
        cmocka_unit_test(ignores_how_the_file_was_saved), cmocka_unit_test(names_the_bad_line)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
