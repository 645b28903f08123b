/* What the libraries' configure scripts would find out about MinGW-w64. */
#include <stdio.h>
#include <zipconf.h>

/* jansson would print with msvcrt.dll's, which round ties otherwise than C's. */
#define _snprintf snprintf
#define _vsnprintf vsnprintf

#define HAVE_FILENO 1
#define HAVE_FSEEKO 1
#define HAVE_FTELLO 1
#define HAVE_SNPRINTF 1
#define HAVE_STDBOOL_H 1
#define HAVE_STDINT_H 1
#define HAVE_STRCASECMP 1
#define HAVE_STRDUP 1
#define HAVE_STRINGS_H 1
#define HAVE_STRTOLL 1
#define HAVE_STRTOULL 1
#define HAVE_UNISTD_H 1
#define SIZEOF_OFF_T 4
#define SIZEOF_SIZE_T 8

/* nnref asks for none of these. */
#define GETTEXT_PACKAGE ""
#define LOCALEDIR ""
#define YAML_VERSION_STRING ""
#define YAML_VERSION_MAJOR 0
#define YAML_VERSION_MINOR 0
#define YAML_VERSION_PATCH 0
