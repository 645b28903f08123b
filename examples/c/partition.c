/* Splits a model between an accelerator that has only convolutions and nnref, which runs the rest
 * and judges each of the accelerator's results. The input is a fixed pattern of bytes.
 *
 *     partition MODEL
 *
 * A second nnref runner, with XNNPACK's rounding, stands in for the device. */
#include <nnref.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    nnref_runner *device;
    size_t partitions, layers, passed, on_cpu;
} host;

static bool takes(void *context, const nnref_plan *plan, const nnref_layer *layer)
{
    (void)context;
    (void)plan;
    return strcmp(layer->type, "CONV_2D") == 0 || strcmp(layer->type, "DEPTHWISE_CONV_2D") == 0;
}

static nnref_status accelerate(void *context, const nnref_partition *p, nnref_error *error)
{
    host *h = context;
    nnref_status status = NNREF_OK;
    for (size_t k = 0; k < p->input_count && status == NNREF_OK; k++)
        status =
            nnref_set(h->device, p->inputs[k].index, p->inputs[k].data, p->inputs[k].bytes, error);
    for (size_t k = 0; k < p->layer_count && status == NNREF_OK; k++)
        status =
            nnref_run_layers(h->device, p->layers[k]->position, p->layers[k]->position + 1, error);
    for (size_t k = 0; k < p->output_count && status == NNREF_OK; k++) {
        nnref_tensor result;
        status = nnref_get(h->device, p->outputs[k].index, &result, error);
        if (status == NNREF_OK)
            memcpy(p->outputs[k].data, result.data, result.bytes);
    }
    h->partitions++;
    h->layers += p->layer_count;
    return status;
}

static nnref_status judged(void *context, const nnref_partition *p,
                           const nnref_judgement *judgement)
{
    (void)p;
    ((host *)context)->passed += judgement->verdict == NNREF_PASS;
    return judgement->verdict == NNREF_FAIL ? NNREF_INVALID : NNREF_OK;
}

static nnref_status observe(void *context, nnref_runner *runner, const nnref_layer *layer)
{
    (void)runner;
    (void)layer;
    ((host *)context)->on_cpu++;
    return NNREF_OK;
}

static nnref_status run_on_pattern(const nnref_plan *plan, nnref_runner *runner, nnref_error *error)
{
    const nnref_tensor *input = nnref_plan_input(plan, 0);
    unsigned char *bytes = malloc(input->bytes);
    for (size_t i = 0; bytes && i < input->bytes; i++)
        bytes[i] = (unsigned char)(i * i % 61);
    nnref_status status = nnref_set(runner, input->index, bytes, input->bytes, error);
    free(bytes);
    return status == NNREF_OK ? nnref_run(runner, error) : status;
}

int main(int argc, char **argv)
{
    host h = {0};
    nnref_options device = NNREF_OPTIONS, split = NNREF_OPTIONS;
    device.profile = "xnnpack";
    device.keep_all = true;
    split.context = &h;
    split.takes = takes;
    split.accelerate = accelerate;
    split.judged = judged;
    split.observe = observe;

    nnref_error error;
    nnref_model *model = NULL;
    nnref_plan *device_plan = NULL, *plan = NULL;
    nnref_runner *runner = NULL;
    int failed = nnref_model_open(argc == 2 ? argv[1] : NULL, NULL, &model, &error) ||
                 nnref_plan_create(model, &device, &device_plan, &error) ||
                 nnref_runner_create(device_plan, &device, &h.device, &error) ||
                 nnref_plan_create(model, &split, &plan, &error) ||
                 nnref_runner_create(plan, &split, &runner, &error) ||
                 run_on_pattern(plan, runner, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("accelerator: %zu layers in %zu partitions, %zu judged sound; nnref: %zu layers\n",
               h.layers, h.partitions, h.passed, h.on_cpu);
    nnref_runner_free(runner);
    nnref_runner_free(h.device);
    nnref_plan_free(plan);
    nnref_plan_free(device_plan);
    nnref_model_free(model);
    return failed;
}
