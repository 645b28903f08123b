#include "jobs/diff.h"
#include "cli/diff_output.h"
#include "cli/inputs.h"
#include "cli/shards.h"

static const nn_flag flags[] = {
    {"ops", "RANGE", "judge only these layers, such as 3,7-12"},
    {"exact", NULL, "any bit that differs from the profile's result is a fault"},
    {"map", "FILE...",
     "which file is which tensor, as expose writes it; one, or one for each DUMP"},
    {"padding", NN_PADDING_FORMS, "how raw files align the last axis or each row, in bytes"},
    {"net-json", "FILE", "the QNN converter's MODEL_net.json, for scales and layouts"},
    {"tensor", "INDEX|NAME", "the tensor that a single file holds, if not the model's output"},
    {"accumulator", NULL, "that file holds the layer's sums before rescaling"},
    {"shard", "K/N", "take the K-th of N shares of the dumps, and write the findings for merge"},
    {"output", "FILE", "where --shard writes them, if not to stdout", 'o'},
    {0},
};

static nn_status read_maps(nn_cli *cli, nn_diff_request *request)
{
    size_t count = nn_flag_count(cli, "map");
    if (count <= 1)
        return nn_flag_file(cli, "map", &request->reading.map);
    NN_REQUIRE(cli, count == request->dump_count,
               "give --map once, or once for each DUMP in their order; not %zu times for %zu",
               count, request->dump_count);
    const char **maps;
    NN_NEW(cli->arena, cli->error, maps, count);
    for (size_t k = 0; k < count; k++)
        NN_TRY(nn_job_reads(cli->job, maps[k] = nn_flag_at(cli, "map", k)));
    request->maps = maps;
    return NN_OK;
}

static nn_status read_request(nn_cli *cli, nn_diff_request *request)
{
    nn_model_setup setup;
    bool *chosen;
    NN_TRY(nn_cli_model_setup(cli, cli->operands[0], &setup));
    NN_TRY(nn_flag_layers(cli, "ops", nn_entry_graph(&setup), &chosen));
    *request =
        (nn_diff_request){setup.path,
                          setup.model,
                          .dumps = cli->operands + 1,
                          .dump_count = cli->operand_count - 1,
                          .samples = nn_flag_text(cli, "inputs"),
                          .takes_any_signature = !chosen && !nn_flag_given(cli, "signature")};
    NN_TRY(nn_cli_input_request(cli, &setup.planning, &request->inputs));

    request->options = (nn_diff_options){.planning = setup.planning,
                                         .running = setup.running,
                                         .chosen = chosen,
                                         .exact = nn_flag_given(cli, "exact")};
    if (!nn_flag_given(cli, "profile") && !nn_flag_given(cli, "operands"))
        request->options.planning.profile = NULL;

    request->reading = (nn_dump_options){setup.planning, request->inputs.reading,
                                         .tensor = nn_flag_text(cli, "tensor"),
                                         .holds_sums = nn_flag_given(cli, "accumulator")};
    NN_TRY(read_maps(cli, request));
    NN_TRY(nn_flag_file(cli, "net-json", &request->reading.net_json));
    return nn_parse_padding(nn_flag_text(cli, "padding"), &request->reading.padding, cli->error);
}

static nn_status write_shard(nn_cli *cli, const nn_diff_request *request, nn_shard shard)
{
    nn_job_output file;
    NN_TRY(nn_flags_of_shard(
        cli, "ops|exact|map|padding|net-json|tensor|accumulator|input|random|shape", &shard));
    NN_TRY(nn_job_file(cli->job, nn_flag_text(cli, "output"), NN_DIFF_SHARD_MARK, &file));
    NN_TRY(nn_diff_shard_job(cli->job, request, shard, file.output ? file.stream : stdout));
    return file.output ? nn_output_commit(file.output, cli->error) : NN_OK;
}

static nn_status diff(nn_cli *cli)
{
    nn_shard shard;
    nn_diff_request request;
    NN_TRY(nn_flag_shard(cli, NN_DIFF_SHARD_MARK, &shard));
    NN_TRY(read_request(cli, &request));
    if (nn_flag_given(cli, "shard"))
        return write_shard(cli, &request, shard);

    nn_diff_outputs outputs;
    nn_diff_result result;
    NN_TRY(nn_cli_open_diff_outputs(cli, &outputs));
    NN_TRY(nn_diff_job(cli->job, &request, &result));
    nn_model_setup setup = {request.path, request.model, request.options.planning};
    return nn_cli_report_diff(cli, &setup, &result, &outputs);
}

const nn_command nn_command_diff = {
    .name = "diff",
    .operands = "MODEL DUMP...",
    .summary = "Judge a back end's tensors layer by layer, and name the cause of a fault",
    .details =
        "A DUMP is one inference: a folder of tensors, an .npz, or a file with the model's "
        "output.\n"
        "A folder of such folders is several. -i and --inputs give the inputs that dumps lack.\n"
        "For a model with caches, a folder of 0.npz, 1.npz... is the steps of one generation.\n"
        "Example: nnref diff model.tflite device_dump",
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .flags = {flags, nn_diff_output_flags, nn_input_flags, nn_sample_flags, nn_json_flags,
              nn_arithmetic_flags, nn_file_flags, nn_execution_flags},
    .run = diff,
};
