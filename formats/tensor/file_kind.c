#include "formats/tensor/file_kind.h"

#include "formats/io/folder.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Most .json files are manifests, maps, reports or labels. One too large to unpack is tried. */
static bool is_list_of_numbers(const char *path)
{
    static const char blanks[] = " \t\r\n\xef\xbb\xbf\xfe\xff"; /* and the NUL of UTF-16 */
    nn_mapping file;
    nn_error unused;
    nn_status status = nn_open_file(path, 0, &file, &unused);
    if (status != NN_OK)
        return status == NN_LIMIT;
    size_t at = 0, brackets = 0;
    for (; at < file.size && (file.bytes[at] == '[' || strchr(blanks, file.bytes[at])); at++)
        brackets += file.bytes[at] == '[';
    bool has_numbers = brackets > 0 && at < file.size && strchr("-.0123456789tfNI", file.bytes[at]);
    nn_unmap_file(&file);
    return has_numbers;
}

nn_file_kind nn_file_kind_of(const char *path)
{
    static const struct {
        const char *extension;
        nn_file_kind kind;
    } kinds[] = {
        {"npy", NN_FILE_NPY},   {"npz", NN_FILE_NPZ},    {"pb", NN_FILE_PB},
        {"bin", NN_FILE_RAW},   {"raw", NN_FILE_RAW},    {"txt", NN_FILE_TEXT},
        {"csv", NN_FILE_TEXT},  {"tsv", NN_FILE_TEXT},   {"coe", NN_FILE_COE},
        {"mem", NN_FILE_MEM},   {"hex", NN_FILE_MEM},    {"vmem", NN_FILE_MEM},
        {"mif", NN_FILE_MIF},   {"h", NN_FILE_C},        {"png", NN_FILE_IMAGE},
        {"jpg", NN_FILE_IMAGE}, {"jpeg", NN_FILE_IMAGE}, {"bmp", NN_FILE_IMAGE},
        {"gif", NN_FILE_IMAGE}, {"tga", NN_FILE_IMAGE},  {"ppm", NN_FILE_IMAGE},
        {"pgm", NN_FILE_IMAGE}, {"pnm", NN_FILE_IMAGE},  {"safetensors", NN_FILE_SAFETENSORS},
    };
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < NN_LENGTH(kinds); i++)
        if (strcasecmp(dot + 1, kinds[i].extension) == 0)
            return kinds[i].kind;
    bool is_json = dot && strcasecmp(dot, ".json") == 0;
    return is_json && is_list_of_numbers(path) ? NN_FILE_TEXT : NN_FILE_UNKNOWN;
}

bool nn_is_bundle(nn_file_kind kind)
{
    return kind == NN_FILE_NPZ || kind == NN_FILE_SAFETENSORS;
}

const char *nn_foreign_form(const unsigned char *bytes, size_t size)
{
#define AS_ARRAY "; save the array as .npy or .safetensors"
#define AS_PICTURE " picture; save it as a PNG or JPEG"
#define AS_FOLDER " archive; unpack it, or pack it as a .zip"
    static const struct {
        size_t at;
        const char *magic, *form;
    } forms[] = {
        {0, "MATLAB ", "a MATLAB .mat file" AS_ARRAY},
        {0, "\x89HDF", "an HDF5 file" AS_ARRAY},
        {0, "PAR1", "a Parquet file" AS_ARRAY},
        {0, "GGUF", "a GGUF file" AS_ARRAY},
        {0, "\x80\x02\x8a\x0a", "a PyTorch pickle" AS_ARRAY},
        {0, "\x80\x04\x95", "a Python pickle" AS_ARRAY},
        {0, "\x80\x05\x95", "a Python pickle" AS_ARRAY},
        {8, "WAVEfmt", "a WAV recording" AS_ARRAY},
        {0, "PK\3\4",
         "a zip archive, as PyTorch's .pt and Excel's .xlsx are; save the array as .npy, "
         ".safetensors or .csv, or name a file in it as NAME.zip/FILE"},
        {0, "\xd0\xcf\x11\xe0", "an Excel workbook; save it as .csv"},
        {8, "WEBP", "a WebP" AS_PICTURE},
        {4, "ftyphei", "a HEIC" AS_PICTURE},
        {4, "ftypmif1", "a HEIC" AS_PICTURE},
        {4, "ftypavif", "an AVIF" AS_PICTURE},
        {0, "II*", "a TIFF" AS_PICTURE},
        {0, "\x1f\x8b\x08", "a gzip" AS_FOLDER},
        {0, "\xfd\x37zXZ", "an xz" AS_FOLDER},
        {4, "1AY&SY", "a bzip2" AS_FOLDER},
        {0, "\x28\xb5\x2f\xfd", "a Zstandard" AS_FOLDER},
        {0, "7z\xbc\xaf", "a 7z" AS_FOLDER},
        {0, "Rar!", "a RAR" AS_FOLDER},
        {257, "ustar", "a tar" AS_FOLDER},
    };
    for (size_t i = 0; i < NN_LENGTH(forms); i++) {
        size_t length = strlen(forms[i].magic);
        if (size >= forms[i].at + length &&
            memcmp(bytes + forms[i].at, forms[i].magic, length) == 0)
            return forms[i].form;
    }
    return NULL;
}

int nn_test_data_position(const char *path, const char *side)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t length = strlen(side);
    if (strncmp(name, side, length) != 0 || name[length] != '_')
        return -1;
    const char *number = name + length + 1;
    size_t digits = strspn(number, "0123456789");
    bool fits = digits > 0 && digits < 9 && strcasecmp(number + digits, ".pb") == 0;
    return fits ? (int)strtol(number, NULL, 10) : -1;
}
