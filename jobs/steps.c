#include "jobs/steps.h"

#include "formats/dump/reader.h"

#include <stdlib.h>
#include <string.h>

static bool read_step(const char *path, size_t *step)
{
    const char *name = nn_path_name(path);
    if (strncmp(name, "step", 4) == 0)
        name += 4 + strspn(name + 4, "_-");
    size_t digits = strspn(name, "0123456789");
    *step = strtoul(name, NULL, 10);
    return digits > 0 && digits < 10 &&
           (!name[digits] || (name[digits] == '.' && !strchr(name + digits + 1, '.')));
}

static bool share_folder(const char *a, const char *b)
{
    size_t length = (size_t)(nn_path_name(a) - a);
    return nn_path_name(b) == b + length && strncmp(a, b, length) == 0;
}

static int by_step(const void *a, const void *b)
{
    size_t x = ((const nn_listed_dump *)a)->step, y = ((const nn_listed_dump *)b)->step;
    return (x > y) - (x < y);
}

static nn_status number_steps(nn_job *job, nn_listed_dump *dumps, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (!read_step(dumps[k].path, &dumps[k].step))
            return NN_OK;
    qsort(dumps, count, sizeof *dumps, by_step);
    for (size_t k = 0; k < count; k++) {
        NN_REQUIRE(job, k == 0 || dumps[k].step != dumps[k - 1].step, "%s and %s are both step %zu",
                   dumps[k - 1].path, dumps[k].path, dumps[k].step);
        dumps[k].is_step = true;
        dumps[k].has_predecessor = k > 0;
    }
    return NN_OK;
}

nn_status nn_list_steps(nn_job *job, const char *path, bool has_caches, nn_listed_dump **dumps,
                        size_t *count)
{
    const char **paths;
    size_t found, first = *count;
    NN_TRY(nn_list_dumps(path, &paths, &found, job->arena, job->error));
    for (size_t k = 0; k < found; k++)
        NN_APPEND(job->arena, job->error, *dumps, *count, (nn_listed_dump){paths[k]});
    if (!has_caches || (found == 1 && strcmp(paths[0], path) == 0))
        return NN_OK;
    for (size_t begin = 0, end = 0; begin < found; begin = end) {
        while (end < found && share_folder(paths[begin], paths[end]))
            end++;
        NN_TRY(number_steps(job, *dumps + first + begin, end - begin));
    }
    return NN_OK;
}
