/* Makes a plan: it checks the options, and plans the entry graph. */
#include "interp/fixed_layers.h"
#include "interp/planned.h"
#include "interp/unsupported.h"

#include <string.h>

static nn_status adopt_profile(nn_plan *plan, const nn_profile *given, nn_error *error)
{
    if (!given) {
        NN_CHECK(error, nn_profile_find(plan->model->default_profile, &plan->profile),
                 "there is no profile \"%s\"", plan->model->default_profile);
        return NN_OK;
    }
    plan->profile = *given;
    NN_TRY(nn_check_fixed_names(&given->fixed, &plan->model->graphs[plan->entry], error));
    NN_TRY(nn_copy_fixed_entries(&plan->profile.fixed, &plan->arena, error));
    plan->profile.name = nn_arena_format(&plan->arena, "%s", given->name ? given->name : "");
    plan->profile.summary =
        nn_arena_format(&plan->arena, "%s", given->summary ? given->summary : "");
    return plan->profile.name && plan->profile.summary ? NN_OK : nn_out_of_memory(error);
}

static nn_status plan_entry_graph(nn_planner *p)
{
    const nn_graph *graph = &p->plan->model->graphs[p->plan->entry];
    const nn_shape **arguments;
    NN_NEW(p->scratch, p->error, arguments, graph->inputs.count);
    for (size_t k = 0; p->options->input_shapes && k < graph->inputs.count; k++) {
        const nn_value *input = &graph->values[graph->inputs.id[k]];
        arguments[k] = &p->options->input_shapes[k];
        if (!nn_shape_fits(arguments[k]))
            return nn_fail(p->error, NN_LIMIT, "input %zu is past any memory limit", k);
        NN_TRY(nn_check_claim(input, arguments[k], false, p->error));
        p->inputs_are_resized |= !nn_same_shape(arguments[k], &input->tensor.shape);
    }
    return nn_plan_callee(p, p->plan->entry, arguments);
}

static nn_status fill_plan(nn_planner *p)
{
    nn_plan *plan = p->plan;
    NN_REQUIRE(p, plan->entry < plan->model->graph_count, "the model has no subgraph %zu",
               plan->entry);
    NN_TRY(adopt_profile(plan, p->options->profile, p->error));
    plan->precision = nn_precision_of(&(nn_method){&plan->profile, p->options->precision});
    NN_NEW(&plan->arena, p->error, plan->graphs, plan->model->graph_count);
    NN_NEW(&plan->arena, p->error, plan->variable_bytes, plan->model->variable_count);
    return plan_entry_graph(p);
}

nn_status nn_plan_create(const nn_model *model, const nn_plan_options *options, nn_plan **plan,
                         nn_error *error)
{
    static const nn_plan_options defaults;
    options = options ? options : &defaults;
    nn_arena arena = {.allocator = options->allocator}, scratch = arena;
    NN_NEW(&arena, error, *plan, 1);
    **plan = (nn_plan){.arena = arena,
                       .model = model,
                       .isa = options->isa,
                       .keeps_all = options->keeps_all,
                       .memory_limit = options->memory_limit,
                       .entry = options->graph};

    nn_status status = fill_plan(
        &(nn_planner){.plan = *plan, .options = options, .scratch = &scratch, .error = error});
    nn_arena_free(&scratch);
    if (status != NN_OK) {
        nn_list_unsupported(model, error);
        nn_plan_free(*plan);
        *plan = NULL;
    }
    return status;
}
