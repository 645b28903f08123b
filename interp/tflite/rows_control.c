/* TFLite operators that lower to kernels/control, and DENSIFY. */
#include "interp/tflite/reader.h"
#include "interp/tflite/rows.h"

#include <string.h>

/* IF, WHILE and CALL_ONCE all list their subgraphs first, in the order that the node takes. */
static nn_status decode_call(nn_tflite_op *t)
{
    t->params.control.graphs[0] = nn_fb_i32(t->options, 0, 0);
    t->params.control.graphs[1] = nn_fb_i32(t->options, 1, 0);
    return NN_OK;
}

static bool same_string(nn_fb_vector a, nn_fb_vector b)
{
    return a.count == b.count && memcmp(a.file->bytes + a.at, b.file->bytes + b.at, a.count) == 0;
}

/* Handles of the same container and name, in any subgraph, are one variable. */
static nn_status decode_handle(nn_tflite_op *t)
{
    enum { CONTAINER, SHARED_NAME };
    nn_tflite_reader *r = t->reader;
    nn_model *model = t->builder->model;
    nn_tflite_variable wanted = {nn_fb_list(t->options, CONTAINER, 1),
                                 nn_fb_list(t->options, SHARED_NAME, 1)};
    size_t v = 0;
    while (v < model->variable_count && !(same_string(r->variables[v].name, wanted.name) &&
                                          same_string(r->variables[v].container, wanted.container)))
        v++;
    if (v == model->variable_count)
        NN_APPEND(&model->arena, t->error, r->variables, model->variable_count, wanted);
    t->params.control.variable = (int)v;
    return NN_OK;
}

const nn_tflite_row nn_tflite_control_rows[] = {
    {"IF", &nn_op_if, decode_call},
    {"WHILE", &nn_op_while, decode_call},
    {"CALL_ONCE", &nn_op_call_once, decode_call},
    {"VAR_HANDLE", &nn_op_var_handle, decode_handle},
    {"READ_VARIABLE", &nn_op_read_variable},
    {"ASSIGN_VARIABLE", &nn_op_assign_variable},
    {"DENSIFY", &nn_op_copy}, /* the reader has already expanded its input */
    {0},
};
