/* A raw file has only its size to tell its element type and its padding. */
#include "formats/dump/fit.h"

#include <stdio.h>

typedef enum { AS_STORED, AS_FLOAT32, AS_16_BITS, WIDTH_COUNT } width;

typedef struct {
    width width;
    nn_buffer_padding padding;
} reading_rule;

typedef struct {
    nn_dump_entry *entry;
    size_t bytes;
    nn_shape shape; /* in the order of the file's axes */
} raw_file;

typedef struct {
    raw_file *at;
    size_t count;
} raw_files;

static nn_type type_under(const nn_dump_entry *e, width w)
{
    const nn_tensor *t = &e->expected;
    if (e->has_given_type)
        return e->file.options.dtype.type;
    if (w == AS_FLOAT32 && (nn_is_quantized(t) || nn_is_float(t)))
        return NN_F32;
    if (w != AS_16_BITS || t->type != NN_F32)
        return t->type;
    return e->file.options.precision == NN_FORMAT_BF16 ? NN_BF16 : NN_F16;
}

/* False if the size does not fit. A device may pad some buffers and not others. */
static bool rows_under(const raw_file *f, reading_rule rule, nn_padded_rows *rows)
{
    size_t size = nn_types[type_under(f->entry, rule.width)].size;
    *rows = nn_rows_of(&f->shape, size, rule.padding);
    if (f->bytes == rows->count * rows->length * size)
        *rows = (nn_padded_rows){1, f->bytes / size, f->bytes / size};
    return f->bytes == rows->count * rows->stride * size;
}

static bool explains(raw_files files, reading_rule rule)
{
    nn_padded_rows rows;
    for (size_t i = 0; i < files.count; i++)
        if (!rows_under(&files.at[i], rule, &rows))
            return false;
    return true;
}

static bool read_alike(raw_files files, reading_rule a, reading_rule b)
{
    for (size_t i = 0; i < files.count; i++) {
        const raw_file *f = &files.at[i];
        nn_padded_rows first, second;
        rows_under(f, a, &first);
        rows_under(f, b, &second);
        if (type_under(f->entry, a.width) != type_under(f->entry, b.width) ||
            first.length != second.length)
            return false;
    }
    return true;
}

typedef struct {
    char text[64];
} flag_label;

static flag_label flags_for(reading_rule rule)
{
    static const char *const widths[] = {"", "--dtype float32 ", "--precision f16 "};
    flag_label label;
    snprintf(label.text, sizeof label.text,
             rule.padding.bytes ? "%s--padding %s:%zu" : "%s--padding none", widths[rule.width],
             rule.padding.kind == NN_PADDED_LAST ? "last" : "rows", rule.padding.bytes);
    return label;
}

static bool has_bfloat16(raw_files files)
{
    for (size_t i = 0; i < files.count; i++)
        if (files.at[i].entry->expected.type == NN_BF16)
            return true;
    return false;
}

/* Leaves `chosen` as it is if no rule fits, so that reading reports the odd file. */
static nn_status choose_rule(nn_dump_reading *r, raw_files files, reading_rule *chosen)
{
    /* The likeliest first, since the first of those that read alike is the one reported. */
    static const size_t alignments[] = {16, 32, 64, 128, 8, 4};
    nn_buffer_padding paddings[1 + 2 * NN_LENGTH(alignments)] = {r->options->padding};
    size_t count = 1;
    for (size_t i = 0; i < 2 * NN_LENGTH(alignments) && !r->options->padding.kind; i++)
        paddings[count++] =
            (nn_buffer_padding){i % 2 ? NN_PADDED_ROWS : NN_PADDED_LAST, alignments[i / 2]};
    /* A stated 16-bit precision goes before the other readings of the same sizes. */
    nn_format precision = files.at[0].entry->file.options.precision;
    size_t first =
        precision == NN_FORMAT_F16 || precision == NN_FORMAT_BF16 ? AS_16_BITS : AS_STORED;
    bool is_found = false;
    for (size_t i = 0; i < count * WIDTH_COUNT; i++) {
        reading_rule rule = {(width)((first + i) % WIDTH_COUNT), paddings[i / WIDTH_COUNT]};
        bool is_settled = is_found && first == AS_16_BITS && chosen->width == AS_16_BITS &&
                          rule.width != AS_16_BITS;
        if (is_settled || !explains(files, rule) || (is_found && read_alike(files, *chosen, rule)))
            continue;
        NN_REQUIRE(r, !is_found,
                   "%s: the sizes of its files fit two readings; give either %s or %s", r->path,
                   flags_for(*chosen).text, flags_for(rule).text);
        *chosen = rule;
        is_found = true;
        /* `expose` widens bfloat16 to float32. */
        bool is_plain = i < WIDTH_COUNT && (rule.width == AS_STORED || rule.width == first ||
                                            (rule.width == AS_FLOAT32 && has_bfloat16(files)));
        if (is_plain || r->options->padding.kind)
            break;
    }
    return NN_OK;
}

static nn_status apply_rule(nn_dump_reading *r, const raw_file *f, reading_rule rule)
{
    nn_dump_entry *e = f->entry;
    nn_read_options *options = &e->file.options;
    nn_type type = type_under(e, rule.width);
    if (!rows_under(f, rule, &e->rows)) {
        e->rows = (nn_padded_rows){0};
        return NN_OK;
    }
    if (!e->has_given_type && type != e->expected.type) {
        NN_REQUIRE(r,
                   rule.width != AS_16_BITS || options->precision == NN_FORMAT_F16 ||
                       options->precision == NN_FORMAT_BF16,
                   "%s: it has two bytes for each float32 value, which may be float16 or "
                   "bfloat16; give --precision f16 (as on MediaTek's and Qualcomm's NPUs) or bf16",
                   e->file.path);
        options->dtype = (nn_dtype){true, type};
        if (type == NN_F32) {
            options->values = options->values ? options->values : NN_VALUES_REAL;
            NN_TRY(nn_dump_assume(r, "raw files hold float32, by their sizes (--dtype overrides)"));
        }
    }
    if (e->rows.stride == e->rows.length)
        return NN_OK;
    char text[120];
    snprintf(text, sizeof text, "%s padded to a multiple of %zu bytes (--padding overrides)",
             rule.padding.kind == NN_PADDED_LAST ? "the last axis is" : "rows are",
             rule.padding.bytes);
    return nn_dump_assume(r, text);
}

static bool is_plain_raw(const nn_dump_reading *r, const nn_dump_entry *e, size_t *bytes)
{
    const nn_read_options *o = &e->file.options;
    if ((r->is_manifest && !r->options->padding.kind) || e->file.member || e->file.has_shape ||
        e->is_free || e->file.holds_sums || nn_file_kind_of(e->file.path) != NN_FILE_RAW ||
        o->words.word_bits || o->words.element_bits || o->dtype.format != NN_FORMAT_UNSET ||
        (o->open_dims & ~1U))
        return false;
    *bytes = nn_file_size(e->file.path);
    return *bytes > 0;
}

/* The shape with its channels where --layout says that the file has them. */
static nn_shape shape_in_file(const nn_dump_reading *r, const nn_dump_entry *e)
{
    nn_shape shape = e->expected.shape;
    bool is_first = e->file.options.channels_first;
    if (!nn_dump_is_picture(r, e) ||
        e->file.options.layout != (is_first ? NN_LAYOUT_NHWC : NN_LAYOUT_NCHW))
        return shape;
    for (int d = 1, last = shape.rank - 1; d <= last; d++)
        shape.dim[is_first ? (d == 1 ? last : d - 1) : (d == last ? 1 : d + 1)] =
            e->expected.shape.dim[d];
    return shape;
}

nn_status nn_dump_settle_sizes(nn_dump_reading *r, nn_dump_entries entries)
{
    raw_files files = {0};
    for (size_t i = 0, bytes; i < entries.count; i++) {
        nn_dump_entry *e = &entries.at[i];
        e->has_given_type = e->file.options.dtype.is_set;
        if (is_plain_raw(r, e, &bytes))
            NN_APPEND(r->arena, r->error, files.at, files.count,
                      ((raw_file){e, bytes, shape_in_file(r, e)}));
    }
    reading_rule rule = {AS_STORED, r->options->padding};
    if (files.count > 0)
        NN_TRY(choose_rule(r, files, &rule));
    for (size_t i = 0; i < files.count; i++)
        NN_TRY(apply_rule(r, &files.at[i], rule));
    return NN_OK;
}
