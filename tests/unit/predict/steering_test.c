// A plan keeps the orders that its schedule relies on.
#include "fixture.h"

static bool has_order(const struct plan *plan, site_id first, site_id then) {
    for (uint32_t i = 0; i < plan->order_count; i++)
        if (plan->orders[i].first.site == first && plan->orders[i].then.site == then)
            return true;
    return false;
}

static void an_exchange_follows_every_reader_of_the_old_value(void **state G_GNUC_UNUSED) {
    struct trace *trace = parse("T0 create T1\n"
                                "T0 create T2\n"
                                "T1 read slot = p @1\n"
                                "T2 read slot = p @2\n"
                                "T2 post s\n"
                                "T1 read p\n"
                                "T0 read slot = p atomic @3\n"
                                "& T0 write slot = 0 atomic @3\n"
                                "T0 take s\n"
                                "T0 free p\n");
    g_autoptr(GPtrArray) analyses = predict_trace(trace, &PATIENT, NULL);
    const GPtrArray *predictions = ((struct analysis *)analyses->pdata[0])->predictions;
    assert_int_equal(predictions->len, 1);
    const struct plan *plan = &((struct prediction *)predictions->pdata[0])->steering->plan;
    assert_true(has_order(plan, 1, 3));
    assert_true(has_order(plan, 2, 3));
    trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exchange_follows_every_reader_of_the_old_value)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
