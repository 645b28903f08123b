#include "formats/config/assignment_file.h"

#include "formats/io/json_file.h"
#include "formats/io/text_source.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const nn_graph *graph;
    nn_assignment *result;
    nn_arena *arena;
    nn_error *error;
} assignment_reader;

typedef enum { NO_DEVICE, ON_NPU, ON_CPU } device_side;

/* The NPU has had a new name in most releases. */
static device_side side_of(const char *name, size_t length)
{
    static const char *const names[] = {"CPU", "VITIS_EP_CPU", "NPU", "IPU", "DPU", "VAIML"};
    for (size_t k = 0; k < NN_LENGTH(names); k++)
        if (strlen(names[k]) == length && strncasecmp(names[k], name, length) == 0)
            return k < 2 ? ON_CPU : ON_NPU;
    return NO_DEVICE;
}

static nn_status count_nodes(assignment_reader *r, const char *device, size_t length, size_t nodes)
{
    device_side side = side_of(device, length);
    NN_REQUIRE(r, side != NO_DEVICE, "nnref cannot tell whether the device \"%.*s\" is the NPU",
               (int)(length < 40 ? length : 40), device);
    *(side == ON_NPU ? &r->result->npu_nodes : &r->result->cpu_nodes) += nodes;
    return NN_OK;
}

static bool is_conversion(const char *type)
{
    return strcmp(type, "QuantizeLinear") == 0 || strcmp(type, "DequantizeLinear") == 0;
}

static bool is_edge_layer(const nn_graph *graph, const nn_layer *layer)
{
    return is_conversion(layer->source_op) && layer->in.count > 0 && layer->out.count > 0 &&
           (nn_ids_have(graph->inputs, layer->in.id[0]) ||
            nn_ids_have(graph->outputs, layer->out.id[0]));
}

/* ---- The report ---- */

/* "com.microsoft::Gelu" and "::Conv". */
static nn_status add_cpu_type(assignment_reader *r, const char *type)
{
    nn_assignment *a = r->result;
    const char *bare = strstr(type, "::") ? strstr(type, "::") + 2 : type;
    const char *copy = nn_arena_text(r->arena, bare, strcspn(bare, ":"));
    if (!copy)
        return nn_out_of_memory(r->error);
    for (size_t k = 0; k < a->cpu_type_count; k++)
        if (strcmp(a->cpu_types[k], copy) == 0)
            return NN_OK;
    NN_APPEND(r->arena, r->error, a->cpu_types, a->cpu_type_count, copy);
    return NN_OK;
}

static nn_status read_device(assignment_reader *r, const json_t *device, int *total)
{
    const char *name = NULL;
    int nodes = -1;
    NN_TRY(nn_json_get_text(device, "name", &name, r->error));
    NN_TRY(nn_json_get_int(device, "nodeNum", 0, INT_MAX, &nodes, r->error));
    NN_REQUIRE(r, name && nodes >= 0, "it needs \"name\" and \"nodeNum\"");
    if (strcasecmp(name, "all") == 0) {
        *total = nodes;
        return NN_OK;
    }
    NN_TRY(count_nodes(r, name, strlen(name), (size_t)nodes));
    const json_t *types = json_object_get(device, "supportedOpType");
    for (size_t k = 0; side_of(name, strlen(name)) == ON_CPU && k < json_array_size(types); k++)
        if (json_is_string(json_array_get(types, k)))
            NN_TRY(add_cpu_type(r, json_string_value(json_array_get(types, k))));
    return NN_OK;
}

/* A quantized group's layer is found by its last node, which writes its result. */
static nn_status read_node(assignment_reader *r, const json_t *node, bool *is_listed, size_t *known)
{
    const char *device = json_string_value(json_object_get(node, "device"));
    const char *output = json_string_value(json_array_get(json_object_get(node, "output"), 0));
    int id = output ? nn_find_value_named(r->graph, output) : -1;
    int position = id < 0 ? -1 : r->graph->values[id].layer;
    *known += id >= 0;
    NN_REQUIRE(r,
               position < 0 || !device || !*device || side_of(device, strlen(device)) != NO_DEVICE,
               "nodeStat: nnref cannot tell whether the device \"%.40s\" is the NPU", device);
    if (position < 0 || is_listed[position] || !device || side_of(device, strlen(device)) != ON_CPU)
        return NN_OK;
    is_listed[position] = true;
    const nn_layer *layer = &r->graph->layers[position];
    if (!is_edge_layer(r->graph, layer))
        NN_APPEND(r->arena, r->error, r->result->cpu_layers, r->result->cpu_layer_count, layer);
    return NN_OK;
}

/* Its rows are devices, and one more whose "device" is "Actually running on NPU". */
static nn_status read_subgraphs(assignment_reader *r, const json_t *row)
{
    static const char running[] = "Actually running on";
    const char *device = NULL;
    int count = -1;
    NN_TRY(nn_json_get_text(row, "device", &device, r->error));
    NN_TRY(nn_json_get_int(row, "count", 0, INT_MAX, &count, r->error));
    NN_REQUIRE(r, device && count >= 0, "it needs \"device\" and \"count\"");
    if (strncasecmp(device, running, strlen(running)) == 0)
        r->result->running_subgraphs = count;
    else if (side_of(device, strlen(device)) == ON_NPU)
        r->result->npu_subgraphs = count;
    return NN_OK;
}

static nn_status read_report(assignment_reader *r, const json_t *root)
{
    const json_t *devices = json_object_get(root, "deviceStat");
    const json_t *nodes = json_object_get(root, "nodeStat");
    int total = -1;
    NN_REQUIRE(r, json_array_size(devices) > 0,
               "it has no list \"deviceStat\", so it is not the provider's assignment report");
    for (size_t k = 0; k < json_array_size(devices); k++)
        if (read_device(r, json_array_get(devices, k), &total) != NN_OK)
            return nn_error_within(r->error, "deviceStat[%zu]", k);
    const json_t *subgraphs = json_object_get(root, "subgraphStat");
    for (size_t k = 0; k < json_array_size(subgraphs); k++)
        if (read_subgraphs(r, json_array_get(subgraphs, k)) != NN_OK)
            return nn_error_within(r->error, "subgraphStat[%zu]", k);
    nn_assignment *a = r->result;
    NN_REQUIRE(r, total < 0 || (size_t)total >= a->npu_nodes + a->cpu_nodes,
               "its devices have %zu nodes, and \"all\" only %d", a->npu_nodes + a->cpu_nodes,
               total);
    /* What no device claims is left to ONNX Runtime. */
    a->cpu_nodes = total < 0 ? a->cpu_nodes : (size_t)total - a->npu_nodes;

    bool *is_listed;
    size_t known = 0;
    NN_NEW(r->arena, r->error, is_listed, r->graph->layer_count);
    for (size_t k = 0; k < json_array_size(nodes); k++)
        NN_TRY(read_node(r, json_array_get(nodes, k), is_listed, &known));
    NN_REQUIRE(r, known > 0 || json_array_size(nodes) == 0,
               "none of its %zu nodes writes a tensor of this model; is it another model's report?",
               json_array_size(nodes));
    return NN_OK;
}

/* ---- The log ---- */

typedef enum { NO_SECTION, IN_OPERATORS, IN_SUBGRAPHS } log_section;

typedef struct {
    const char *name;
    size_t length, count;
} device_count;

/* Takes "NAME 398" from the front of a line, whose blanks are single spaces. */
static bool take_count(const char **line, device_count *found)
{
    const char *at = *line + strspn(*line, " :"), *name = at;
    while (isalpha((unsigned char)*at) || *at == '_')
        at++;
    size_t length = (size_t)(at - name), digits = *at == ' ' ? strspn(at + 1, "0123456789") : 0;
    if (length == 0 || digits == 0 || digits > 9 || (at[1 + digits] && at[1 + digits] != ' '))
        return false;
    *found = (device_count){name, length, strtoul(at + 1, NULL, 10)};
    *line = at + 1 + digits;
    return true;
}

static const char *text_after(const char *line, const char *words)
{
    for (size_t length = strlen(words); *line; line++)
        if (strncasecmp(line, words, length) == 0)
            return line + length;
    return NULL;
}

/* Of a terminal's colour code, or 0. */
static size_t colour_length(const char *text)
{
    size_t length = text[0] == '\033' && text[1] == '[' ? 2 + strspn(text + 2, "0123456789;") : 0;
    return length > 0 && text[length] == 'm' ? length + 1 : 0;
}

static void squeeze_blanks(char *line)
{
    char *to = line;
    for (const char *from = line; *from; from++)
        if (colour_length(from) > 0)
            from += colour_length(from) - 1;
        else if (!isspace((unsigned char)*from))
            *to++ = *from;
        else if (to > line && to[-1] != ' ')
            *to++ = ' ';
    *to = '\0';
}

static nn_status read_counts(assignment_reader *r, const char *line, log_section section)
{
    nn_assignment *a = r->result;
    device_count found;
    while (take_count(&line, &found))
        if (section == IN_OPERATORS)
            NN_TRY(count_nodes(r, found.name, found.length, found.count));
        else if (side_of(found.name, found.length) == ON_NPU)
            a->npu_subgraphs = (int)found.count;
    /* Old releases end the line with a percentage. */
    NN_REQUIRE(r, section != IN_OPERATORS || !line[strspn(line, " :")] || strchr(line, '%'),
               "\"%.40s\" is not a device and its count", line + strspn(line, " :"));
    return NN_OK;
}

/* New releases give each count a line of its own, behind the logger's prefix. */
static bool is_lone_count(const char *line)
{
    device_count found;
    return take_count(&line, &found) && !line[strspn(line, " ")] &&
           (side_of(found.name, found.length) != NO_DEVICE ||
            strspn(found.name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == found.length);
}

static nn_status read_log_line(assignment_reader *r, const char *line, log_section *section)
{
    nn_assignment *a = r->result;
    const char *operators = text_after(line, "No. of Operators");
    const char *subgraphs = text_after(line, "No. of Subgraphs");
    const char *running = text_after(line, "Actually running on");
    const char *bare = strrchr(line, ']') ? strrchr(line, ']') + 1 : line;
    device_count found;
    if (running && take_count(&running, &found))
        a->running_subgraphs = (int)found.count;
    if (operators)
        *a = (nn_assignment){
            .npu_subgraphs = -1, .running_subgraphs = -1, .sessions = a->sessions + 1};
    if (operators || subgraphs) {
        *section = operators ? IN_OPERATORS : IN_SUBGRAPHS;
        return read_counts(r, operators ? operators : subgraphs, *section);
    }
    if (*section != NO_SECTION && is_lone_count(bare))
        return read_counts(r, bare, *section);
    /* Other threads' messages may come between the counts. */
    return NN_OK;
}

static nn_status read_log(assignment_reader *r, char *text)
{
    log_section section = NO_SECTION;
    nn_plain_punctuation(text);
    for (size_t number = 1; text; number++) {
        char *line = text, *end = strchr(text, '\n');
        text = end ? end + 1 : NULL;
        if (end)
            *end = '\0';
        squeeze_blanks(line);
        if (read_log_line(r, line, &section) != NN_OK)
            return nn_error_within(r->error, "line %zu", number);
    }
    NN_REQUIRE(r, r->result->sessions > 0,
               "it is neither the provider's JSON report nor a log with the line \"[Vitis AI EP] "
               "No. of Operators\"; the provider prints that at log level 1 (info), on stderr");
    return NN_OK;
}

static nn_status read_either(assignment_reader *r, char *text)
{
    json_t *root;
    if (text[strspn(text, " \t\n")] != '{')
        return read_log(r, text);
    NN_TRY(nn_json_parse(text, strlen(text), &root, r->error));
    nn_status status = read_report(r, root);
    json_decref(root);
    return status;
}

nn_status nn_read_assignment(const char *path, const nn_graph *graph, nn_assignment *assignment,
                             nn_arena *arena, nn_error *error)
{
    assignment_reader r = {graph, assignment, arena, error};
    char *text;
    *assignment = (nn_assignment){.npu_subgraphs = -1, .running_subgraphs = -1};
    NN_TRY(nn_read_text_file(path, &text, arena, error));
    if (read_either(&r, text) != NN_OK)
        return nn_error_within(error, "%s", path);
    NN_CHECK(error, assignment->npu_nodes + assignment->cpu_nodes > 0,
             "%s: it counts no operators; is it cut short?", path);
    for (size_t l = 0; l < graph->layer_count; l++)
        assignment->edge_nodes += assignment->edge_nodes < assignment->cpu_nodes &&
                                  is_edge_layer(graph, &graph->layers[l]);
    return NN_OK;
}

bool nn_assignment_falls_back(const nn_assignment *a)
{
    bool computes = a->cpu_layer_count > 0 || a->cpu_nodes > a->edge_nodes;
    for (size_t k = 0; k < a->cpu_type_count; k++)
        computes |= !is_conversion(a->cpu_types[k]);
    return computes || a->npu_nodes == 0 || a->running_subgraphs == 0 ||
           (a->running_subgraphs > 0 && a->running_subgraphs < a->npu_subgraphs);
}
