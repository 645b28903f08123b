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

/* A picture at the tensor's size, or within it. */
typedef struct {
    size_t height, width;
    const float *planes[3];
    double white;
} picture;

/* Grey is BT.601's luma. */
static void fill_plane(const nn_picture_file *file, bool is_grey, size_t channel, float *to)
{
    unsigned rgb[3];
    for (size_t y = 0; y < file->height; y++)
        for (size_t x = 0; x < file->width; x++) {
            nn_picture_pixel(file, y, x, rgb);
            unsigned level =
                is_grey ? (299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2] + 500) / 1000 : rgb[channel];
            *to++ = (float)level;
        }
}

static nn_status resize(const nn_reading *r, const nn_tensor *plane, const picture *p,
                        nn_tensor *resized)
{
    if (p->height == plane->shape.dim[1] && p->width == plane->shape.dim[2])
        return nn_tensor_copy(plane, resized, r->scratch, r->error);
    int64_t sizes[] = {(int64_t)p->height, (int64_t)p->width};
    nn_tensor size = {NN_I64, NN_SHAPE(2), .data = sizes};
    nn_params params = {.spatial.resize_mode = NN_RESIZE_HALF_PIXEL};
    nn_operation operation = {
        &nn_op_resize_bilinear, &params, (const nn_tensor *[]){plane, &size}, &resized, 2, 1};
    nn_profile profile = nn_profile_at(0);
    return nn_evaluate(&operation, NULL, &(nn_method){&profile}, NULL, NULL, r->scratch, r->error);
}

/* A channel at a time, which keeps a large photograph small. */
static nn_status fit_picture(const nn_reading *r, const nn_picture_file *file, const frame *f,
                             picture *p)
{
    const nn_image_options *o = &r->options->image;
    *p = (picture){f->height, f->width, .white = file->white};
    if (o->letterbox) {
        double height = (double)file->height, width = (double)file->width;
        double factor = fmin((double)f->height / height, (double)f->width / width);
        p->height = (size_t)fmax(1, round(height * factor));
        p->width = (size_t)fmax(1, round(width * factor));
    }
    nn_tensor plane = {NN_F32, NN_SHAPE(1, file->height, file->width, 1)};
    NN_TRY(nn_tensor_alloc(&plane, r->scratch, r->error));
    for (size_t c = 0; c < f->channels; c++) {
        nn_tensor resized = {NN_F32};
        fill_plane(file, f->channels == 1, o->bgr ? 2 - c : c, plane.data);
        NN_TRY(resize(r, &plane, p, &resized));
        p->planes[c] = resized.data;
    }
    if (p->height != file->height || p->width != file->width)
        NN_TRY(nn_reading_note(r, "resized bilinearly from %zux%zu to %zux%zu", file->width,
                               file->height, p->width, p->height));
    return o->letterbox ? nn_reading_note(r, "centred on black") : NN_OK;
}

static size_t channel_at(const frame *f, size_t i)
{
    return f->is_planar ? i / (f->height * f->width) : i % f->channels;
}

static double pixel_at(const picture *p, const frame *f, size_t i)
{
    size_t cell = f->is_planar ? i % (f->height * f->width) : i / f->channels;
    size_t y = cell / f->width - (f->height - p->height) / 2,
           x = cell % f->width - (f->width - p->width) / 2;
    return y < p->height && x < p->width ? p->planes[channel_at(f, i)][y * p->width + x] : 0;
}

static nn_status store_codes(const nn_reading *r, const picture *p, const frame *f)
{
    nn_tensor *t = &r->array->tensor;
    const nn_type_info *type = &nn_types[r->expected->type];
    double brightest = 0;
    NN_TRY(nn_reading_allocate(r, r->expected->type, f->height * f->width * f->channels));
    for (size_t i = 0; i < nn_count(t); i++) {
        brightest = fmax(brightest, pixel_at(p, f, i));
        nn_store_int(t, i, lrint(pixel_at(p, f, i) / (p->white / 255)) + type->min);
    }
    NN_REQUIRE(r, p->white == 255 || brightest == 0 || brightest > 255,
               "its 16-bit pixels are all below 256, so it is black or holds 8-bit values; save it "
               "with 8 bits, or give the real values of 0 and 65535 with --range");
    r->array->values = NN_VALUES_STORED;
    return nn_reading_note(r, "pixels 0..%g are stored as %d..%d", p->white, (int)type->min,
                           (int)type->max);
}

/* A mean of 0.485 is a share of white, one of 127.5 is in pixels of 8 bits, and one of 30000 in
 * those of 16. */
static double usual_white(const nn_reading *r, const picture *p, bool is_whole)
{
    const nn_image_options *o = &r->options->image;
    double mean = o->mean_count ? fabs(o->mean[0]) : 0, std = o->std_count ? fabs(o->std[0]) : 0;
    if (mean > 1 || std >= 1)
        return mean > 256 || std > 256 ? p->white : 255;
    return is_whole ? p->white : 1;
}

static nn_status store_reals(const nn_reading *r, const picture *p, const frame *f)
{
    const nn_image_options *o = &r->options->image;
    NN_REQUIRE(r,
               (o->mean_count <= 1 || o->mean_count == f->channels) &&
                   (o->std_count <= 1 || o->std_count == f->channels),
               "--mean and --std take one value, or one for each of the %zu channels", f->channels);
    bool is_whole = !nn_is_float(r->expected) && !nn_is_quantized(r->expected);
    double black = o->has_range ? o->black : 0;
    double white = o->has_range ? o->white : usual_white(r, p, is_whole);

    nn_tensor *t = &r->array->tensor;
    NN_TRY(nn_reading_allocate(r, NN_F32, f->height * f->width * f->channels));
    for (size_t i = 0; i < nn_count(t); i++) {
        size_t channel = channel_at(f, i);
        double value = black + pixel_at(p, f, i) * (white - black) / p->white;
        value -= o->mean_count ? o->mean[channel % o->mean_count] : 0;
        value /= o->std_count ? o->std[channel % o->std_count] : 1;
        ((float *)t->data)[i] =
            (float)nn_round(is_whole ? round(value) : value, NN_FORMAT_F32, NN_NEAREST_EVEN);
    }
    r->array->values = NN_VALUES_REAL;
    return nn_reading_note(r, "pixels 0..%g become %g..%g%s%s", p->white, black, white,
                           o->mean_count ? ", less the mean" : "",
                           o->std_count ? ", divided by the std" : "");
}

nn_status nn_read_image(const nn_reading *r, const unsigned char *bytes, size_t size)
{
    const nn_image_options *o = &r->options->image;
    nn_picture_file file;
    frame f;
    nn_shape shape;
    picture p;
    NN_TRY(nn_open_picture(bytes, size, &file, r->error));
    NN_TRY(find_frame(r, file.height, file.width, &f, &shape));
    NN_REQUIRE(r, r->expected->type != NN_BOOL, "a picture does not fit a tensor of booleans");
    NN_TRY(nn_reading_note(r, "%s%s%s",
                           f.channels == 1 ? "grey"
                           : o->bgr        ? "BGR"
                                           : "RGB",
                           file.has_alpha ? ", alpha dropped" : "",
                           file.orientation > 1 ? ", turned as its EXIF orientation says" : ""));
    nn_status status = nn_decode_picture(&file, r->error);
    if (status == NN_OK)
        status = fit_picture(r, &file, &f, &p);
    nn_free_samples(&file);
    NN_TRY(status);

    bool spans_type =
        nn_types[r->expected->type].size == 1 && !o->has_range && !o->mean_count && !o->std_count;
    NN_TRY(spans_type ? store_codes(r, &p, &f) : store_reals(r, &p, &f));
    r->array->tensor.shape = shape;
    r->array->has_shape = true;
    return NN_OK;
}
