#include "formats/io/sha256.h"

#include <sha2.h>

nn_digest nn_sha256(const void *bytes, size_t size)
{
    nn_digest digest;
    SHA256Data(bytes, size, digest.text);
    return digest;
}
