// Lists a model's layers from C++, with the reason for each that nnref cannot run.
//
//     layers MODEL
#include <nnref.h>

#include <cstdio>

int main(int argc, char **argv)
{
    nnref_options options = NNREF_OPTIONS;
    options.tolerant = true;
    nnref_error error;
    nnref_model *model = nullptr;
    nnref_plan *plan = nullptr;
    if (nnref_model_open(argc == 2 ? argv[1] : nullptr, &options, &model, &error) ||
        nnref_plan_create(model, &options, &plan, &error)) {
        std::fprintf(stderr, "%s\n", error.message);
        nnref_model_free(model);
        return 1;
    }
    for (size_t i = 0; const nnref_layer *layer = nnref_plan_layer(plan, i); i++)
        std::printf("op %d %s %s\n", layer->index, layer->type, layer->refusal ? layer->refusal : "");
    std::printf("a runner takes %zu bytes\n", nnref_plan_memory(plan, 1));
    nnref_plan_free(plan);
    nnref_model_free(model);
}
