#include "formats/wav.h"
#include "ops/op.h"

// Further channels repeat the last, and further frames are silent.
static void convert(const tp_Wav *wav, size_t frames, size_t channels, float *out) {
  size_t stored = TP_MIN(frames, wav->frames);
  for (size_t channel = 0; stored && channel < channels; channel++) {
    const uint8_t *samples = wav->samples + 2 * TP_MIN(channel, wav->channels - 1);
    for (size_t i = 0; i < stored; i++) {
      out[i * channels + channel] = (int16_t)tp_load16(samples + 2 * i * wav->channels) * 0x1p-15f;
    }
  }
  memset(out + stored * channels, 0, (frames - stored) * channels * sizeof *out);
}

static bool run(tp_Node *node) {
  int64_t channels = -1, frames = -1;
  if (!tp_Node_expect(node, &node->inputs[0], "contents", TP_STRING, 0) ||
      !tp_Node_int_option(node, "desired_channels", &channels) ||
      !tp_Node_int_option(node, "desired_samples", &frames)) {
    return false;
  }
  tp_Wav wav;
  tp_Fault fault = tp_Wav_read(&wav, *(const tp_Span *)node->inputs[0].data);
  if (fault) {
    return tp_fail(&node->error, TP_BAD_RECORD, TP_NO_RECORD, TP_NO_KEY, "not a valid WAV file: %s",
                   fault);
  }
  if (channels == -1) channels = (int64_t)wav.channels;
  if (frames == -1) frames = (int64_t)wav.frames;
  float *audio = tp_Node_output(node, 0, TP_FLOAT32, (int64_t[]){frames, channels}, 2);
  int32_t *rate = audio ? tp_Node_output(node, 1, TP_INT32, NULL, 0) : NULL;
  if (!rate) return false;
  convert(&wav, (size_t)frames, (size_t)channels, audio);
  *rate = (int32_t)wav.sample_rate;
  return true;
}

const tp_Op tp_op_DecodeWav = {TP_OP(1, 2, run)};
