#include "jobs/compare.h"
#include "cli/compare_output.h"
#include "cli/inputs.h"
#include "cli/shards.h"
#include "jobs/compare_setup.h"

enum { DEFAULT_RANKED = 8 };

static const nn_flag flags[] = {
    {"rank-inputs", "N", "how many inputs measure each layer's effect on the outputs (default 8)"},
    {"shard", "K/N", "take the K-th of N shares of the inputs, and write statistics for merge"},
    {"output", "FILE", "where --shard writes them, if not to stdout", 'o'},
    {0},
};

/* The flags set the arithmetic of the second model. */
static nn_status load_models(nn_cli *cli, nn_compare_request *request)
{
    nn_model_setup *f = &request->floating, *q = &request->quantized;
    f->path = cli->operands[0];
    if (cli->operand_count > 1)
        NN_TRY(nn_job_model(cli->job, f->path, &f->model));
    NN_TRY(nn_cli_model_setup(cli, cli->operands[cli->operand_count - 1], q));
    f->model = f->model ? f->model : q->model;
    NN_TRY(nn_set_up_float_model(q, nn_flag_text(cli, "signature"), f, cli->error));
    NN_REQUIRE(cli,
               cli->operand_count > 1 || nn_flag_given(cli, "precision") ||
                   nn_flag_given(cli, "profile"),
               "there is nothing to compare %s with; give its quantized model, or --precision f16 "
               "or bf16",
               f->path);
    return NN_OK;
}

static nn_status read_request(nn_cli *cli, nn_compare_request *request)
{
    int64_t ranked = DEFAULT_RANKED;
    NN_TRY(nn_flag_shard(cli, NN_STATISTICS_MARK, &request->shard));
    NN_TRY(nn_flag_integer(cli, "rank-inputs", 0, INT32_MAX, &ranked));
    NN_REQUIRE(cli, nn_flag_given(cli, "inputs"), "give --inputs DIR, a folder of typical inputs");
    NN_TRY(load_models(cli, request));
    NN_TRY(nn_cli_read_options(cli, &request->quantized.planning, &request->reading));
    nn_choose_pixel_range(nn_entry_graph(&request->quantized), &request->reading.image);
    request->ranked_count = (size_t)ranked;
    return nn_job_samples(cli->job, nn_entry_graph(&request->quantized),
                          nn_flag_text(cli, "inputs"), &request->samples, &request->sample_count);
}

static nn_status write_shard(nn_cli *cli, nn_compare_request *request,
                             const nn_comparison *comparison, const nn_job_output *file)
{
    const nn_model *models[] = {request->floating.model, request->quantized.model};
    nn_shard *shard = &request->shard;
    NN_TRY(nn_identify_models(cli->job, models, NN_LENGTH(models), shard));
    NN_TRY(nn_identify_inputs(cli->job, request->samples, request->sample_count, false, shard));
    NN_TRY(nn_flags_of_shard(cli, "rank-inputs", shard));
    NN_TRY(
        nn_write_statistics(file->output ? file->stream : stdout, shard, comparison, cli->error));
    return file->output ? nn_output_commit(file->output, cli->error) : NN_OK;
}

static nn_status compare(nn_cli *cli)
{
    nn_compare_request request = {0};
    nn_compare_files files;
    nn_job_output statistics;
    nn_comparison comparison;
    NN_TRY(read_request(cli, &request));
    NN_TRY(nn_cli_open_compare_files(cli, &files));
    NN_TRY(nn_job_file(cli->job, nn_flag_text(cli, "output"), NN_STATISTICS_MARK, &statistics));
    NN_TRY(nn_compare_job(cli->job, &request, &comparison));
    comparison.float_model = request.floating.path;
    comparison.quant_model =
        nn_with_flag(cli, nn_with_flag(cli, request.quantized.path, "profile"), "precision");
    if (!comparison.quant_model)
        return nn_out_of_memory(cli->error);
    if (nn_flag_given(cli, "shard"))
        return write_shard(cli, &request, &comparison, &statistics);
    return nn_cli_report_comparison(cli, &comparison, &files);
}

const nn_command nn_command_compare = {
    .name = "compare",
    .operands = "FLOAT_MODEL [QUANT_MODEL]",
    .summary = "Measure what quantization, or --precision, costs in each layer",
    .details =
        "Both models get the same real values, by default those that the quantized one "
        "takes.\n"
        "Example: nnref compare float.tflite int8.tflite --inputs pictures --html report.html",
    .min_operands = 1,
    .max_operands = 2,
    .flags = {nn_sample_flags, flags, nn_compare_output_flags, nn_json_flags, nn_arithmetic_flags,
              nn_file_flags, nn_execution_flags},
    .run = compare,
};
