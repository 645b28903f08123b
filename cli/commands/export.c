#include "jobs/export.h"
#include "cli/inputs.h"
#include "formats/tensor/weight_order.h"
#include "report/json.h"
#include "report/text.h"

static const nn_flag flags[] = {
    {"output", "DIR", "the folder to write", 'o'},
    {"format", NN_FORM_NAMES, "the form of its files"},
    {"sdk", "NAME", "write only the inputs, for " NN_SDK_NAMES},
    {"padding", NN_PADDING_FORMS, "with --sdk: align the last axis or each row, in bytes"},
    {"ops", "RANGE", "only these layers, such as 3,7-12"},
    {"weight-order", "AXES", "the weights' axes, slowest first, such as io, hwio or oihw"},
    {0},
};

static nn_status read_flags(nn_cli *cli, nn_export_options *options)
{
    int form = -1;
    nn_read_options file;
    NN_TRY(nn_flag_choice(cli, "format", NN_FORM_NAMES, &form));
    NN_REQUIRE(cli, form >= 0, "export needs --format " NN_FORM_NAMES ", or --sdk");
    NN_REQUIRE(cli, !nn_flag_given(cli, "padding") && !nn_flag_given(cli, "inputs"),
               "--padding and --inputs go with --sdk");
    NN_TRY(nn_cli_read_options(cli, NULL, &file));
    NN_REQUIRE(
        cli,
        !file.dtype.is_set || (nn_type_in(file.dtype.type, NN_FLOATS) && file.dtype.type != NN_F64),
        "in export, --dtype takes a float type up to float32; --element-bits narrows integers");
    *options = (nn_export_options){
        {(nn_form)form, file.dtype, file.words}, file.layout, nn_flag_text(cli, "weight-order")};
    if (options->weight_order)
        NN_TRY(nn_check_weight_order(options->weight_order, cli->error));
    return nn_check_write_options(&options->writing, cli->error);
}

/* These flags describe what is written, so they are hidden while the inputs are read. */
static void hide_output_flags(nn_cli *cli)
{
    size_t kept = 0;
    for (size_t i = 0; i < cli->given_count; i++)
        if (nn_choice_position("dtype|layout|radix|word-bits|element-bits|order",
                               cli->given[i].flag->name) < 0)
            cli->given[kept++] = cli->given[i];
    cli->given_count = kept;
}

static nn_status summarize(nn_cli *cli, json_t *manifest, bool has_run)
{
    if (nn_flag_given(cli, "json"))
        return nn_json_print(json_incref(manifest), stdout, cli->error);
    nn_print_text(stdout, nn_flag_text(cli, "output"));
    printf(": constants %zu, rescaling layers %zu, tensors %zu, accumulators %zu; manifest.json "
           "lists them\n",
           json_array_size(json_object_get(manifest, "constants")),
           json_array_size(json_object_get(manifest, "rescale")),
           json_array_size(json_object_get(manifest, "tensors")),
           json_array_size(json_object_get(manifest, "accumulators")));
    if (!has_run)
        nn_cli_note("for inputs and expected outputs too, give -i FILE or --random SEED");
    const json_t *rescale = json_object_get(manifest, "rescale");
    for (size_t i = 0; i < json_array_size(rescale); i++)
        if (json_object_get(json_array_get(rescale, i), "factors")) {
            nn_cli_note(
                "op %lld rescales by a float under this profile, so its multipliers and shifts can "
                "be one step off; --profile single-rounding or tflite-2.19 is all integer",
                (long long)json_integer_value(json_object_get(json_array_get(rescale, i), "op")));
            break;
        }
    return NN_OK;
}

static nn_status read_sdk_flags(nn_cli *cli, nn_sdk_writer *writer)
{
    static const char *const others[] = {"format", "ops",          "weight-order", "radix",
                                         "order",  "element-bits", "word-bits"};
    nn_read_options file;
    for (size_t i = 0; i < NN_LENGTH(others); i++)
        NN_REQUIRE(cli, !nn_flag_given(cli, others[i]), "--sdk does not go with --%s", others[i]);
    NN_TRY(nn_flag_choice(cli, "sdk", NN_SDK_NAMES, &writer->sdk));
    NN_TRY(nn_parse_padding(nn_flag_text(cli, "padding"), &writer->padding, cli->error));
    NN_TRY(nn_cli_read_options(cli, NULL, &file));
    writer->layout = file.layout;
    writer->dtype = file.dtype;
    hide_output_flags(cli);
    return NN_OK;
}

static nn_status export_for_sdk(nn_cli *cli)
{
    nn_sdk_request request = {.samples = nn_flag_text(cli, "inputs"),
                              .folder = nn_flag_text(cli, "output")};
    size_t count;
    const char *usage;
    NN_TRY(read_sdk_flags(cli, &request.writer));
    NN_TRY(nn_cli_model_setup(cli, cli->operands[0], &request.setup));
    NN_TRY(nn_cli_input_request(cli, &request.setup.planning, &request.inputs));
    NN_TRY(nn_sdk_job(cli->job, &request, &count, &usage));
    if (nn_flag_given(cli, "json"))
        return nn_json_print(json_pack("{s:i,s:s,s:I}", "format", 1, "sdk",
                                       nn_flag_text(cli, "sdk"), "inferences", (json_int_t)count),
                             stdout, cli->error);
    nn_print_text(stdout, request.folder);
    printf(": inputs of %zu inference%s. From that folder: %s\n", count, count == 1 ? "" : "s",
           usage);
    return NN_OK;
}

static nn_status export_model(nn_cli *cli)
{
    NN_REQUIRE(cli, nn_flag_given(cli, "output"), "export needs -o DIR");
    if (nn_flag_given(cli, "sdk"))
        return export_for_sdk(cli);
    nn_export_request request = {.folder = nn_flag_text(cli, "output")};
    bool *layers;
    NN_TRY(read_flags(cli, &request.options));
    hide_output_flags(cli);
    NN_TRY(nn_cli_model_setup(cli, cli->operands[0], &request.setup));
    NN_TRY(nn_cli_input_request(cli, &request.setup.planning, &request.inputs));
    NN_TRY(nn_flag_layers(cli, "ops", nn_entry_graph(&request.setup), &layers));
    request.options.layers = layers;

    json_t *manifest;
    nn_status status = nn_export_job(cli->job, &request, &manifest);
    if (status == NN_OK)
        status = summarize(cli, manifest, nn_asks_for_inputs(&request.inputs));
    json_decref(manifest);
    return status;
}

const nn_command nn_command_export = {
    .name = "export",
    .operands = "MODEL -o DIR --format FORM|--sdk NAME",
    .summary = "Write weights, inputs and expected outputs for a test bench or an SDK",
    .details =
        "Here --dtype, --layout, --radix, --word-bits, --element-bits and --order describe the\n"
        "files that are written. nnref diff reads the folder back through its manifest.\n"
        "Example: nnref export model.tflite -i x.png -o vectors --format mem --word-bits 32",
    .min_operands = 1,
    .max_operands = 1,
    .flags = {flags, nn_input_flags, nn_sample_flags, nn_json_flags, nn_arithmetic_flags,
              nn_file_flags, nn_execution_flags},
    .run = export_model,
};
