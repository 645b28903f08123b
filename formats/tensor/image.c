/* A picture as a model's input. */
#include "formats/tensor/reading.h"

#include "formats/tensor/picture_decoder.h"
#include "kernels/driver.h"
#include "kernels/registry.h"

#include <math.h>

/* What the tensor makes room for. */
typedef struct {
    size_t height, width, channels;
    bool is_planar;
} frame;

static bool is_channel_count(size_t size)
{
    return size == 1 || size == 3;
}

static nn_status find_frame(const nn_reading *r, size_t height, size_t width, frame *f,
                            nn_shape *shape)
{
    *shape = r->expected->shape;
    const size_t *dim = shape->dim;
    int rank = shape->rank,
        first = rank == 4 || (rank == 3 && dim[0] == 1 && !is_channel_count(dim[2]));
    size_t count = nn_count(r->expected), side = (size_t)sqrt((double)count);
    if (rank > 0 && rank <= 2 && count == nn_last_dim(r->expected)) { /* flattened */
        *f = (frame){height, width, count == 3 * height * width ? 3 : 1};
        if (count != f->channels * height * width)
            f->height = f->width = side;
        NN_REQUIRE(r, count > 0 && f->height * f->width * f->channels == count,
                   "its %zux%zu pixels do not make the tensor's %zu values", width, height, count);
        return NN_OK;
    }
    bool has_channels = rank - first == 3;
    bool is_planar = has_channels && is_channel_count(dim[first]) &&
                     (r->options->channels_first || !is_channel_count(dim[rank - 1]));
    NN_REQUIRE(r,
               rank >= 2 && rank <= 4 && (!first || dim[0] == 1) && count > 0 &&
                   (!has_channels || is_planar || is_channel_count(dim[rank - 1])),
               "a picture does not fit a tensor of shape %s", nn_shape_text(shape).text);
    int rows = first + is_planar;
    for (int d = rows; d < rows + 2; d++)
        if (r->options->open_dims >> d & 1 && dim[d] == 1)
            shape->dim[d] = d == rows ? height : width;
    *f = (frame){dim[rows], dim[rows + 1], !has_channels ? 1 : dim[is_planar ? first : rank - 1],
                 is_planar};
    return NN_OK;
}

/* Grey is BT.601's luma. */
static void convert_pixels(const unsigned char *rgb, bool bgr, nn_tensor *picture)
{
    float *to = picture->data;
    size_t channels = nn_last_dim(picture);
    for (size_t i = 0; i < nn_count(picture); i += channels, rgb += 3) {
        int grey = (299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2] + 500) / 1000;
        for (size_t c = 0; c < channels; c++)
            to[i + c] = (float)(channels == 1 ? grey : rgb[bgr ? 2 - c : c]);
    }
}

static nn_status resize(const nn_reading *r, size_t height, size_t width, nn_tensor *picture)
{
    size_t old_height = picture->shape.dim[1], old_width = picture->shape.dim[2];
    if (height == old_height && width == old_width)
        return NN_OK;
    int64_t sizes[] = {(int64_t)height, (int64_t)width};
    nn_tensor size = {NN_I64, NN_SHAPE(2), .data = sizes}, resized = {NN_F32};
    nn_params params = {.spatial.resize_mode = NN_RESIZE_HALF_PIXEL};
    nn_operation operation = {
        &nn_op_resize_bilinear,    &params, (const nn_tensor *[]){picture, &size},
        (nn_tensor *[]){&resized}, 2,       1};
    nn_profile profile = nn_profile_at(0);
    NN_TRY(nn_evaluate(&operation, NULL, &(nn_method){&profile}, NULL, NULL, r->scratch, r->error));
    *picture = resized;
    return nn_reading_note(r, "resized bilinearly from %zux%zu to %zux%zu", old_width, old_height,
                           width, height);
}

static nn_status fit_picture(const nn_reading *r, const frame *f, nn_tensor *picture)
{
    if (!r->options->image.letterbox)
        return resize(r, f->height, f->width, picture);
    double height = (double)picture->shape.dim[1], width = (double)picture->shape.dim[2];
    double factor = fmin((double)f->height / height, (double)f->width / width);
    NN_TRY(resize(r, (size_t)fmax(1, round(height * factor)),
                  (size_t)fmax(1, round(width * factor)), picture));
    return nn_reading_note(r, "centred on black");
}

static float pixel_at(const nn_tensor *picture, const frame *f, size_t i)
{
    size_t channel = f->is_planar ? i / (f->height * f->width) : i % f->channels;
    size_t cell = f->is_planar ? i % (f->height * f->width) : i / f->channels;
    size_t height = picture->shape.dim[1], width = picture->shape.dim[2];
    size_t y = cell / f->width - (f->height - height) / 2,
           x = cell % f->width - (f->width - width) / 2;
    return y < height && x < width
               ? ((const float *)picture->data)[(y * width + x) * f->channels + channel]
               : 0;
}

static nn_status store_codes(const nn_reading *r, const nn_tensor *picture, const frame *f)
{
    nn_tensor *t = &r->array->tensor;
    const nn_type_info *type = &nn_types[r->expected->type];
    NN_TRY(nn_reading_allocate(r, r->expected->type, f->height * f->width * f->channels));
    for (size_t i = 0; i < nn_count(t); i++)
        nn_store_int(t, i, lrintf(pixel_at(picture, f, i)) + type->min);
    r->array->values = NN_VALUES_STORED;
    return nn_reading_note(r, "pixels 0..255 are stored as %d..%d", (int)type->min, (int)type->max);
}

static nn_status store_reals(const nn_reading *r, const nn_tensor *picture, const frame *f)
{
    const nn_image_options *o = &r->options->image;
    NN_REQUIRE(r,
               (o->mean_count <= 1 || o->mean_count == f->channels) &&
                   (o->std_count <= 1 || o->std_count == f->channels),
               "--mean and --std take one value, or one for each of the %zu channels", f->channels);
    /* A mean of 127.5 is in pixels, and one of 0.485 is a share of white. */
    bool is_in_pixels =
        (o->mean_count && fabs(o->mean[0]) > 1) || (o->std_count && fabs(o->std[0]) >= 1);
    bool is_whole = !nn_is_float(r->expected) && !nn_is_quantized(r->expected);
    double black = o->has_range ? o->black : 0, white = o->has_range               ? o->white
                                                        : is_in_pixels || is_whole ? 255
                                                                                   : 1;

    nn_tensor *t = &r->array->tensor;
    NN_TRY(nn_reading_allocate(r, NN_F32, f->height * f->width * f->channels));
    for (size_t i = 0; i < nn_count(t); i++) {
        size_t channel = f->is_planar ? i / (f->height * f->width) : i % f->channels;
        double value = black + pixel_at(picture, f, i) * (white - black) / 255;
        value -= o->mean_count ? o->mean[channel % o->mean_count] : 0;
        value /= o->std_count ? o->std[channel % o->std_count] : 1;
        ((float *)t->data)[i] =
            (float)nn_round(is_whole ? round(value) : value, NN_FORMAT_F32, NN_NEAREST_EVEN);
    }
    r->array->values = NN_VALUES_REAL;
    return nn_reading_note(r, "pixels 0..255 become %g..%g%s%s", black, white,
                           o->mean_count ? ", less the mean" : "",
                           o->std_count ? ", divided by the std" : "");
}

nn_status nn_read_image(const nn_reading *r, const unsigned char *bytes, size_t size)
{
    nn_picture_file file;
    frame f;
    nn_shape shape;
    unsigned char *rgb;
    NN_TRY(nn_open_picture(bytes, size, &file, r->error));
    NN_TRY(find_frame(r, file.height, file.width, &f, &shape));
    NN_TRY(nn_decode_picture(&file, &rgb, r->scratch, r->error));
    nn_tensor picture = {NN_F32, NN_SHAPE(1, file.height, file.width, f.channels)};
    NN_TRY(nn_tensor_alloc(&picture, r->scratch, r->error));
    convert_pixels(rgb, r->options->image.bgr, &picture);

    const nn_image_options *o = &r->options->image;
    NN_TRY(nn_reading_note(r, "%s%s",
                           f.channels == 1 ? "grey"
                           : o->bgr        ? "BGR"
                                           : "RGB",
                           file.has_alpha ? ", alpha dropped" : ""));
    NN_TRY(fit_picture(r, &f, &picture));
    bool spans_type =
        nn_types[r->expected->type].size == 1 && !o->has_range && !o->mean_count && !o->std_count;
    NN_REQUIRE(r, r->expected->type != NN_BOOL, "a picture does not fit a tensor of booleans");
    NN_TRY(spans_type ? store_codes(r, &picture, &f) : store_reals(r, &picture, &f));
    r->array->tensor.shape = shape;
    r->array->has_shape = true;
    return NN_OK;
}
