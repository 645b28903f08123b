# The libraries that nnref.exe holds, from the sources that fetch.sh has unpacked in this folder.
# Their own configure scripts would take several times as long as compiling them.
#
#     make -C FOLDER -f libraries.mk CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar

UNUSED_OF_ZIP := crypto_% algorithm_bzip2 algorithm_xz algorithm_zstd mkstempm random_unix \
	random_uwp source_file_stdio_named source_winzip_% winzip_%
SOURCES := $(wildcard jansson/src/*.c libyaml/src/*.c libexif/libexif/*.c libexif/libexif/*/*.c) \
	libcsv/libcsv.c utf8proc/utf8proc.c libmd/src/sha2.c libmd/src/sha256hl.c zip_err_str.c \
	$(filter-out $(UNUSED_OF_ZIP:%=libzip/lib/zip_%.c),$(wildcard libzip/lib/*.c))
HEADERS := jansson/src/jansson.h libyaml/include/yaml.h libcsv/csv.h utf8proc/utf8proc.h \
	libmd/include/sha2.h libzip/lib/zip.h

libraries.a: $(SOURCES:.c=.o)
	@rm -f $@
	@$(AR) qcs $@ $^

%.o: %.c | include
	@$(CC) $(CFLAGS) -w -Iinclude -Iprivate -Ilibzip/lib -Ilibexif -DHAVE_CONFIG_H \
	    -DZIP_STATIC -DYAML_DECLARE_STATIC -DUTF8PROC_STATIC -D__USE_MINGW_ANSI_STDIO -c $< -o $@

include:
	@mkdir -p new/libexif private
	@cp $(HEADERS) new
	@cp libexif/libexif/*.h new/libexif
	@cp -r /usr/include/stb new
	@echo '#include <stdint.h>' >new/libexif/_stdint.h
	@sed -e 's/@json_inline@/inline/' -e 's/@json_have_localeconv@/0/' -e 's/@json_have_[a-z_]*@/1/' \
	    jansson/src/jansson_config.h.in >new/jansson_config.h
	@sed -E -e 's/\$$\{ZIP_(U?INT[0-9]+_T)\}/\L\1/' -e 's/\$$\{LIBZIP_TYPES_INCLUDE\}/#include <inttypes.h>/' \
	    -e 's/\$$\{ZIP_NULLABLE_DEFINES\}/#define _Nullable\n#define _Nonnull/' -e '/cmakedefine/d' \
	    libzip/cmake-zipconf.h.in >new/zipconf.h
	@cp $(dir $(MAKEFILE_LIST))config.h private/config.h
	@cp private/config.h private/jansson_private_config.h
	@mv new $@

# libzip lists its errors as `#define ZIP_ER_NAME 1 /* N Text */`, where N, S or Z is their kind.
errors = sed -n -E 's|^.define ZIP_ER_[A-Z_]+ [0-9]+\s+/\* ([NSZ]) (.*) \*/|$(1),|p' $<
zip_err_str.c: libzip/lib/zip.h
	@{ echo '#include "zipint.h"'; \
	   echo 'enum { N = ZIP_ET_NONE, S = ZIP_ET_SYS, Z = ZIP_ET_ZLIB };'; \
	   echo 'const char *const _zip_err_str[] = {'; $(call errors,"\2"); echo '};'; \
	   echo 'const int _zip_err_type[] = {'; $(call errors,\1); echo '};'; \
	   echo 'const int _zip_nerr_str = sizeof _zip_err_type / sizeof(int);'; } >$@
