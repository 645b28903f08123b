#include "formats/dump/sdk_inputs.h"

#include "formats/dump/qnn_graph.h"
#include "formats/tensor/npy.h"
#include "kernels/access.h"

#include <string.h>

/* In the order of NN_SDK_NAMES. */
static const struct {
    const char *extension, *list, *usage;
    bool wants_floats, wants_channels_last;
    enum { UNNAMED, AS_NAMED, AS_QNN_SPELLS } names;
} sdks[] = {
    {"raw", "input_list.txt", "qnn-net-run --input_list input_list.txt --debug", true, true,
     AS_QNN_SPELLS},
    {"raw", "input_list.txt",
     "qnn-net-run --input_list input_list.txt --use_native_input_files --debug", false, true,
     AS_QNN_SPELLS},
    {"raw", "input_list.txt", "snpe-net-run --input_list input_list.txt", true, true, AS_NAMED},
    {"bin", NULL, "neuronrt -m hw -a model.dla -i 0/in0.bin -o 0/out0.bin"},
    {"bin", NULL, "copy 0/in0.bin into input buffer 0"},
    {"bin", NULL, "copy 0/in0.bin into input buffer 0"},
    {"bin", NULL, "copy 0/in0.bin into input tensor 0"},
    {"npy", "dataset.txt", "rknn.accuracy_analysis(inputs=['0/in0.npy'])", true},
    {"npy", NULL, "session.run(None, {name: numpy.load('0/in0.npy')})"},
};

static nn_status lay_out(const nn_sdk_writer *w, int id, const nn_tensor *stored, nn_tensor *shown,
                         nn_arena *arena, nn_error *error)
{
    nn_picture_axes axes = w->axes[id];
    NN_TRY(nn_to_file_layout(&w->graph->values[id], stored, shown, arena, error));
    if (w->layout != NN_LAYOUT_AUTO && nn_layout_applies(axes, shown->shape.rank))
        return nn_move_channels(axes, w->layout, shown, arena, error);
    if (sdks[w->sdk].wants_channels_last && nn_sdks_move(axes, shown->shape.rank))
        return nn_move_channels(axes, NN_LAYOUT_NHWC, shown, arena, error);
    return NN_OK;
}

/* Floats hold the real values, and the other 8-bit type the codes moved by 128. */
static nn_status convert(const nn_sdk_writer *w, nn_tensor *t, nn_arena *arena, nn_error *error)
{
    bool is_list_of_floats =
        sdks[w->sdk].wants_floats && (sdks[w->sdk].names != UNNAMED || nn_is_quantized(t));
    nn_tensor from = *t;
    nn_type type = w->dtype.is_set ? w->dtype.type : is_list_of_floats ? NN_F32 : from.type;
    if (type == from.type)
        return NN_OK;
    bool is_shift = (NN_BIT(type) | NN_BIT(from.type)) == (NN_BIT(NN_I8) | NN_BIT(NN_U8));
    NN_CHECK(error, is_shift || (nn_type_in(type, NN_FLOATS) && !w->dtype.format),
             "an input of %s cannot be written as %s", nn_types[from.type].name,
             nn_dtype_name(w->dtype).text);
    *t = (nn_tensor){is_shift ? type : NN_F64, from.shape};
    NN_TRY(nn_tensor_alloc(t, arena, error));
    for (size_t i = 0, count = nn_count(t); i < count; i++)
        if (is_shift)
            ((uint8_t *)t->data)[i] = ((const uint8_t *)from.data)[i] ^ 0x80;
        else
            ((double *)t->data)[i] = nn_real_at(&from, i).value;
    nn_array array = {"an input", NN_FILE_NPY, *t, true};
    NN_TRY(nn_fit_array(&array, &(nn_tensor){type, from.shape}, NULL, arena, error));
    *t = array.tensor;
    return NN_OK;
}

static void write_padded(FILE *stream, const nn_tensor *t, nn_buffer_padding padding)
{
    size_t size = nn_types[t->type].size;
    nn_padded_rows rows = nn_rows_of(&t->shape, size, padding);
    for (size_t i = 0; i < rows.count; i++) {
        nn_raw_write(stream, &(nn_tensor){t->type, NN_SHAPE(rows.length),
                                          .data = (char *)t->data + i * rows.length * size});
        for (size_t k = rows.length * size; k < rows.stride * size; k++)
            fputc(0, stream);
    }
}

/* The list's line so far, with one more input. Only several inputs need their names. */
static nn_status extend_line(nn_sdk_writer *w, const char *name, const char *file,
                             const char **line, nn_error *error)
{
    nn_arena *arena = nn_output_arena(w->output);
    if (sdks[w->sdk].names == UNNAMED || w->graph->inputs.count == 1)
        name = "";
    else if (sdks[w->sdk].names == AS_QNN_SPELLS)
        name = nn_qnn_name(arena, name);
    if (!name)
        return nn_out_of_memory(error);
    NN_CHECK(error,
             !strpbrk(name, " \t\r\n") && !strstr(name, ":=") && *name != '#' && *name != '%',
             "input_list.txt cannot hold the input's name, \"%.80s\"", name);
    *line = nn_arena_format(arena, "%s%s%s%s%s", *line, **line ? " " : "", name, *name ? ":=" : "",
                            file);
    return *line ? NN_OK : nn_out_of_memory(error);
}

nn_status nn_add_sdk_inputs(nn_sdk_writer *w, const nn_tensor *inputs, nn_arena *scratch,
                            nn_error *error)
{
    const char *line = "", *extension = sdks[w->sdk].extension;
    bool is_npy = strcmp(extension, "npy") == 0;
    NN_CHECK(error, !is_npy || !w->padding.bytes,
             "--padding is for raw files, and this SDK takes .npy");
    if (!w->axes)
        NN_TRY(nn_find_pictures(w->model, w->graph, &w->axes, nn_output_arena(w->output), error));
    for (size_t k = 0; k < w->graph->inputs.count; k++) {
        const nn_value *value = &w->graph->values[w->graph->inputs.id[k]];
        char file[64];
        nn_tensor t;
        FILE *stream;
        snprintf(file, sizeof file, "%zu/in%zu.%s", w->count, k, extension);
        NN_TRY(lay_out(w, w->graph->inputs.id[k], &inputs[k], &t, scratch, error));
        NN_TRY(convert(w, &t, scratch, error));
        NN_TRY(nn_output_add(w->output, file, &stream, error));
        if (is_npy)
            nn_npy_write(stream, &t);
        else
            write_padded(stream, &t, w->padding);
        NN_TRY(extend_line(w, value->name, file, &line, error));
    }
    NN_APPEND(nn_output_arena(w->output), error, w->lines, w->count, line);
    return NN_OK;
}

nn_status nn_finish_sdk_inputs(nn_sdk_writer *w, const char **usage, nn_error *error)
{
    FILE *stream;
    *usage = sdks[w->sdk].usage;
    if (!sdks[w->sdk].list)
        return NN_OK;
    NN_TRY(nn_output_add(w->output, sdks[w->sdk].list, &stream, error));
    for (size_t i = 0; i < w->count; i++)
        fprintf(stream, "%s\n", w->lines[i]);
    return NN_OK;
}
