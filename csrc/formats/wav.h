// WAV files of 16-bit PCM.
#ifndef TP_FORMATS_WAV_H
#define TP_FORMATS_WAV_H

#include "formats/fault.h"

typedef struct {
  uint32_t sample_rate;
  size_t channels, frames;
  const uint8_t *samples;  // a frame at a time, little-endian, at any alignment
} tp_Wav;

tp_Fault tp_Wav_read(tp_Wav *wav, tp_Span file);

#endif
