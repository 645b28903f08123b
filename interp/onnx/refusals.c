#include "interp/onnx/refusals.h"

#include <string.h>

/* An operator is of a kind if its name or its domain holds one of the words. */
static const struct {
    const char *words[7];
    const char *reason;
} left_out[] = {
    {{"String", "RegexFullMatch", "Tokenizer", "TfIdfVectorizer", "CategoryMapper", "LabelEncoder"},
     "nnref leaves out operators on strings and text; cut the model behind them"},
    {{"Sequence", "Optional", "ZipMap", "CastMap", "DictVectorizer"},
     "nnref leaves out operators on sequences, maps and optionals; it computes on tensors"},
    {{".training"}, "nnref leaves out training operators; export the model for inference"},
    {{"Random", "Bernoulli"},
     "nnref leaves out random operators, since no two back ends draw the same values; make the "
     "random tensor an input"},
    {{".nchwc"},
     "ONNX Runtime wrote it for one processor's layout; save the model with the optimization "
     "level ORT_ENABLE_EXTENDED or lower"},
    {{"EPContext"},
     "the model was compiled for an execution provider, and vendor code has replaced its layers; "
     "bring the original .onnx file from before compilation"},
};

bool nn_onnx_is_compiled_context(const nn_onnx_node *node)
{
    return strcmp(node->op_type, "EPContext") == 0;
}

/* The names of other domains' operators say nothing certain. */
static bool has_known_names(const nn_onnx_node *node)
{
    return !node->domain[0] || strncmp(node->domain, "ai.onnx.", strlen("ai.onnx.")) == 0 ||
           strncmp(node->domain, "com.microsoft", strlen("com.microsoft")) == 0 ||
           nn_onnx_is_compiled_context(node);
}

nn_status nn_onnx_refuse_operator(const nn_onnx_node *node, nn_error *error)
{
    for (size_t k = 0; has_known_names(node) && k < NN_LENGTH(left_out); k++)
        for (const char *const *word = left_out[k].words; *word; word++)
            if (strstr(node->op_type, *word) || strstr(node->domain, *word))
                return nn_fail(error, NN_UNSUPPORTED, "%s", left_out[k].reason);
    if (node->domain[0])
        return nn_fail(error, NN_UNSUPPORTED,
                       "nnref does not have this operator of the domain \"%.100s\"", node->domain);
    return nn_fail(error, NN_UNSUPPORTED, "nnref does not have this operator");
}
