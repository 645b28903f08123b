/* From a path and the shared flags to a model and its options. */
#include "base/choices.h"
#include "cli/cli.h"
#include "formats/config/profile_file.h"

#include <ctype.h>
#include <string.h>

const nn_flag nn_json_flags[] = {
    {"json", NULL, "Print the result as JSON"},
    {0},
};

const nn_flag nn_arithmetic_flags[] = {
    {"profile", "NAME|FILE", "The arithmetic; `nnref profiles` lists the names"},
    {"precision", "[RANGE=]FORMAT", "What float layers store: f32, f16 or bf16. Repeatable"},
    {"operands", "FORMAT", "What matrix products round both sides to, such as tf32 or e4m3"},
    {0},
};

const nn_flag nn_execution_flags[] = {
    {"signature", "NAME", "Which of the model's signatures to run"},
    {"threads", "N", "How many threads to use (default: every usable core)"},
    {"isa", "NAME", "auto, plain, portable, avx2, avx512, neon or neon-dot: the same bits"},
    {"max-memory", "MIB", "The limit on activations (default 8192)"},
    {"max-loop-turns", "N", "The limit on loop turns in a run (default 1000000)"},
    {0},
};

static nn_status choose_operands(nn_cli *cli, nn_profile *profile)
{
    const char *text = nn_flag_text(cli, "operands");
    if (!text)
        return NN_OK;
    char name[sizeof(nn_format_label)] = "";
    for (size_t i = 0; text[i] && i + 1 < sizeof name; i++)
        name[i] = (char)tolower((unsigned char)text[i]);
    NN_REQUIRE(cli, nn_parse_operands(name, &profile->matrix.operands),
               "--operands takes %s, not \"%s\"", NN_OPERAND_NAMES, text);
    nn_engine engine;
    if (nn_engine_for(profile, profile->real.precision, &engine, cli->error) != NN_OK)
        return nn_error_within(cli->error, "--operands with %s", profile->name);
    /* In a report it must not pass for the profile as it was. */
    profile->name = nn_arena_format(cli->arena, "%s with %s operands", profile->name, name);
    return profile->name ? NN_OK : nn_out_of_memory(cli->error);
}

static nn_status choose_profile(nn_cli *cli, const nn_model *model, nn_plan_options *options)
{
    const char *name;
    NN_TRY(nn_flag_file(cli, "profile", &name));
    nn_profile *profile;
    NN_NEW(cli->arena, cli->error, profile, 1);
    options->profile = profile;
    NN_TRY(nn_open_profile(name ? name : model->default_profile, profile, cli->arena, cli->error));
    return choose_operands(cli, profile);
}

static nn_status choose_signature(nn_cli *cli, const nn_model *model, nn_plan_options *options)
{
    const char *name = nn_flag_text(cli, "signature"), *known = "";
    for (size_t i = 0; name && known && i < model->signature_count; i++) {
        if (strcmp(model->signatures[i].name, name) == 0) {
            options->graph = model->signatures[i].graph;
            return NN_OK;
        }
        known = nn_arena_format(cli->arena, "%.300s%s%s", known, i > 0 ? ", " : "",
                                model->signatures[i].name);
    }
    NN_REQUIRE(cli, !name, "the model has no signature \"%s\"; it has %s", name,
               known && known[0] ? known : "none");
    return NN_OK;
}

static nn_status set_layer_precisions(nn_cli *cli, const char *range, nn_format format,
                                      const nn_graph *graph, nn_format *formats)
{
    bool *chosen;
    NN_NEW(cli->arena, cli->error, chosen, graph->layer_count);
    NN_TRY(nn_parse_layers(cli, "precision", range, graph, chosen));
    for (size_t i = 0; i < graph->layer_count; i++)
        formats[i] = chosen[i] ? format : formats[i];
    return NN_OK;
}

static nn_status choose_precisions(nn_cli *cli, const nn_graph *graph, nn_plan_options *options)
{
    static const nn_format formats[] = {NN_FORMAT_F32, NN_FORMAT_F16, NN_FORMAT_BF16};
    nn_format *by_layer;
    NN_NEW(cli->arena, cli->error, by_layer, graph->layer_count);
    for (size_t k = 0; k < nn_flag_count(cli, "precision"); k++) {
        const char *text = nn_flag_at(cli, "precision", k), *equals = strchr(text, '=');
        int choice = nn_choice_in_any_case("f32|f16|bf16", equals ? equals + 1 : text);
        NN_REQUIRE(cli, choice >= 0,
                   "--precision takes f32, f16 or bf16, or for some layers 3,7-12=f16; not \"%s\"",
                   text);
        if (!equals) {
            options->precision = formats[choice];
            continue;
        }
        const char *range = nn_arena_text(cli->arena, text, (size_t)(equals - text));
        if (!range)
            return nn_out_of_memory(cli->error);
        NN_TRY(set_layer_precisions(cli, range, formats[choice], graph, by_layer));
        options->layer_precisions = by_layer;
    }
    return NN_OK;
}

static nn_status read_plan_flags(nn_cli *cli, const nn_model *model, nn_plan_options *options)
{
    int isa = NN_ISA_AUTO;
    int64_t mebibytes = 0;
    *options = (nn_plan_options){0};
    NN_TRY(choose_profile(cli, model, options));
    NN_TRY(choose_signature(cli, model, options));
    NN_TRY(choose_precisions(cli, &model->graphs[options->graph], options));
    NN_TRY(nn_flag_choice(cli, "isa", NN_ISA_NAMES, &isa));
    NN_TRY(nn_flag_integer(cli, "max-memory", 1, INT32_MAX, &mebibytes));
    options->isa = (nn_isa)isa;
    NN_TRY(nn_resolve_isa(&options->isa, cli->error));
    options->memory_limit = (uint64_t)mebibytes << 20;
    return NN_OK;
}

nn_status nn_cli_model_setup(nn_cli *cli, const char *path, nn_model_setup *setup)
{
    int64_t turns = 0;
    *setup = (nn_model_setup){path};
    NN_TRY(nn_job_model(cli->job, path, &setup->model));
    NN_TRY(read_plan_flags(cli, setup->model, &setup->planning));
    NN_TRY(nn_flag_integer(cli, "max-loop-turns", 1, INT64_MAX, &turns));
    setup->running.loop_limit = (uint64_t)turns;
    return nn_cli_start_threads(cli, &setup->running.workers);
}
