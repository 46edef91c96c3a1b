#include "litert/mel.h"

#include <math.h>
#include <string.h>

static double mel(double hertz) { return log1p(hertz / 700); }

tk_error tk_mel_weights(const tk_mel_weights_args *args) {
  const size_t bins = (size_t)args->bins;
  const double spacing = 0.5 * *args->sample_rate / (double)(bins - 1);
  if (!(spacing > 0 && args->high / spacing < (double)bins)) {
    return "the sample rate must be at least twice the upper frequency limit";
  }
  memset(args->weights, 0, args->channels * bins * sizeof(float));
  const double low = mel(args->low), step = (mel(args->high) - low) / (args->channels + 1.0);
  const size_t first = args->skips_low_bin ? (size_t)(1.5 + args->low / spacing) : 1;
  for (size_t bin = first; bin <= (size_t)(args->high / spacing); bin++) {
    // Channel c peaks at place c + 1, so a bin lies on one falling and one rising slope.
    const double place = (mel((double)bin * spacing) - low) / step;
    if (!(place > 0 && place < args->channels + 1.0)) continue;
    const int32_t rising = (int32_t)place;
    if (rising < args->channels) args->weights[rising * bins + bin] = (float)(place - rising);
    if (rising > 0) args->weights[(rising - 1) * bins + bin] = (float)(rising + 1 - place);
  }
  return NULL;
}
