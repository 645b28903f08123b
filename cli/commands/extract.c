#include "jobs/extract.h"
#include "cli/inputs.h"
#include "report/json.h"
#include "report/text.h"

static const nn_flag flags[] = {
    {"output", "DIR", "the folder to write", 'o'},
    {"ops", "RANGE", "the layers to extract, such as 3,7-12"},
    {0},
};

static void print_ports(const char *stem, const nn_extracted_port *ports, size_t count)
{
    for (size_t k = 0; k < count; k++)
        printf("  %s%zu.npy, .bin: %s \"%s\"\n", stem, k, nn_tensor_label(&ports[k].tensor).text,
               nn_short_name(ports[k].name, 48).text);
}

static nn_status extract(nn_cli *cli)
{
    nn_extract_request request;
    nn_extract_outcome outcome;
    bool *chosen;
    NN_TRY(nn_flag_output(cli, "DIR", &request.folder));
    NN_TRY(nn_cli_model_setup(cli, cli->operands[0], &request.setup));
    NN_TRY(nn_cli_input_request(cli, &request.setup.planning, &request.inputs));
    NN_TRY(nn_flag_layers(cli, "ops", &request.setup.model->graphs[0], &chosen));
    NN_REQUIRE(cli, chosen, "say which layers with --ops RANGE; `nnref info` lists them");
    request.layers = chosen;
    NN_TRY(nn_extract_job(cli->job, &request, &outcome));
    if (nn_flag_given(cli, "json"))
        return nn_json_print(json_incref(outcome.description), stdout, cli->error);
    nn_print_text(stdout, request.folder);
    printf("\n  %s: %zu layer%s, %s\n", outcome.model_name, outcome.layer_count,
           outcome.layer_count == 1 ? "" : "s", nn_size_label(outcome.model_bytes).text);
    print_ports("in", outcome.inputs, outcome.input_count);
    print_ports("expected", outcome.outputs, outcome.output_count);
    return NN_OK;
}

const nn_command nn_command_extract = {
    .name = "extract",
    .operands = "MODEL --ops RANGE -o DIR",
    .summary = "Write some layers as a model of their own, with inputs and expected outputs",
    .details = "The new model holds no weights but those of its layers, so it can go to a vendor.\n"
               "Its inputs are what the whole model gives those layers for -i or --random.",
    .min_operands = 1,
    .max_operands = 1,
    .flags = {flags, nn_input_flags, nn_file_flags, nn_arithmetic_flags, nn_execution_flags,
              nn_json_flags},
    .run = extract,
};
