#include "jobs/compare.h"
#include "cli/compare_output.h"
#include "cli/inputs.h"
#include "cli/shards.h"
#include "cli/targets.h"
#include "interp/rewrite.h"
#include "jobs/compare_setup.h"
#include "jobs/remedies.h"

enum { DEFAULT_RANKED = 8, DEFAULT_ADVISED = 3, DEFAULT_GROWTH = 25 };

static const nn_flag flags[] = {
    {"rank-inputs", "N", "how many inputs measure each layer's effect on the outputs (default 8)"},
    {"labels", "FILE",
     "each input's class, or the class names that its folder has, for top-1 accuracy"},
    {"advice", "N", "at how many of the worst layers remedies are tried (default 3); 0 tries none"},
    {"fix", NULL, "apply the remedies that pay, and write the better model to -o"},
    {"max-growth", "PERCENT", "how much larger --fix may make the file (default 25)"},
    {"target", "NAME|FILE", "use only the remedies that this back end runs on its NPU"},
    {"feature-level", "N", "the target's feature level"},
    {"shard", "K/N", "take the K-th of N shares of the inputs, and write statistics for merge"},
    {"output", "FILE", "where --fix writes the model, or --shard the statistics", 'o'},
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
    NN_TRY(nn_flag_target(cli, &request->target, &request->feature_level));
    NN_REQUIRE(cli, request->feature_level <= (request->target ? request->target->levels : 0),
               "--feature-level needs a target that has level %d, such as nnapi with 1 to 8",
               request->feature_level);
    NN_TRY(nn_job_samples(cli->job, nn_entry_graph(&request->quantized),
                          nn_flag_text(cli, "inputs"), &request->samples, &request->sample_count));
    const char *labels;
    NN_TRY(nn_flag_file(cli, "labels", &labels));
    return nn_label_samples(cli->job, nn_flag_text(cli, "inputs"), labels, request);
}

/* Without --fix, the path stays NULL. */
static nn_status read_repair(nn_cli *cli, nn_compare_request *request, nn_repair_request *repair)
{
    int64_t growth = DEFAULT_GROWTH;
    NN_REQUIRE(cli, nn_flag_given(cli, "fix") || !nn_flag_given(cli, "max-growth"),
               "--max-growth limits the file that --fix writes; add --fix");
    if (!nn_flag_given(cli, "fix"))
        return NN_OK;
    NN_REQUIRE(cli, cli->operand_count == 2,
               "--fix needs the float model and then its quantized model");
    NN_REQUIRE(cli, !nn_flag_given(cli, "shard"), "--fix runs on one machine; leave out --shard");
    NN_TRY(nn_flag_integer(cli, "max-growth", 0, 1000, &growth));
    NN_TRY(nn_flag_output(cli, "FILE", &repair->path));
    NN_TRY(nn_prepare_repair(cli->job, request));
    repair->most_growth = (double)growth / 100;
    return nn_job_file(cli->job, repair->path, NN_MODEL_MARK, &repair->file);
}

static nn_status write_shard(nn_cli *cli, nn_compare_request *request,
                             const nn_comparison *comparison, const nn_job_output *file)
{
    const nn_model *models[] = {request->floating.model, request->quantized.model};
    nn_shard *shard = &request->shard;
    NN_TRY(nn_identify_models(cli->job, models, NN_LENGTH(models), shard));
    NN_TRY(nn_identify_inputs(cli->job, request->samples, request->sample_count, false, shard));
    NN_TRY(nn_flags_of_shard(cli, "rank-inputs|advice|labels|target|feature-level", shard));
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
    nn_repair_request repair = {0};
    int64_t advised = nn_flag_given(cli, "fix") ? 0 : DEFAULT_ADVISED;
    NN_TRY(nn_flag_integer(cli, "advice", 0, INT32_MAX, &advised));
    NN_TRY(read_request(cli, &request));
    NN_TRY(read_repair(cli, &request, &repair));
    NN_TRY(nn_cli_open_compare_files(cli, &files));
    NN_TRY(nn_job_file(cli->job, repair.path ? NULL : nn_flag_text(cli, "output"),
                       NN_STATISTICS_MARK, &statistics));
    NN_TRY(nn_compare_job(cli->job, &request, &comparison));
    NN_TRY(nn_advice_job(cli->job, &request,
                         (nn_advice_request){(size_t)advised, nn_flag_given(cli, "advice")},
                         &comparison));
    if (repair.path)
        NN_TRY(nn_repair_job(cli->job, &request, &repair, &comparison));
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
    .summary = "Measure what quantization, or --precision, costs in each layer, and repair it",
    .details =
        "Both models get the same real values, by default those that the quantized one "
        "takes.\n"
        "Example: nnref compare float.tflite int8.tflite --inputs pictures --html report.html\n"
        "         nnref compare float.onnx int8.onnx --inputs pictures --fix -o better.onnx",
    .min_operands = 1,
    .max_operands = 2,
    .flags = {nn_sample_flags, flags, nn_compare_output_flags, nn_json_flags, nn_arithmetic_flags,
              nn_file_flags, nn_execution_flags},
    .run = compare,
};
