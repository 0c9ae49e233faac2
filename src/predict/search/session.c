#include "predict/search/session.h"

#include <unistd.h>

// Z3's own handler calls exit(), which would run the parent's exit handlers and flush its files.
static _Noreturn void give_up(Z3_context z3, Z3_error_code error) {
    (void)z3;
    _exit((int)error);
}

Z3_context session_context(void) {
    Z3_global_param_set("memory_max_size", "2048"); // in megabytes
    Z3_global_param_set("smt.arith.solver", "2");   // simplex, which takes any linear term
    Z3_config config = Z3_mk_config();
    Z3_context z3 = config ? Z3_mk_context(config) : NULL;
    if (!z3)
        give_up(NULL, Z3_MEMOUT_FAIL);
    Z3_set_error_handler(z3, give_up);
    return z3;
}

Z3_solver session_solver(Z3_context z3) {
    Z3_solver solver = Z3_mk_simple_solver(z3);
    Z3_solver_inc_ref(z3, solver);
    Z3_params parameters = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, parameters);
    // Otherwise it gives up at a SIGINT even if ufo was started to ignore those.
    Z3_params_set_bool(z3, parameters, Z3_mk_string_symbol(z3, "ctrl_c"), false);
    Z3_solver_set_params(z3, solver, parameters);
    return solver;
}
