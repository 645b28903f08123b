/* Fails if a registered operation and type had no passing case in the run that wrote the log. */
#include "base/os.h"
#include "kernels/registry.h"

#include <stdio.h>
#include <string.h>

static bool has_line(const nn_mapping *log, const char *line)
{
    size_t length = strlen(line);
    for (size_t at = 0; at + length <= log->size; at++)
        if ((at == 0 || log->bytes[at - 1] == '\n') && memcmp(log->bytes + at, line, length) == 0)
            return true;
    return false;
}

int main(int argc, char **argv)
{
    nn_error error;
    nn_mapping log;
    if (argc != 2 || nn_map_file(argv[1], &log, &error) != NN_OK) {
        fputs("usage: registry_coverage CASE_LOG\n", stderr);
        return 2;
    }
    size_t covered = 0, missing = 0;
    for (size_t i = 0; i < nn_registry_size; i++) {
        const nn_op *op = nn_registry[i];
        for (nn_type type = NN_F32; type < NN_TYPE_COUNT; type++) {
            /* An operation that has no data is noted under the handle's type. */
            if (!nn_type_in(type, op->types != 0 ? op->types : NN_BIT(NN_RESOURCE)))
                continue;
            char line[128];
            snprintf(line, sizeof line, "%s %s\n", op->name, nn_types[type].name);
            bool has_case = has_line(&log, line);
            if (!has_case)
                printf("no test case for %s", line);
            covered += has_case;
            missing += !has_case;
        }
    }
    nn_unmap_file(&log);
    printf("%zu pairs of operation and type have a test case, %zu have none\n", covered, missing);
    return missing > 0;
}
