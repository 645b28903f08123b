/* Runs a model on a file of raw input bytes, and prints where its first output is largest.
 *
 *     classify MODEL INPUT
 */
#include <nnref.h>

#include <stdio.h>
#include <stdlib.h>

static double value_at(const nnref_tensor *t, size_t i)
{
    switch (t->type) {
    case NNREF_INT8: return ((const int8_t *)t->data)[i];
    case NNREF_UINT8: return ((const uint8_t *)t->data)[i];
    case NNREF_FLOAT32: return ((const float *)t->data)[i];
    default: return 0;
    }
}

static nnref_status classify(const nnref_plan *plan, nnref_runner *runner, FILE *file,
                             nnref_error *error)
{
    const nnref_tensor *input = nnref_plan_input(plan, 0);
    void *bytes = malloc(input->bytes + 1);
    size_t size = bytes ? fread(bytes, 1, input->bytes + 1, file) : 0;
    nnref_status status = nnref_set(runner, input->index, bytes, size, error);
    free(bytes);

    nnref_tensor scores;
    if (status == NNREF_OK)
        status = nnref_run(runner, error);
    if (status == NNREF_OK)
        status = nnref_get(runner, nnref_plan_output(plan, 0)->index, &scores, error);
    if (status != NNREF_OK)
        return status;

    size_t count = 1, best = 0;
    for (int d = 0; d < scores.shape.rank; d++)
        count *= scores.shape.dims[d];
    for (size_t i = 1; i < count; i++)
        best = value_at(&scores, i) > value_at(&scores, best) ? i : best;
    printf("class %lu\n", (unsigned long)best);
    return NNREF_OK;
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[2], "rb") : NULL;
    if (!file) {
        fputs("usage: classify MODEL INPUT\n", stderr);
        return 2;
    }
    nnref_error error;
    nnref_model *model = NULL;
    nnref_plan *plan = NULL;
    nnref_runner *runner = NULL;
    int failed = nnref_selftest(&error) || nnref_model_open(argv[1], NULL, &model, &error) ||
                 nnref_plan_create(model, NULL, &plan, &error) ||
                 nnref_runner_create(plan, NULL, &runner, &error) ||
                 classify(plan, runner, file, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    nnref_runner_free(runner);
    nnref_plan_free(plan);
    nnref_model_free(model);
    fclose(file);
    return failed;
}
