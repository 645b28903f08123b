/* What every command shares: its record, its parsed arguments and its ways to fail. */
#ifndef NN_CLI_CLI_H
#define NN_CLI_CLI_H

#include "jobs/job.h"

#include <stdio.h>

typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* what the help calls its value; NULL for a switch */
    const char *help;
    char letter; /* the short form, or 0 */
} nn_flag;

typedef struct nn_cli nn_cli;

/* cli/commands/NAME.c defines `const nn_command nn_command_NAME`, and cli/main.c lists it. */
typedef struct {
    const char *name, *operands, *summary;
    const char *details; /* more help, such as an example; may be NULL */
    size_t min_operands, max_operands;
    const nn_flag *flags[10]; /* groups, each ending with a row of zeros */
    /* Any status but NN_OK prints the error and exits with 2. */
    nn_status (*run)(nn_cli *);
} nn_command;

typedef struct {
    const nn_flag *flag;
    const char *value;
} nn_given_flag;

struct nn_cli {
    const nn_command *command;
    const char **operands;
    nn_given_flag *given;
    size_t operand_count, given_count;
    size_t dashed_count; /* the last operands, which came after -- */
    nn_arena *arena;     /* freed on exit */
    nn_error *error;
    nn_job *job;       /* with that arena and error */
    bool has_findings; /* exit with 1 */
    int passed_status; /* another program's, to exit with */
};

/* A message on stderr that does not stop the command. */
void nn_cli_note(const char *format, ...) NN_PRINTF(1, 2);
/* Shows a job's notes in that way, and on a terminal its progress. */
extern const nn_listener nn_cli_listener;

/* Whether the stream is a terminal, and NO_COLOR allows colour on it. */
bool nn_cli_is_terminal(FILE *stream);
bool nn_cli_has_colour(FILE *stream);

/* ---- Flags. Where one was not given, `value` keeps what it held. ---- */

size_t nn_flag_count(const nn_cli *cli, const char *name);
const char *nn_flag_at(const nn_cli *cli, const char *name, size_t k);
bool nn_flag_given(const nn_cli *cli, const char *name);
/* The last one given, or NULL. */
const char *nn_flag_text(const nn_cli *cli, const char *name);
/* The same for a file that is to be read, which no output may then replace. */
nn_status nn_flag_file(nn_cli *cli, const char *name, const char **path);
/* The path given to -o, which is required. `what` is FILE or DIR. */
nn_status nn_flag_output(nn_cli *cli, const char *what, const char **path);
nn_status nn_flag_integer(nn_cli *cli, const char *name, int64_t min, int64_t max, int64_t *value);
/* `choices` is like "real|stored"; the value is the position in it. */
nn_status nn_flag_choice(nn_cli *cli, const char *name, const char *choices, int *value);

/* A RANGE like "3,7-12" as a flag for each layer position. Without the flag, NULL. */
nn_status nn_flag_layers(nn_cli *cli, const char *name, const nn_graph *graph, bool **chosen);

/* For a flag whose value has several parts. */
nn_status nn_parse_layers(nn_cli *cli, const char *name, const char *range, const nn_graph *graph,
                          bool *chosen);

/* ---- Models. What these return is freed on exit, and their errors name the file. ---- */

extern const nn_flag nn_json_flags[];       /* --json */
extern const nn_flag nn_arithmetic_flags[]; /* --profile, --precision, --operands */
extern const nn_flag nn_execution_flags[];  /* --signature, --threads, --isa and the limits */

/* The model at `path`, with what those flags say. `planning.profile` is never left NULL. */
nn_status nn_cli_model_setup(nn_cli *cli, const char *path, nn_model_setup *setup);
/* From --threads. */
nn_status nn_cli_start_threads(nn_cli *cli, nn_workers *workers);

#endif
