#include "cli/help.h"

#include <stdio.h>

enum { WIDTH = 80, COMMAND_INDENT = 11, OPTION_INDENT = 26 };

// Prints a heading, then text filled between `indent` and the right edge.
static void print_filled(const char *heading, int indent, const char *text) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = *heading ? printf("  %s ", heading) : 0;
    for (char **word = words; *word; word++) {
        if (word == words ? column > indent : column + 1 + (int)strlen(*word) > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%s", column <= indent ? indent - column : 1, "", *word);
    }
    putchar('\n');
}

void help_overview(void) {
    puts("ufo: " HELP_PURPOSE "\n\nUsage: ufo COMMAND [options] ...\n");
    for (const struct command *command = commands; command < commands + COMMANDS; command++)
        print_filled(command->word, COMMAND_INDENT, command->summary);
    putchar('\n');
    print_filled("", 0, HELP_START);
    puts("For a command's options: ufo COMMAND --help\n");
    print_filled("", 0, HELP_STATUS);
}

char *help_option_form(const struct option_row *option) {
    char letter[] = {'-', option->letter, ',', ' ', 0};
    return g_strconcat(option->letter ? letter : "", "--", option->name,
                       option->placeholder ? " " : NULL, option->placeholder, NULL);
}

char *help_option_text(const struct option_row *option) {
    return g_strconcat(option->help, option->preset ? " Default: " : NULL, option->preset, ".",
                       NULL);
}

void help_command(enum command_id id) {
    const struct command *command = &commands[id];
    printf("ufo %s: %s\n\nUsage: ufo %s [options] %s\n\n", command->word, command->summary,
           command->word, command->operands);
    print_filled("", 0, command->description);
    puts("\nOptions:");
    for (const struct option_row *option = options; option < options + OPTIONS; option++) {
        g_autofree char *form = help_option_form(option);
        g_autofree char *text = help_option_text(option);
        if (option_applies(option, id))
            print_filled(form, OPTION_INDENT, text);
    }
}
