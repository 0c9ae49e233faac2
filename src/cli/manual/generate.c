// Run by the build: prints a man page, or the bash completion, from the tables.
#include "cli/help.h"

#include <stdio.h>

static void print_roff(const char *request, const char *text) {
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    printf("%s\\&%s\n", request, escaped->str);
}

static void print_title(const char *name, const char *summary) {
    g_autofree char *capitals = g_ascii_strup(name, -1);
    printf(".TH %s 1 \"\" \"ufo " UFO_VERSION "\"\n.SH NAME\n%s \\- %s\n", capitals, name, summary);
}

static void print_overview(void) {
    print_title("ufo", HELP_PURPOSE);
    print_roff(".SH SYNOPSIS\n", "ufo COMMAND [options] ...");
    print_roff(".SH DESCRIPTION\n", HELP_START);
    puts(".SH COMMANDS");
    for (const struct command *command = commands; command < commands + COMMANDS; command++) {
        printf(".TP\n.BR ufo\\-%s (1)\n", command->word);
        print_roff("", command->summary);
    }
    print_roff(".SH EXIT STATUS\n", HELP_STATUS);
    puts(".SH SEE ALSO\n.BR ufo\\-cc (1)");
}

static void print_page(enum command_id id) {
    const struct command *command = &commands[id];
    g_autofree char *name = g_strconcat("ufo-", command->word, NULL);
    print_title(name, command->summary);
    printf(".SH SYNOPSIS\n.B ufo %s\n", command->word);
    print_roff("[options] ", command->operands);
    print_roff(".SH DESCRIPTION\n", command->description);
    puts(".SH OPTIONS");
    for (const struct option_row *option = options; option < options + OPTIONS; option++) {
        if (!option_applies(option, id))
            continue;
        g_autofree char *form = help_option_form(option);
        g_autofree char *text = help_option_text(option);
        print_roff(".TP\n.B ", form);
        print_roff("", text);
    }
    print_roff(".SH EXIT STATUS\n", HELP_STATUS);
    puts(".SH SEE ALSO\n.BR ufo (1),\n.BR ufo\\-cc (1)");
}

// With no words to offer, bash falls back to file names.
static void print_completion(void) {
    puts("_ufo() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} words=\n"
         "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]] && return\n"
         "    case ${COMP_WORDS[COMP_CWORD - 1]} in");
    for (const struct option_row *option = options; option < options + OPTIONS; option++) {
        g_autofree char *choices = g_strdup(option->placeholder);
        if (option->type == AS_CHOICE)
            printf("    --%s) words='%s' ;;\n", option->name, g_strdelimit(choices, "|", ' '));
    }
    printf("    esac\n    case $COMP_CWORD,${COMP_WORDS[1]},$word in\n    1,*) words='");
    for (enum command_id id = 0; id < COMMANDS; id++)
        printf("%s ", commands[id].word);
    puts("--help --version' ;;");
    for (enum command_id id = 0; id < COMMANDS; id++) {
        printf("    *,%s,-*) words='", commands[id].word);
        for (const struct option_row *option = options; option < options + OPTIONS; option++)
            if (option_applies(option, id))
                printf(" --%s", option->name);
        puts("' ;;");
    }
    puts("    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "}\n"
         "complete -o bashdefault -o default -F _ufo ufo");
}

// The arguments are pairs of a subject, which is "bash", "ufo" or a command, and a file.
int main(int count, char **words) {
    for (int i = 1; i + 1 < count; i += 2) {
        if (!freopen(words[i + 1], "w", stdout))
            return EXIT_FAILURE;
        if (g_str_equal(words[i], "bash"))
            print_completion();
        if (g_str_equal(words[i], "ufo"))
            print_overview();
        for (enum command_id id = 0; id < COMMANDS; id++)
            if (g_str_equal(words[i], commands[id].word))
                print_page(id);
        if (fflush(stdout) != 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
