#include "formats/wav.h"

#define FILE_HEADER_BYTES 12
#define CHUNK_HEADER_BYTES 8
#define FORMAT_BYTES 16
#define PCM 1

static tp_Fault read_format(tp_Wav *wav, tp_Span chunk) {
  if (chunk.size < FORMAT_BYTES) return "its format chunk is too short";
  uint32_t coding = tp_load16(chunk.data), bytes_per_second = tp_load32(chunk.data + 8);
  uint32_t frame_bytes = tp_load16(chunk.data + 12), sample_bits = tp_load16(chunk.data + 14);
  wav->channels = tp_load16(chunk.data + 2);
  wav->sample_rate = tp_load32(chunk.data + 4);
  if (coding != PCM || sample_bits != 16) return "its samples are not 16-bit PCM";
  if (!wav->channels || frame_bytes != 2 * wav->channels ||
      bytes_per_second != (uint64_t)frame_bytes * wav->sample_rate) {
    return "its channels, frame size and rates disagree";
  }
  return NULL;
}

tp_Fault tp_Wav_read(tp_Wav *wav, tp_Span file) {
  *wav = (tp_Wav){0};
  if (file.size < FILE_HEADER_BYTES || memcmp(file.data, "RIFF", 4) != 0 ||
      memcmp(file.data + 8, "WAVE", 4) != 0) {
    return "it does not start with RIFF and WAVE";
  }
  for (size_t at = FILE_HEADER_BYTES; file.size - at >= CHUNK_HEADER_BYTES;) {
    const uint8_t *name = file.data + at;
    tp_Span chunk = {name + CHUNK_HEADER_BYTES, tp_load32(name + 4)};
    at += CHUNK_HEADER_BYTES;
    if (chunk.size > file.size - at) return "a chunk runs past its end";
    if (memcmp(name, "fmt ", 4) == 0) TP_TRY(read_format(wav, chunk));
    if (memcmp(name, "data", 4) == 0) {
      if (!wav->channels) return "its data comes before its format";
      wav->samples = chunk.data;
      wav->frames = chunk.size / (2 * wav->channels);
      return NULL;
    }
    at += chunk.size;
    at += chunk.size % 2 && at < file.size && !file.data[at];  // not every writer pads a chunk
  }
  return "it has no data chunk";
}
