// Draws a schedule with its threads side by side.
#ifndef UFO_REPORT_HTML_LANES_H
#define UFO_REPORT_HTML_LANES_H

#include "report/model.h"

// Appends the recorded order and, next to it, the failing one.
void html_put_orders(GString *page, const struct scene *scene);

#endif
