#include "tflite_parse.h"

#define QUOTED(number) #number
#define DOTTED(major, minor, patch) QUOTED(major) "." QUOTED(minor) "." QUOTED(patch)

const char *tp_version(void) {
  return DOTTED(TP_VERSION_MAJOR, TP_VERSION_MINOR, TP_VERSION_PATCH);
}
