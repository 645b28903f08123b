/* The command line of one command, and its help. */
#ifndef NN_CLI_ARGUMENTS_H
#define NN_CLI_ARGUMENTS_H

#include "cli/cli.h"

/* Fills in the operands and flags from the words, of which the first is the command's name. */
nn_status nn_parse_arguments(nn_cli *cli, int count, char **words);
void nn_print_help(const nn_command *command);

#endif
