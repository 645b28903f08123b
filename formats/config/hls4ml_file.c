#include "formats/config/hls4ml_file.h"

#include "formats/config/profile_parts.h"
#include "formats/io/text_source.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

/* The operators of ONNX and TFLite that each of hls4ml's classes stands for. */
static const struct {
    const char *classes, *operators;
} layer_types[] = {
    {"inputlayer", "input"},
    {"dense|matmul|gemm|qdense", "Gemm|MatMul|FULLY_CONNECTED"},
    {"conv|conv1d|conv2d|qconv1d|qconv2d", "Conv|CONV_2D"},
    {"depthwiseconv1d|depthwiseconv2d", "DEPTHWISE_CONV_2D"},
    {"activation|relu", "Relu|Tanh|Sigmoid|Softplus|Softsign|Selu|RELU|TANH|LOGISTIC"},
    {"leakyrelu|elu|thresholdedrelu|parametrizedactivation",
     "LeakyRelu|Elu|ThresholdedRelu|LEAKY_RELU|ELU"},
    {"prelu", "PRelu|PRELU"},
    {"softmax", "Softmax|SOFTMAX"},
    {"batchnormalization|batchnormonnx", "BatchNormalization"},
    {"merge", "Add|Sub|Mul|Max|Min|Sum|ADD|SUB|MUL|MAXIMUM|MINIMUM"},
    {"concatenate", "Concat|CONCATENATION"},
    {"maxpooling1d|maxpooling2d", "MaxPool|MAX_POOL_2D"},
    {"averagepooling1d|averagepooling2d", "AveragePool|AVERAGE_POOL_2D"},
    {"pooling1d|pooling2d", "MaxPool|AveragePool|MAX_POOL_2D|AVERAGE_POOL_2D"},
    {"globalaveragepooling1d|globalaveragepooling2d", "GlobalAveragePool|MEAN"},
    {"globalmaxpooling1d|globalmaxpooling2d", "GlobalMaxPool"},
    {"globalpooling1d|globalpooling2d", "GlobalMaxPool|GlobalAveragePool|MEAN"},
    {"zeropadding1d|zeropadding2d", "Pad|PAD"},
    {"transpose", "Transpose|TRANSPOSE"},
    {"resize", "Resize|RESIZE_NEAREST_NEIGHBOR"},
    {"constant|reshape|quant|bipolarquant", NULL},
};

bool nn_is_hls4ml_config(const json_t *root)
{
    return json_object_get(root, "HLSConfig") || json_object_get(root, "Model");
}

/* hls4ml takes a table's type from this key alone, and never from "Precision". */
static json_t *table_of(const json_t *config)
{
    json_t *size = json_object_get(config, "TableSize"), *type = json_object_get(config, "table_t");
    size = size ? size : json_object_get(config, "table_size");
    const char *digits = json_string_value(size);
    return json_pack("{s:o,s:o}", "size",
                     digits ? json_integer(strtol(digits, NULL, 10))
                     : size ? json_incref(size)
                            : json_integer(1024),
                     "type", type ? json_incref(type) : json_string("ap_fixed<18,8>"));
}

/* Likewise for softmax. `usual` is the type of those that are not given, or NULL. */
static json_t *softmax_of(const json_t *config, const char *usual)
{
    static const char *const keys[][2] = {
        {"exp_table_t", "exp"}, {"inv_inp_t", "sum"}, {"inv_table_t", "inverse"}};
    json_t *casts = json_object();
    for (size_t k = 0; k < NN_LENGTH(keys); k++)
        if (json_object_get(config, keys[k][0]))
            json_object_set(casts, keys[k][1], json_object_get(config, keys[k][0]));
        else if (usual)
            json_object_set_new(casts, keys[k][1], json_string(usual));
    if (usual) {
        json_object_set_new(casts, "distance", json_string("auto"));
        json_object_set_new(casts, "divisor", json_string("auto"));
    }
    return casts;
}

static nn_status read_softmax(const json_t *config, json_t *roles, nn_error *error)
{
    const json_t *given = json_object_get(config, "Implementation");
    const char *kind = json_string_value(given ? given : json_object_get(config, "implementation"));
    NN_CHECK(error, !kind || nn_choice_in_any_case("latency|legacy|argmax", kind) < 0,
             "of hls4ml's softmax, nnref has only the \"stable\" implementation");
    json_t *casts = softmax_of(config, NULL);
    if (json_object_size(casts) > 0)
        json_object_set(roles, "softmax", casts);
    json_decref(casts);
    return NN_OK;
}

/* hls4ml ignores its other keys, which are those of tables. */
static nn_status read_precision(const json_t *config, json_t *roles, nn_error *error)
{
    static const char *const keys[][2] = {{"default", "default"},   {"scale", "weights"},
                                          {"weight", "weights"},    {"bias", "bias"},
                                          {"accum", "accumulator"}, {"result", "result"}};
    json_t *precision = json_object_get(config, "Precision");
    nn_fixed_format format;
    if (precision && !json_is_object(precision)) {
        NN_TRY(nn_json_get_fixed(config, "Precision", &format, error));
        json_object_set(roles, "default", precision);
    }
    for (size_t k = 0; k < NN_LENGTH(keys); k++) {
        json_t *type = json_object_get(precision, keys[k][0]);
        NN_TRY(nn_json_get_fixed(precision, keys[k][0], &format, error));
        if (type)
            json_object_set(roles, keys[k][1], type);
    }
    NN_CHECK(error, !json_object_get(precision, "maximum"),
             "nnref does not infer types under a \"maximum\"; give each layer's types");
    return NN_OK;
}

static nn_status key_of_class(const char *name, const char **key, nn_error *error)
{
    for (size_t i = 0; i < NN_LENGTH(layer_types); i++)
        if (nn_choice_in_any_case(layer_types[i].classes, name) >= 0) {
            *key = layer_types[i].operators;
            return NN_OK;
        }
    return nn_fail(error, NN_UNSUPPORTED, "nnref does not know which operators are of this class");
}

static nn_status read_group(json_t *group, bool are_classes, json_t *entries, nn_error *error)
{
    const char *name;
    json_t *config;
    json_object_foreach(group, name, config)
    {
        const char *key = name;
        json_t *roles = json_object();
        nn_status status = read_precision(config, roles, error);
        if (status == NN_OK)
            status = read_softmax(config, roles, error);
        if (json_object_get(config, "TableSize") || json_object_get(config, "table_size") ||
            json_object_get(config, "table_t"))
            json_object_set_new(roles, "table", table_of(config));
        bool has_types = json_object_size(roles) > 0;
        if (status == NN_OK && are_classes && has_types)
            status = key_of_class(name, &key, error);
        if (status == NN_OK && key && has_types)
            json_object_set(entries, key, roles);
        json_decref(roles);
        if (status != NN_OK)
            return nn_error_within(error, "\"%.60s\"", name);
    }
    return NN_OK;
}

nn_status nn_profile_of_hls4ml(const json_t *root, json_t **profile, nn_error *error)
{
    const json_t *config = json_object_get(root, "HLSConfig");
    config = config ? config : root;
    *profile =
        json_pack("{s:i,s:s,s:s,s:{s:o,s:o,s:b,s:{},s:{}}}", "format", NN_PROFILE_FORMAT, "base",
                  "onnx", "summary", "The fixed point of an hls4ml configuration", "fixed", "table",
                  table_of(NULL), "softmax", softmax_of(NULL, "ap_fixed<18,8,AP_RND,AP_SAT>"),
                  "decimal_constants", true, "operators", "layers");
    json_t *fixed = json_object_get(*profile, "fixed");
    if (!fixed)
        return nn_out_of_memory(error);
    if (read_precision(json_object_get(config, "Model"), fixed, error) != NN_OK)
        return nn_error_within(error, "\"Model\"");
    NN_CHECK(error, json_object_get(fixed, "default"), "\"Model\" has no default \"Precision\"");
    if (read_group(json_object_get(config, "LayerType"), true, json_object_get(fixed, "operators"),
                   error) != NN_OK)
        return nn_error_within(error, "\"LayerType\"");
    if (read_group(json_object_get(config, "LayerName"), false, json_object_get(fixed, "layers"),
                   error) != NN_OK)
        return nn_error_within(error, "\"LayerName\"");
    return NN_OK;
}

/* ---- YAML ---- */

/* A type is five mappings deep. Aliases can make a small file stand for any number of nodes. */
enum { DEEPEST = 5, MOST_NODES = 1 << 20 };

static json_t *json_of_node(yaml_document_t *document, const yaml_node_t *node, int depth,
                            size_t *nodes)
{
    ++*nodes;
    if (node && node->type == YAML_SCALAR_NODE)
        return nn_json_text((const char *)node->data.scalar.value);
    if (!node || node->type != YAML_MAPPING_NODE || depth == DEEPEST)
        return json_null();
    json_t *object = json_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top && ++*nodes <= MOST_NODES; pair++) {
        const yaml_node_t *key = yaml_document_get_node(document, pair->key);
        if (key && key->type == YAML_SCALAR_NODE)
            json_object_set_new(object, (const char *)key->data.scalar.value,
                                json_of_node(document,
                                             yaml_document_get_node(document, pair->value),
                                             depth + 1, nodes));
    }
    return object;
}

static nn_status parse_yaml(const char *text, json_t **root, nn_error *error)
{
    yaml_parser_t parser;
    yaml_document_t document;
    size_t nodes = 0;
    nn_status status = NN_OK;
    if (!yaml_parser_initialize(&parser))
        return nn_out_of_memory(error);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    if (yaml_parser_load(&parser, &document)) {
        *root = json_of_node(&document, yaml_document_get_root_node(&document), 0, &nodes);
        yaml_document_delete(&document);
    } else {
        status = nn_fail(error, NN_INVALID, "line %zu: it is not valid YAML: %s",
                         parser.problem_mark.line + 1, parser.problem ? parser.problem : "?");
    }
    yaml_parser_delete(&parser);
    NN_TRY(status);
    NN_CHECK(error, nodes <= MOST_NODES, "it has more than %d entries", MOST_NODES / 2);
    NN_CHECK(error, nn_is_hls4ml_config(*root),
             "it has no \"HLSConfig\" or \"Model\"; only hls4ml's configurations can be YAML");
    return NN_OK;
}

nn_status nn_load_hls4ml_yaml(const char *path, json_t **root, nn_error *error)
{
    nn_arena scratch = {0};
    char *text;
    *root = NULL;
    nn_status status = nn_read_text_file(path, &text, &scratch, error);
    if (status == NN_OK && parse_yaml(text, root, error) != NN_OK) {
        status = nn_error_within(error, "%s", path);
        json_decref(*root);
        *root = NULL;
    }
    nn_arena_free(&scratch);
    return status;
}
