#include "cli/compare_job.h"
#include "cli/compare_output.h"
#include "formats/io/sha256.h"
#include "include/nnref.h"
#include "kernels/registry.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_RANKED = 8 };

static const nn_flag flags[] = {
    {"rank-inputs", "N", "how many inputs measure each layer's effect on the outputs (default 8)"},
    {"shard", "K/N", "take the K-th of N shares of the inputs, and write statistics for merge"},
    {"output", "FILE", "where --shard writes them, if not to stdout", 'o'},
    {0},
};

static nn_status read_shard_flags(nn_cli *cli, nn_shard *shard)
{
    const char *text = nn_flag_text(cli, "shard");
    *shard = (nn_shard){NNREF_VERSION, .number = 1, .count = 1};
    NN_REQUIRE(cli, text || !nn_flag_given(cli, "output"),
               "-o names the statistics of --shard; a report goes to stdout, --csv or --html");
    if (!text)
        return NN_OK;
    char *end;
    long number = strtol(text, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    NN_REQUIRE(cli, !*end && number >= 1 && number <= count && count <= NN_MAX_SHARDS,
               "--shard takes K/N with K from 1 to N, such as 3/8; not \"%s\"", text);
    NN_REQUIRE(cli, !nn_flag_given(cli, "csv") && !nn_flag_given(cli, "html"),
               "a shard has no report; give --csv and --html to `nnref merge`");
    shard->number = (int)number;
    shard->count = (int)count;
    return NN_OK;
}

static bool has_quantized_activations(const nn_graph *graph)
{
    for (size_t id = 0; id < graph->value_count; id++)
        if (graph->values[id].role == NN_ACTIVATION && graph->values[id].layer >= 0 &&
            nn_is_quantized(&graph->values[id].tensor))
            return true;
    return false;
}

/* The flags set the arithmetic of the second model. The first keeps its own, in float32. */
static nn_status load_models(nn_cli *cli, nn_compare_job *job)
{
    nn_compared_model *f = &job->floating, *q = &job->quantized;
    f->path = cli->operands[0];
    q->path = cli->operands[cli->operand_count - 1];
    NN_TRY(nn_cli_load_model(cli, f->path, &f->model));
    q->model = f->model;
    if (cli->operand_count > 1)
        NN_TRY(nn_cli_load_model(cli, q->path, &q->model));
    NN_TRY(nn_cli_plan_options(cli, q->model, &q->planning));
    f->planning =
        (nn_plan_options){.isa = q->planning.isa, .memory_limit = q->planning.memory_limit};
    const char *signature = nn_flag_text(cli, "signature");
    for (size_t i = 0; signature && i < f->model->signature_count; i++)
        if (strcmp(f->model->signatures[i].name, signature) == 0)
            f->planning.graph = f->model->signatures[i].graph;

    NN_REQUIRE(cli, !has_quantized_activations(&f->model->graphs[f->planning.graph]),
               "%s: it is quantized; give the float model first, then its quantized twin", f->path);
    NN_REQUIRE(cli,
               cli->operand_count > 1 || nn_flag_given(cli, "precision") ||
                   nn_flag_given(cli, "profile"),
               "there is nothing to compare %s with; give its quantized twin, or --precision f16 "
               "or bf16",
               f->path);
    return NN_OK;
}

/* The quantized tensor that the model has for its first input, or makes of it; or NULL. */
static const nn_tensor *quantized_input(const nn_graph *graph)
{
    if (graph->inputs.count == 0)
        return NULL;
    int id = graph->inputs.id[0];
    for (size_t n = 0; n < graph->node_count && nn_is_float(&graph->values[id].tensor); n++) {
        const nn_node *node = &graph->nodes[n];
        bool passes_it_on = node->op == &nn_op_quantize || node->op == &nn_op_transpose;
        if (passes_it_on && node->in.id[0] == id && node->out.id[0] != NN_OMITTED)
            id = node->out.id[0];
    }
    const nn_tensor *t = &graph->values[id].tensor;
    return nn_is_quantized(t) && t->quant.channels == 0 ? t : NULL;
}

/* Pictures span the range that the model was calibrated for, also where a QUANTIZE hides it behind
 * a float input. A 16-bit range is symmetric whatever the data was, so black stays at 0. */
static void choose_pixel_range(const nn_graph *graph, nn_image_options *image)
{
    const nn_tensor *t = quantized_input(graph);
    if (!t || image->has_range || image->mean_count || image->std_count ||
        nn_types[graph->values[graph->inputs.id[0]].tensor.type].size == 1)
        return;
    const nn_type_info *type = &nn_types[t->type];
    bool is_symmetric = type->size > 1 && type->min < 0 && t->quant.zero_point == 0;
    image->has_range = true;
    image->black = is_symmetric ? 0 : ((double)type->min - t->quant.zero_point) * t->quant.scale;
    image->white = ((double)type->max - t->quant.zero_point) * t->quant.scale;
}

static nn_status prepare_job(nn_cli *cli, nn_compare_job *job)
{
    int64_t ranked = DEFAULT_RANKED;
    NN_TRY(read_shard_flags(cli, &job->shard));
    NN_TRY(nn_flag_integer(cli, "rank-inputs", 0, INT32_MAX, &ranked));
    NN_REQUIRE(cli, nn_flag_given(cli, "inputs"), "give --inputs DIR, a folder of typical inputs");
    NN_TRY(load_models(cli, job));
    NN_TRY(nn_cli_run_options(cli, &job->running));
    NN_TRY(nn_cli_read_options(cli, &job->quantized.planning, &job->reading));
    choose_pixel_range(&job->quantized.model->graphs[job->quantized.planning.graph],
                       &job->reading.image);
    job->ranked_count = (size_t)ranked;
    return nn_cli_list_samples(cli, &job->samples, &job->sample_count);
}

/* Appends " --name value" for each time that the flag was given. NULL stays NULL. */
static const char *with_flag(nn_cli *cli, const char *text, const char *name)
{
    for (size_t k = 0; text && k < nn_flag_count(cli, name); k++) {
        const char *value = nn_flag_at(cli, name, k);
        text = nn_arena_format(cli->arena, "%s%s--%s%s%s", text, text[0] ? " " : "", name,
                               value && value[0] ? " " : "", value ? value : "");
    }
    return text;
}

/* What shards must agree in. Machines may mount the folder in different places. */
static nn_status identify_job(nn_cli *cli, nn_compare_job *job)
{
    const nn_model *f = job->floating.model, *q = job->quantized.model;
    nn_digest names = {""};
    for (size_t i = 0; i < job->sample_count; i++) {
        char link[512];
        snprintf(link, sizeof link, "%s%s", names.text, strrchr(job->samples[i], '/'));
        names = nn_sha256(link, strlen(link));
    }
    const char *given = with_flag(cli, with_flag(cli, "", "rank-inputs"), "signature");
    for (const nn_flag *flag = nn_arithmetic_flags; flag->name; flag++)
        given = with_flag(cli, given, flag->name);
    for (const nn_flag *flag = nn_file_flags; flag->name; flag++)
        given = with_flag(cli, given, flag->name);
    job->shard.flags = given;
    job->shard.inputs = nn_arena_format(cli->arena, "%s", names.text);
    job->shard.models = nn_arena_format(cli->arena, "%s %s", nn_sha256(f->bytes, f->size).text,
                                        nn_sha256(q->bytes, q->size).text);
    return given && job->shard.inputs && job->shard.models ? NN_OK : nn_out_of_memory(cli->error);
}

static nn_status write_shard(nn_cli *cli, nn_compare_job *job, const nn_comparison *comparison,
                             const nn_report_file *file)
{
    NN_TRY(identify_job(cli, job));
    NN_TRY(nn_write_statistics(file->output ? file->stream : stdout, &job->shard, comparison,
                               cli->error));
    return file->output ? nn_output_commit(file->output, cli->error) : NN_OK;
}

static nn_status compare(nn_cli *cli)
{
    nn_compare_job *job;
    nn_compare_files files;
    nn_report_file statistics;
    nn_comparison comparison;
    NN_NEW(cli->arena, cli->error, job, 1);
    NN_TRY(prepare_job(cli, job));
    NN_TRY(nn_cli_open_compare_files(cli, &files));
    NN_TRY(nn_cli_open_report(cli, "output", NN_STATISTICS_MARK, &statistics));
    NN_TRY(nn_cli_run_comparison(cli, job, &comparison));
    comparison.float_model = job->floating.path;
    comparison.quant_model =
        with_flag(cli, with_flag(cli, job->quantized.path, "profile"), "precision");
    if (!comparison.quant_model)
        return nn_out_of_memory(cli->error);
    if (nn_flag_given(cli, "shard"))
        return write_shard(cli, job, &comparison, &statistics);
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
